//! The parameters after the `?`.

use std::str::FromStr;

use crate::{Error, Result};

/// Decoded parameters, in order. An empty value counts as absent, since that is what a form sends
/// for a blank field. Every failure is a 400 that names the parameter.
#[derive(Debug, Clone, Default)]
pub struct Query(Vec<(String, String)>);

impl Query {
    pub fn parse(raw: &str) -> Self {
        Self(form_urlencoded::parse(raw.as_bytes()).into_owned().filter(|(_, v)| !v.is_empty()).collect())
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Every value of a repeatable parameter.
    pub fn texts<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.pairs().filter(move |(key, _)| *key == name).map(|(_, value)| value)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.texts(name).next()
    }

    /// `expected` completes "Expected ...", as in "a date".
    pub fn get_with<T>(
        &self,
        name: &str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        self.text(name)
            .map(|text| parse(text.trim()).ok_or_else(|| bad_value(name, expected, text)))
            .transpose()
    }

    pub fn all_with<T>(
        &self,
        name: &str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>> {
        self.texts(name)
            .map(|text| parse(text.trim()).ok_or_else(|| bad_value(name, expected, text)))
            .collect()
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.get_with(name, "a whole number in range", |text| text.parse().ok())
    }

    pub fn required_number<T: FromStr>(&self, name: &str) -> Result<T> {
        self.number(name)?.ok_or_else(|| missing(name))
    }

    pub fn required_text(&self, name: &str) -> Result<&str> {
        self.text(name).ok_or_else(|| missing(name))
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        let flag = self.get_with(name, "true or false", |text| text.to_ascii_lowercase().parse().ok())?;
        Ok(flag.unwrap_or(default))
    }

    /// These parameters with some replaced, as `?a=1&b=2`. An empty value removes its parameter.
    pub fn with(&self, changes: &[(&str, &str)]) -> String {
        let kept = self.pairs().filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
        let added = changes.iter().copied().filter(|(_, value)| !value.is_empty());
        form_urlencoded::Serializer::for_suffix("?".to_owned(), 1).extend_pairs(kept.chain(added)).finish()
    }
}

/// Spark's wording, with its two spaces.
fn bad_value(name: &str, expected: &str, text: &str) -> Error {
    Error::bad_request(format!("Bad value for parameter \"{name}\".  Expected {expected}, got \"{text}\""))
}

fn missing(name: &str) -> Error {
    Error::bad_request(format!("Missing parameter \"{name}\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_or_missing_value_names_its_parameter() {
        let query = Query::parse("id=x&blank=&details=TRUE");
        let error = query.number::<u32>("id").unwrap_err();
        assert_eq!(error.status, 400);
        assert!(error.message.contains("\"id\"") && error.message.ends_with("got \"x\""), "{error}");
        assert_eq!(query.required_number::<u32>("blank").unwrap_err().message, "Missing parameter \"blank\"");
        assert_eq!(query.flag("details", false), Ok(true));
    }

    #[test]
    fn changes_keep_the_other_parameters() {
        let query = Query::parse("status=a&page=3&status=b%26c&sort=id");
        assert_eq!(query.texts("status").collect::<Vec<_>>(), ["a", "b&c"]);
        assert_eq!(query.with(&[("page", ""), ("sort", "my name")]), "?status=a&status=b%26c&sort=my+name");
    }
}
