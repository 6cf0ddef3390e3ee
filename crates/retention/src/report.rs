//! What one scenario shows of a whole application.

use std::collections::BTreeMap;

use model::format::{count, counted};
use model::{Application, StageKey};
use serde::{Serialize, Serializer};

use crate::simulate::{Outcome, Simulator};
use crate::{Error, Limit, Limits, Scenario, Shown, Totals, Ui, Version, caveats};

#[derive(Debug, Serialize)]
pub struct Report {
    pub application: String,
    pub spark: Version,
    pub ui: Ui,
    /// Spark trims in the background here, so a real run may differ by a few rows.
    pub estimate: bool,
    pub settings: Limits,
    pub totals: Totals,
    /// For each limit that this Spark has, the least value at and above which nothing is lost.
    pub safe: BTreeMap<Limit, u32>,
    pub notes: Vec<String>,
    /// The jobs whose DAG a limit takes, wholly or in part.
    pub lost_dags: Vec<u32>,
    pub lost_executors: Vec<String>,
    pub lost_queries: Vec<i64>,
    /// For each stage attempt that keeps its row but not all its tasks: how many stay.
    #[serde(serialize_with = "by_attempt")]
    pub kept_tasks: BTreeMap<StageKey, u32>,
    /// Every job that has a page.
    pub jobs: BTreeMap<u32, Shown>,
    /// Every stage attempt whose page shows tasks.
    #[serde(serialize_with = "by_attempt")]
    pub stages: BTreeMap<StageKey, Shown>,
}

pub fn report(application: &Application, scenario: &Scenario) -> Result<Report, Error> {
    let trace = application.trace()?;
    let simulator = Simulator::new(&trace, scenario.spark(application));
    Ok(Report::new(application, scenario, &simulator, &simulator.run(&scenario.limits(application))))
}

impl Report {
    pub(crate) fn new(
        application: &Application,
        scenario: &Scenario,
        simulator: &Simulator,
        outcome: &Outcome,
    ) -> Self {
        let (spark, limits) = (simulator.spark, scenario.limits(application));
        let (trace, unlimited, pages) = (simulator.index.trace, simulator.unlimited(), &outcome.pages);
        let totals = Totals::new(simulator, &limits, outcome);
        let mut notes = caveats::about_the_log(application, simulator);
        notes.extend(caveats::about_the_settings(application, scenario, spark, totals.jobs.lost > 0));

        let tasks = trace.tasks.iter().zip(outcome.tasks.iter().zip(&unlimited.tasks));
        let trimmed =
            tasks.filter(|(log, (kept, all))| kept < all && pages.attempt_rows[log.attempt as usize]);
        let jobs = trace.jobs.iter().copied().zip(pages.jobs.iter().copied());
        let stages =
            (0..).zip(&pages.attempts).filter(|(_, shown)| !matches!(shown, Shown::NoPage | Shown::NoTasks));
        Self {
            application: application.summary.id.clone(),
            spark: spark.version,
            ui: spark.ui,
            estimate: spark.is_estimate(),
            settings: limits,
            totals,
            safe: simulator.safe(),
            notes,
            lost_dags: simulator.lost_dags(pages),
            lost_executors: lost(&trace.executors, &outcome.executors.kept, &unlimited.executors.kept),
            lost_queries: lost(&trace.queries, &outcome.queries.kept, &unlimited.queries.kept),
            kept_tasks: trimmed.map(|(log, (kept, _))| (simulator.index.key(log.attempt), *kept)).collect(),
            jobs: jobs.filter(|(_, shown)| *shown != Shown::NoPage).collect(),
            stages: stages.map(|(attempt, shown)| (simulator.index.key(attempt), *shown)).collect(),
        }
    }

    /// The whole answer in one sentence.
    pub fn headline(&self) -> String {
        let who = caveats::name_of(self.spark, self.ui);
        let (dags, about) = (self.totals.dags, if self.estimate { "about " } else { "" });
        let all = counted(dags.kept + dags.lost, "job DAG");
        match dags.lost {
            0 if !self.totals.loses_anything() => format!("{who} loses nothing: it draws {all}."),
            0 => format!("{who} draws {all} and loses none, but it does lose other things."),
            lost => format!("{who} loses {about}{} of {all}.", count(lost)),
        }
    }

    /// [`Self::safe`] as the lines of a properties file.
    pub fn safe_properties(&self) -> String {
        let mut text = String::new();
        for (raised, heading) in [
            (true, "Raise these:"),
            (false, "These are higher already. Do not lower them on a shared server:"),
        ] {
            let limits = self.safe.iter().filter(|&(&limit, &safe)| (safe > self.settings[limit]) == raised);
            let lines: String = limits.map(|(limit, safe)| format!("{} {safe}\n", limit.key())).collect();
            if !lines.is_empty() {
                text += &format!("# {heading}\n{lines}");
            }
        }
        text
    }
}

fn lost<T: Clone + Ord>(names: &[T], kept: &[bool], all: &[bool]) -> Vec<T> {
    let mut lost: Vec<T> =
        (0..names.len()).filter(|&at| all[at] && !kept[at]).map(|at| names[at].clone()).collect();
    lost.sort();
    lost
}

fn by_attempt<V: Serialize, S: Serializer>(map: &BTreeMap<StageKey, V>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(map.iter().map(|(key, value)| (key.to_string(), value)))
}
