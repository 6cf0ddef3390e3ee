//! Why Spark does not draw one job's or one stage's DAG, and what to do about it.
//!
//! The causes are tried from the first thing that can go wrong to the last: the log cannot be read, the
//! log lacks the job, there is nothing to draw, a limit took it, the browser fails to draw it.

mod absent;
mod case;
mod cause;
mod drawing;
mod evicted;
mod fix;
mod nothing_to_draw;

use std::collections::BTreeMap;
use std::fmt;

use model::Application;
use serde::Serialize;

use self::case::Case;
pub use self::cause::Cause;
use self::evicted::Evidence;
use crate::simulate::Simulator;
use crate::{Error, Scenario, Shown, Ui, Version, caveats};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Subject {
    Job(u32),
    /// With no attempt, the first that ran a task.
    Stage {
        id: u32,
        attempt: Option<u32>,
    },
}

impl Subject {
    pub fn job(id: &str) -> Result<Self, Error> {
        let bad = || Error::BadInput(format!("`{id}` is no job id: give a whole number"));
        id.trim().parse().map(Self::Job).map_err(|_| bad())
    }

    /// The name and value that ask for it, as a flag or in an address.
    pub fn parameter(self) -> (&'static str, String) {
        match self {
            Self::Job(id) => ("job", id.to_string()),
            Self::Stage { id, attempt: None } => ("stage", id.to_string()),
            Self::Stage { id, attempt: Some(attempt) } => ("stage", format!("{id}.{attempt}")),
        }
    }

    /// `12`, or `12.1` for its second attempt.
    pub fn stage(text: &str) -> Result<Self, Error> {
        let bad = |_| {
            Error::BadInput(format!("`{text}` is no stage id: give one such as 12, or 12.1 for attempt 1"))
        };
        let (id, attempt) =
            text.trim().split_once('.').map_or((text.trim(), None), |(id, attempt)| (id, Some(attempt)));
        Ok(Self::Stage {
            id: id.parse().map_err(bad)?,
            attempt: attempt.map(str::parse).transpose().map_err(bad)?,
        })
    }
}

impl Serialize for Subject {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Job(id) => out.collect_map([("job", id)]),
            Self::Stage { id, attempt } => {
                out.collect_map([("stage", id), ("attempt", attempt.unwrap_or(0))])
            }
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Job(id) => write!(out, "job {id}"),
            Self::Stage { id, attempt: None | Some(0) } => write!(out, "stage {id}"),
            Self::Stage { id, attempt: Some(attempt) } => write!(out, "stage {id} (attempt {attempt})"),
        }
    }
}

/// What Spark shows and why, which takes one simulation.
#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub application: String,
    #[serde(flatten)]
    pub subject: Subject,
    pub spark: Version,
    pub ui: Ui,
    pub shown: Shown,
    pub cause: Cause,
    /// The log cannot prove the cause, or Spark's timing can change it.
    pub likely: bool,
    /// What the page shows, in Spark's words, and the cause. Each is a few sentences.
    pub shows: String,
    pub reason: String,
    /// For a limit on jobs or stages, the facts that `reason` tells.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eviction: Option<Evidence>,
}

/// A diagnosis with its cure, which takes a search.
#[derive(Debug, Serialize)]
pub struct Explanation {
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    /// The settings that must rise, and the least values at and above which this DAG is kept.
    pub fix: BTreeMap<&'static str, u32>,
    /// What to do, in sentences. Empty if nothing is lost.
    pub remedy: String,
    pub notes: Vec<String>,
}

/// What one of the modules here has found.
struct Finding {
    cause: Cause,
    likely: bool,
    reason: String,
    /// In place of the words that go with what the simulation shows.
    shows: Option<(Shown, String)>,
    eviction: Option<Evidence>,
}

impl Finding {
    fn certain(cause: Cause, reason: String) -> Self {
        Self { cause, likely: false, reason, shows: None, eviction: None }
    }

    fn likely(cause: Cause, reason: String) -> Self {
        Self { likely: true, ..Self::certain(cause, reason) }
    }

    fn showing(self, shown: Shown, words: String) -> Self {
        Self { shows: Some((shown, words)), ..self }
    }
}

pub fn diagnose(
    application: &Application,
    scenario: &Scenario,
    subject: Subject,
) -> Result<Diagnosis, Error> {
    let trace = application.trace()?;
    let simulator = Simulator::new(&trace, scenario.spark(application));
    diagnosis(&Case::new(application, scenario, &simulator, subject))
}

pub fn why(application: &Application, scenario: &Scenario, subject: Subject) -> Result<Explanation, Error> {
    let trace = application.trace()?;
    let simulator = Simulator::new(&trace, scenario.spark(application));
    let case = Case::new(application, scenario, &simulator, subject);
    let diagnosis = diagnosis(&case)?;
    let fix = fix::settings(&case, diagnosis.cause);
    let mut notes =
        caveats::about_the_settings(application, scenario, simulator.spark, diagnosis.shown == Shown::NoPage);
    notes.extend(drawing::damaged_label(&case));
    notes.extend(fix::if_still_missing(&case, diagnosis.cause));
    if !matches!(diagnosis.cause, Cause::BrokenLog | Cause::CutLog | Cause::Compacted | Cause::LineTooLong) {
        notes.extend(caveats::about_the_log(application, &simulator));
    }
    Ok(Explanation { remedy: fix::remedy(&case, diagnosis.cause, &fix), diagnosis, fix, notes })
}

fn diagnosis(case: &Case) -> Result<Diagnosis, Error> {
    let finding = match absent::unreadable(case) {
        Some(finding) => finding,
        None if case.at_best() == Shown::Dag => (evicted::find(case).or_else(|| drawing::find(case)))
            .unwrap_or_else(|| Finding::certain(Cause::None, "Nothing is lost: no limit reaches it.".into())),
        None => nothing_to_draw::find(case).map_or_else(|| absent::find(case), Ok)?,
    };
    let spark = case.simulator.spark;
    let (shown, shows) = finding.shows.unwrap_or_else(|| (case.shown(), case.page_in_words()));
    Ok(Diagnosis {
        application: case.application.summary.id.clone(),
        subject: case.subject,
        spark: spark.version,
        ui: spark.ui,
        shown,
        cause: finding.cause,
        likely: finding.likely || (finding.eviction.is_some() && spark.is_estimate()),
        shows,
        reason: finding.reason,
        eviction: finding.eviction,
    })
}
