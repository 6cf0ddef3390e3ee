//! One job or stage under one scenario, and what Spark's page says of it.

use model::format::{count, counted};
use model::trace::Step;
use model::{Anomaly, AnomalyKind, Application, Stage, StageKey};

use super::Subject;
use crate::simulate::{Pages, Simulator, Target};
use crate::{Limit, Limits, Scenario, Shown, caveats};

pub struct Case<'a> {
    pub application: &'a Application,
    pub scenario: &'a Scenario,
    pub simulator: &'a Simulator<'a>,
    pub limits: Limits,
    pub pages: Pages,
    /// A stage's attempt is always given.
    pub subject: Subject,
    /// Absent if no event names the subject.
    pub target: Option<Target>,
}

impl<'a> Case<'a> {
    pub fn new(
        application: &'a Application,
        scenario: &'a Scenario,
        simulator: &'a Simulator,
        subject: Subject,
    ) -> Self {
        let (index, limits) = (&simulator.index, scenario.limits(application));
        let (subject, target) = match subject {
            Subject::Job(id) => (
                subject,
                index.trace.jobs.iter().position(|&job| job == id).map(|job| Target::Job(job as u32)),
            ),
            Subject::Stage { id, attempt } => {
                let attempts = application.attempts(id);
                let first = attempts.iter().find(|stage| stage.work.is_some()).or(attempts.first());
                let key =
                    StageKey { id, attempt: attempt.or(first.map(|stage| stage.key.attempt)).unwrap_or(0) };
                let target =
                    (0..index.trace.attempts.len() as u32).find(|&attempt| index.key(attempt) == key);
                (Subject::Stage { id, attempt: Some(key.attempt) }, target.map(Target::Attempt))
            }
        };
        Self { application, scenario, simulator, limits, pages: simulator.pages(&limits), subject, target }
    }

    pub fn shown(&self) -> Shown {
        self.shown_in(&self.pages)
    }

    /// With every limit lifted.
    pub fn at_best(&self) -> Shown {
        self.shown_in(&self.simulator.unlimited().pages)
    }

    pub fn shown_in(&self, pages: &Pages) -> Shown {
        match self.target {
            Some(Target::Job(job)) => pages.jobs[job as usize],
            Some(Target::Attempt(attempt)) => pages.attempts[attempt as usize],
            _ => Shown::NoPage,
        }
    }

    /// The trace's stages whose graphs make the subject's DAG.
    pub fn stages(&self) -> impl Iterator<Item = u32> {
        self.target.into_iter().flat_map(|target| self.simulator.stages_of(target))
    }

    /// The subject, if it is a stage that the log names.
    pub fn stage(&self) -> Option<&'a Stage> {
        let Subject::Stage { id, attempt } = self.subject else { return None };
        self.application.stage(StageKey { id, attempt: attempt? })
    }

    /// Of the starts that list the subject, whether Spark reads them or not: the shortest line's length.
    pub fn start_line_bytes(&self) -> Option<u32> {
        let index = &self.simulator.index;
        let lengths = index.trace.steps.iter().filter_map(|step| {
            let Step::JobStart { job, line_bytes, stages, .. } = step else { return None };
            let lists_it = match self.target? {
                Target::Attempt(attempt) => {
                    stages.iter().any(|it| index.stage_of(it.attempt) == index.stage_of(attempt))
                }
                target => target == Target::Job(*job),
            };
            lists_it.then_some(*line_bytes)
        });
        lengths.min()
    }

    pub fn anomaly(&self, passes: impl Fn(AnomalyKind) -> bool) -> Option<&'a Anomaly> {
        self.application.anomalies.iter().find(|anomaly| passes(anomaly.kind))
    }

    /// Which Spark, as the subject of a sentence.
    pub fn who(&self) -> String {
        caveats::name_of(self.simulator.spark.version, self.simulator.spark.ui)
    }

    /// From 3.0, a stage's page fails if the row counts tasks and none of them is stored.
    fn page_fails(&self) -> bool {
        let kept = self.simulator.kept_tasks(&self.pages, self.limits[Limit::Tasks]);
        let mut logs = self.simulator.index.trace.tasks.iter().zip(kept);
        self.simulator.spark.version.at_least(3, 0, 0)
            && logs.any(|(log, kept)| kept == 0 && self.target == Some(Target::Attempt(log.attempt)))
    }

    pub fn page_in_words(&self) -> String {
        let (who, subject) = (self.who(), self.subject);
        let in_place = |words: &str| format!("{who} shows \"{words}\" in place of {subject}'s DAG.");
        let has_store = self.simulator.spark.version.has_status_store();
        match (self.shown(), subject) {
            (Shown::NoDag, Subject::Stage { .. }) if self.page_fails() => {
                format!(
                    "{who} answers HTTP 400 for {subject}'s page: it has the stage's row, but neither tasks nor graph."
                )
            }
            (Shown::Dag, _) => format!("{who} draws {subject}'s DAG."),
            (Shown::PartialDag, _) => {
                let drawn =
                    self.stages().filter(|&stage| self.pages.has_graph(&self.simulator.index, stage)).count();
                let all = counted(self.stages().count(), "stage");
                format!(
                    "{who} draws only {} of {subject}'s {all}, with no message. Its script stops at the first edge from a missing stage.",
                    count(drawn)
                )
            }
            (Shown::NoTasks, _) => {
                format!("{who} shows \"No tasks have started yet\" for {subject}, and no DAG.")
            }
            (Shown::NoPage, Subject::Job(id)) => {
                format!("{who} shows \"No information to display for job {id}\": the whole job is missing.")
            }
            (Shown::NoPage, Subject::Stage { id, attempt }) => format!(
                "{who} shows \"No information to display for Stage {id} (Attempt {})\": the whole stage is missing.",
                attempt.unwrap_or(0)
            ),
            (Shown::NoDag, Subject::Job(id)) if has_store && self.stages().next().is_some() => {
                in_place(&format!("No DAG visualization information to display for job {id}"))
            }
            (Shown::NoDag, Subject::Job(_)) => {
                in_place("No visualization information available for this job!")
            }
            (Shown::NoDag, _) => in_place("No visualization information available for this stage!"),
        }
    }
}
