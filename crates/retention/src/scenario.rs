//! The question: which Spark serves the page, and under which settings.

use std::collections::BTreeMap;
use std::str::FromStr;

use model::Application;
use serde::Serialize;

use crate::{Error, Limit, Limits, Version};

pub(crate) const MAX_LINE_LENGTH: &str = "spark.history.fs.eventLog.maxLineLength";
pub(crate) const STORE_PATH: &str = "spark.history.store.path";
/// Spark reads no longer line, whatever its setting says.
pub(crate) const LONGEST_LINE: u32 = 512 << 20;
const DEFAULT_LINE_LENGTH: u32 = 256 << 20;

/// Settings that people try for a missing DAG, and what each does instead.
pub(crate) const TRIED_IN_VAIN: [(&str, &str); 5] = [
    ("spark.ui.timeline.tasks.maximum", "it only caps the timeline of a stage's page"),
    ("spark.ui.timeline.stages.maximum", "it only caps the timeline of a job's page"),
    ("spark.ui.timeline.jobs.maximum", "it only caps the timeline of the list of jobs"),
    ("spark.history.retainedApplications", "it counts the applications that stay loaded"),
    ("spark.deploy.retainedApplications", "it counts the applications on a standalone master's page"),
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ui {
    /// A history server, under its own settings.
    #[default]
    History,
    /// The driver's own UI, under the application's settings.
    Live,
}

impl FromStr for Ui {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "history" => Ok(Self::History),
            "live" => Ok(Self::Live),
            _ => Err(Error::BadInput(format!("`{text}` is no UI: give `history` or `live`"))),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scenario {
    /// The log's own, if absent.
    pub version: Option<Version>,
    pub ui: Ui,
    /// Where the settings came from, such as a file's name.
    pub label: Option<String>,
    limits: BTreeMap<Limit, u32>,
    max_line_bytes: Option<u32>,
    /// Keys that change nothing in a simulation, but that an explanation remarks on. No value is kept.
    remarked_keys: Vec<&'static str>,
}

/// All that a simulation needs beside the limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Spark {
    pub version: Version,
    pub ui: Ui,
    pub max_line_bytes: u32,
}

impl Scenario {
    /// From a server's whole configuration, most of which is about other things.
    pub fn from_settings(settings: &BTreeMap<String, String>) -> Result<Self, Error> {
        let mut scenario = Self::default();
        settings.iter().try_for_each(|(key, value)| scenario.take(key, value))?;
        Ok(scenario)
    }

    /// A history server's settings say nothing of a driver's own UI, so that starts from none.
    pub fn for_ui(&self, ui: Ui) -> Self {
        if ui == self.ui { self.clone() } else { Self { version: self.version, ui, ..Self::default() } }
    }

    /// One setting that was given on purpose. A slip of the pen would pass in silence, so it is refused.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Error> {
        let stem =
            |key: &str| key.rsplit('.').next().unwrap_or(key).trim_end_matches('s').to_ascii_lowercase();
        let meant = Limit::ALL.into_iter().find(|limit| stem(limit.key()) == stem(key));
        match meant {
            Some(limit) if limit.key() != key && !key.starts_with("spark.sql.streaming.") => {
                Err(Error::BadInput(format!("Spark has no setting {key}: it is called {}", limit.key())))
            }
            _ => self.take(key, value),
        }
    }

    fn take(&mut self, key: &str, value: &str) -> Result<(), Error> {
        if let Some(limit) = Limit::from_key(key) {
            self.limits.insert(limit, limit.parse(value)?);
        } else if key == MAX_LINE_LENGTH {
            self.max_line_bytes = Some(parse_line_length(value)?);
        } else {
            let remarked = TRIED_IN_VAIN.iter().map(|vain| vain.0).chain([STORE_PATH]);
            self.remarked_keys.extend(remarked.filter(|&remarked| remarked == key));
        }
        Ok(())
    }

    /// The limits that were set, as opposed to left at their defaults.
    pub fn given_limits(&self) -> &BTreeMap<Limit, u32> {
        &self.limits
    }

    pub(crate) fn sets(&self, key: &str) -> bool {
        self.remarked_keys.contains(&key)
    }

    /// A log that names no version, or one from before there were DAGs, is given to the newest Spark.
    pub(crate) fn spark(&self, application: &Application) -> Spark {
        let own = log_version(application).filter(|version| version.draws_dags());
        let version = self.version.or(own).unwrap_or(Version::NEWEST);
        let skips = self.ui == Ui::History && version.skips_long_lines();
        let max_line_bytes =
            if skips { self.max_line_bytes.unwrap_or(DEFAULT_LINE_LENGTH) } else { u32::MAX };
        Spark { version, ui: self.ui, max_line_bytes }
    }

    /// The value of each limit that applies to this application.
    pub fn limits(&self, application: &Application) -> Limits {
        let mut limits = Limits::default();
        for limit in Limit::ALL {
            let own = own_limit(application, limit).filter(|_| self.ui == Ui::Live);
            limits[limit] = self.limits.get(&limit).copied().or(own).unwrap_or(limits[limit]);
        }
        limits
    }
}

impl Spark {
    /// From 2.3 a live UI trims on a thread of its own, some time after the write that calls for it.
    pub fn is_estimate(self) -> bool {
        self.ui == Ui::Live && self.version.has_status_store()
    }
}

pub(crate) fn log_version(application: &Application) -> Option<Version> {
    Version::of_log(&application.summary.spark_version)
}

/// What the application itself was started with.
pub(crate) fn own_limit(application: &Application, limit: Limit) -> Option<u32> {
    limit.parse(application.property(limit.key())?).ok()
}

/// A size as Spark writes them, such as `300m`. Spark takes 0 or less for the most that it allows.
fn parse_line_length(text: &str) -> Result<u32, Error> {
    let lower = text.trim().to_ascii_lowercase();
    let (digits, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == unit.trim_end_matches('b'));
    let Some((number, power)) = digits.parse::<i64>().ok().zip(power) else {
        return Err(Error::BadInput(format!(
            "{MAX_LINE_LENGTH} is `{text}`: Spark takes a size such as 300m"
        )));
    };
    let bytes = u32::try_from(number.saturating_mul(1 << (10 * power))).ok().filter(|&bytes| bytes > 0);
    Ok(bytes.map_or(LONGEST_LINE, |bytes| bytes.min(LONGEST_LINE)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_limit_is_refused_and_other_settings_pass() {
        let set = |key, value| Scenario::default().set(key, value).map_err(|error| error.to_string());
        for key in ["retainedStages", "spark.ui.retainedStage", "spark.history.ui.retainedstages"] {
            assert!(set(key, "5").unwrap_err().ends_with("it is called spark.ui.retainedStages"), "{key}");
        }
        for value in ["", "5k", "-1", "2147483648"] {
            assert!(set("spark.ui.retainedStages", value).is_err(), "{value}");
        }
        assert_eq!(set("spark.executor.memory", "4g"), Ok(()));
    }

    #[test]
    fn line_lengths_are_read_as_spark_reads_them() {
        let lengths = ["900", "150k", "300MB", "2g", "0"].map(|text| parse_line_length(text).unwrap());
        assert_eq!(lengths, [900, 150 << 10, 300 << 20, LONGEST_LINE, LONGEST_LINE]);
    }
}
