//! Parameters that several endpoints share.

use web::{Error, Request, Result};

/// The values of a repeatable parameter such as `status`, in upper case. None at all lets everything pass.
pub struct Choice(Vec<&'static str>);

impl Choice {
    pub fn parse(request: &Request, name: &str, allowed: &[&'static str]) -> Result<Self> {
        let find = |text: &str| allowed.iter().copied().find(|one| one.eq_ignore_ascii_case(text));
        let expected = format!("one of {}", allowed.join(", ").to_lowercase());
        request.query.all_with(name, &expected, find).map(Self)
    }

    pub fn is_given(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn allows(&self, value: &str) -> bool {
        !self.is_given() || self.0.contains(&value)
    }
}

/// Ascending.
pub fn quantiles(request: &Request, default: &[f64]) -> Result<Vec<f64>> {
    const MOST: usize = 1001;
    let Some(list) = request.query.text("quantiles") else { return Ok(default.to_vec()) };
    let parse = |text: &str| {
        let bad = || format!("Bad value for parameter \"quantiles\".  Expected a double, got \"{text}\"");
        text.trim()
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .ok_or_else(|| Error::bad_request(bad()))
    };
    let mut fractions = list.trim_end_matches(',').split(',').map(parse).collect::<Result<Vec<f64>>>()?;
    if fractions.len() > MOST {
        return Err(Error::bad_request(format!("Parameter \"quantiles\" has over {MOST} values")));
    }
    fractions.sort_by(f64::total_cmp);
    Ok(fractions)
}

/// `offset` and `length` where no length, or one that is not positive, means everything from the start.
pub struct Window {
    offset: usize,
    length: usize,
}

impl Window {
    pub fn parse(request: &Request) -> Result<Self> {
        let offset = offset(request)?;
        Ok(match request.query.number::<i64>("length")? {
            Some(length @ 1..) => Self { offset, length: length as usize },
            _ => Self { offset: 0, length: usize::MAX },
        })
    }

    pub fn of<I: IntoIterator>(self, items: I) -> impl Iterator<Item = I::Item> {
        items.into_iter().skip(self.offset).take(self.length)
    }
}

pub fn offset(request: &Request) -> Result<usize> {
    Ok(request.query.number::<i64>("offset")?.unwrap_or(0).max(0) as usize)
}

/// What Spark measures an unfinished thing against.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
