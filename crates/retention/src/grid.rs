//! Many scenarios from a few words: lists of versions, and lists or ranges of values.

use crate::{Error, Limit, Scenario};

/// More than this is a slip, such as a range with a step of 1.
const MOST_SCENARIOS: usize = 10_000;
/// A range with no step is cut into this many parts.
const DEFAULT_PARTS: u32 = 10;

/// Every combination of what was given. The last thing given changes fastest.
#[derive(Debug, Clone)]
pub struct Grid(Vec<Scenario>);

impl Grid {
    pub fn new(scenarios: Vec<Scenario>) -> Self {
        Self(scenarios)
    }

    /// From the parameters of an address: `spark`, `ui`, `conf=KEY=VALUE`, and each limit by its key or
    /// its short name. Others are passed over.
    pub fn from_parameters<'a>(
        base: &Scenario,
        parameters: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, Error> {
        let (mut base, mut versions, mut settings) = (base.clone(), Vec::new(), Vec::new());
        for (name, value) in parameters {
            let limit =
                Limit::ALL.into_iter().find(|limit| [limit.key(), limit.short_name()].contains(&name));
            match name {
                "spark" => versions.push(value),
                "ui" => base = base.for_ui(value.parse()?),
                "conf" => settings.push(value.split_once('=').ok_or_else(|| {
                    Error::BadInput(format!(
                        "conf is `{value}`: give KEY=VALUE, such as spark.ui.retainedStages=5000"
                    ))
                })?),
                _ => settings.extend(limit.map(|limit| (limit.key(), value))),
            }
        }
        Self(vec![base]).with_versions(&versions)?.with_settings(&settings)
    }

    /// Each text is a version, or several with commas between.
    pub fn with_versions(self, texts: &[impl AsRef<str>]) -> Result<Self, Error> {
        let versions: Vec<_> = texts.iter().flat_map(|text| text.as_ref().split(',')).collect();
        self.times(&versions, |scenario, version| {
            scenario.version = Some(version.parse()?);
            Ok(())
        })
    }

    /// A limit's value may be a list such as `1000,5000`, or a range such as `1000..9000:500`. Giving a
    /// key twice also makes a list.
    pub fn with_settings(mut self, settings: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Self, Error> {
        let mut axes: Vec<(&str, Vec<String>)> = Vec::new();
        for (key, text) in settings.iter().map(|(key, text)| (key.as_ref(), text.as_ref())) {
            let values = Limit::from_key(key)
                .map_or_else(|| Ok(vec![text.to_owned()]), |limit| expand(limit, text))?;
            match axes.iter_mut().find(|axis| axis.0 == key) {
                Some(axis) => axis.1.extend(values),
                None => axes.push((key, values)),
            }
        }
        for (key, values) in axes {
            self = self.times(&values, |scenario, value| scenario.set(key, value))?;
        }
        Ok(self)
    }

    pub fn scenarios(&self) -> &[Scenario] {
        &self.0
    }

    /// For a question that takes no lists.
    pub fn only(mut self) -> Result<Scenario, Error> {
        let last = self.0.pop().filter(|_| self.0.is_empty());
        last.ok_or_else(|| {
            Error::BadInput(
                "give one version and one value for each setting: only `compare` takes lists".into(),
            )
        })
    }

    fn times<T>(
        self,
        values: &[T],
        apply: impl Fn(&mut Scenario, &T) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        if values.is_empty() {
            return Ok(self);
        }
        refuse_too_many(self.0.len() * values.len())?;
        let combinations =
            self.0.iter().flat_map(|scenario| values.iter().map(move |value| (scenario.clone(), value)));
        let scenarios =
            combinations.map(|(mut scenario, value)| apply(&mut scenario, value).map(|()| scenario));
        scenarios.collect::<Result<_, _>>().map(Self)
    }
}

fn expand(limit: Limit, text: &str) -> Result<Vec<String>, Error> {
    let bad = |part| {
        let key = limit.key();
        Error::BadInput(format!(
            "{key} is `{part}`: give a number, a list such as 1000,5000 or a rising range such as 1000..9000:500"
        ))
    };
    let mut values = Vec::new();
    for part in text.split(',').map(str::trim) {
        // `5,000` is one number to a person and two to this parser.
        if part.len() > 1 && part.starts_with('0') && part != text {
            return Err(Error::BadInput(format!(
                "{} is `{text}`: write numbers with no thousands separator",
                limit.key()
            )));
        }
        let Some((first, rest)) = part.split_once("..") else {
            values.push(limit.parse(part)?);
            continue;
        };
        let (last, step) = rest.split_once(':').map_or((rest, None), |(last, step)| (last, Some(step)));
        let number = |text: &str| limit.parse(text).map_err(|_| bad(part));
        let (first, last) = (number(first)?, number(last)?);
        let span = last.checked_sub(first).ok_or_else(|| bad(part))?;
        let step = step.map_or(Ok(span.div_ceil(DEFAULT_PARTS).max(1)), number)?;
        refuse_too_many(values.len() + span.checked_div(step).ok_or_else(|| bad(part))? as usize)?;
        values.extend((first..last).step_by(step as usize).chain([last]));
    }
    Ok(values.iter().map(u32::to_string).collect())
}

fn refuse_too_many(scenarios: usize) -> Result<(), Error> {
    if scenarios > MOST_SCENARIOS {
        return Err(Error::BadInput(format!(
            "that is more than {MOST_SCENARIOS} scenarios: use a larger step or shorter lists"
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_ranges_include_both_ends() {
        let values = |text| expand(Limit::Stages, text).map(|values| values.join(" ")).ok();
        assert_eq!(values("5, 10..30:10,7").unwrap(), "5 10 20 30 7");
        assert_eq!(values("0..25:10").unwrap(), "0 10 20 25");
        assert_eq!(values("100..200").unwrap(), "100 110 120 130 140 150 160 170 180 190 200");
        for text in ["9..1", "1..9:0", "1..", "5,000", "1..2000000000:1"] {
            assert_eq!(values(text), None, "{text}");
        }
    }

    #[test]
    fn parameters_multiply() {
        let parameters =
            [("spark", "2.2,4.3"), ("retainedJobs", "1,2"), ("conf", "spark.ui.retainedJobs=3"), ("id", "x")];
        let grid = Grid::from_parameters(&Scenario::default(), parameters).unwrap();
        let jobs: Vec<_> =
            grid.scenarios().iter().map(|scenario| scenario.given_limits()[&Limit::Jobs]).collect();
        assert_eq!(jobs, [1, 2, 3, 1, 2, 3]);
        assert!(grid.only().is_err());
    }
}
