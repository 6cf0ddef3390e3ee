//! From the ids that a person gives to what they name, or to an error that says which ids exist.

use std::fmt;

use model::format::id_ranges;
use model::{Application, Job, Stage};

use crate::stages::{Dag, telling_attempt};

#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Job(i64),
    /// With no attempt, the last that ran.
    Stage {
        id: i64,
        attempt: Option<i64>,
    },
    /// A SQL execution.
    Query(i64),
}

#[derive(Debug)]
pub struct UnknownId {
    what: String,
    known: String,
    /// The log lacks events, so the id may be no mistake.
    may_be_lost: bool,
}

impl UnknownId {
    /// `what` is like `job 7`, and `known` is in ascending order.
    pub fn new(what: String, known: impl IntoIterator<Item = i64>) -> Self {
        Self { what, known: id_ranges(known), may_be_lost: false }
    }

    fn in_log_of(self, app: &Application) -> Self {
        Self { may_be_lost: app.lacks_events(), ..self }
    }
}

impl fmt::Display for UnknownId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let known = if self.known.is_empty() { "none" } else { &self.known };
        write!(out, "There is no {} in this application. The log has {known}.", self.what)?;
        out.write_str(if self.may_be_lost {
            " It is damaged or compacted, so this one may be missing from it."
        } else {
            ""
        })
    }
}

impl std::error::Error for UnknownId {}

pub fn find_job(app: &Application, id: i64) -> Result<&Job, UnknownId> {
    let job = u32::try_from(id).ok().and_then(|id| app.job(id));
    job.ok_or_else(|| {
        UnknownId::new(format!("job {id}"), app.jobs.iter().map(|job| job.id.into())).in_log_of(app)
    })
}

pub fn find_stage(app: &Application, id: i64, attempt: Option<i64>) -> Result<&Stage, UnknownId> {
    let telling = u32::try_from(id).ok().and_then(|id| telling_attempt(app, id));
    let ids = app.stages.iter().map(|stage| stage.key.id.into());
    let telling = telling.ok_or_else(|| UnknownId::new(format!("stage {id}"), ids).in_log_of(app))?;
    let Some(attempt) = attempt else { return Ok(telling) };
    let attempts = app.attempts(telling.key.id).iter();
    let number = |stage: &Stage| i64::from(stage.key.attempt);
    let found = attempts.clone().find(|stage| number(stage) == attempt);
    found.ok_or_else(|| UnknownId::new(format!("attempt {attempt} of stage {id}"), attempts.map(number)))
}

impl<'a> Dag<'a> {
    pub fn of(app: &'a Application, subject: Subject) -> Result<Self, UnknownId> {
        match subject {
            Subject::Job(id) => Ok(Self::of_job(app, find_job(app, id)?)),
            Subject::Stage { id, attempt } => Ok(Self::of_stage(app, find_stage(app, id, attempt)?)),
            Subject::Query(id) => {
                let known = app.executions.iter().map(|execution| execution.id);
                let execution =
                    app.execution(id).ok_or_else(|| UnknownId::new(format!("SQL query {id}"), known))?;
                let title = format!("Query {id}: {}", app.text(execution.description).trim_start());
                Ok(Self::of_jobs(app, title, execution.jobs.iter().map(|&(job, _)| job)))
            }
        }
    }
}
