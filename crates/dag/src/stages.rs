//! The stages of a DAG, and the edges between them.

use std::collections::{BTreeMap, BTreeSet};

use model::{Application, Job, Stage, StageKey, StageStatus};
use rustc_hash::FxHashMap;

use crate::ending::readers_of;
use crate::words::job_title;

/// What a stage did for the jobs of a DAG.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// It ran, is running, or has yet to run.
    Own,
    /// It was not needed, or its output was there already, from the stage given.
    Skipped(Option<StageKey>),
}

pub struct Vertex<'a> {
    /// Its last attempt that ran, if any did.
    pub stage: &'a Stage,
    pub part: Part,
    /// On the chain of stages that the end had to wait for.
    pub critical: bool,
    /// Places in [`Dag::stages`].
    pub(crate) parents: Vec<usize>,
}

impl Vertex<'_> {
    pub fn is_skipped(&self) -> bool {
        self.part != Part::Own
    }
}

pub struct Dag<'a> {
    pub(crate) app: &'a Application,
    pub(crate) title: String,
    /// In order of id.
    pub stages: Vec<Vertex<'a>>,
    /// In one stage's DAG, its place. The others are then only its neighbours.
    pub(crate) subject: Option<usize>,
}

/// A stage that is skipped at first and needed later has a skipped attempt before or after the real one.
pub(crate) fn telling_attempt(app: &Application, id: u32) -> Option<&Stage> {
    let attempts = app.attempts(id);
    attempts.iter().rfind(|stage| stage.status.was_submitted()).or(attempts.last())
}

fn part_since(stage: &Stage, start: Option<i64>) -> Part {
    let finished_before = stage.completed.zip(start).is_some_and(|(completed, start)| completed < start);
    match stage.status {
        StageStatus::Skipped => Part::Skipped(stage.done_by),
        StageStatus::Complete if finished_before => Part::Skipped(Some(stage.key)),
        _ => Part::Own,
    }
}

impl<'a> Dag<'a> {
    pub fn of_job(app: &'a Application, job: &Job) -> Self {
        let stages = job.stage_ids.iter().filter_map(|&id| telling_attempt(app, id));
        let title = format!("Job {}: {}", job.id, job_title(app, job));
        Self::new(app, title, stages, job.submitted, &FxHashMap::default()).with_critical_path()
    }

    /// One DAG for jobs that belong together. Adaptive execution runs each shuffle as a job of its own,
    /// which later jobs list again as skipped: here they read from the stage that did the work.
    pub(crate) fn of_jobs(
        app: &'a Application,
        title: String,
        job_ids: impl IntoIterator<Item = u32>,
    ) -> Self {
        let jobs: Vec<_> = job_ids.into_iter().filter_map(|id| app.job(id)).collect();
        let ids: BTreeSet<_> = jobs.iter().flat_map(|job| job.stage_ids.iter().copied()).collect();
        let listed: Vec<_> = ids.iter().filter_map(|&id| telling_attempt(app, id)).collect();

        // Skipped stages with one last RDD stand for the same work, even if it was done outside these jobs.
        let mut stand_ins = FxHashMap::default();
        let mut first_skipped = FxHashMap::default();
        for stage in listed.iter().filter(|stage| stage.status == StageStatus::Skipped) {
            let inside = stage.done_by.map(|key| key.id).filter(|id| ids.contains(id));
            let first =
                |&last| *first_skipped.entry((app.rdd(last).id, stage.done_by)).or_insert(stage.key.id);
            if let Some(real) = inside.or(stage.rdds.first().map(first)).filter(|&id| id != stage.key.id) {
                stand_ins.insert(stage.key.id, real);
            }
        }
        let stages = listed.into_iter().filter(|stage| !stand_ins.contains_key(&stage.key.id));
        let start = jobs.iter().filter_map(|job| job.submitted).min();
        Self::new(app, title, stages, start, &stand_ins).with_critical_path()
    }

    /// One attempt, between the stages that it reads from and those that read from it.
    pub fn of_stage(app: &'a Application, stage: &'a Stage) -> Self {
        let readers = readers_of(app, &[stage]).remove(0);
        let stand_ins = readers.iter().map(|reader| (reader.listed_as, stage.key.id)).collect();
        let parents = stage.parent_ids.iter().filter_map(|&id| telling_attempt(app, id));
        let stages = parents.chain(readers.iter().map(|reader| reader.stage)).chain([stage]);
        let title = format!("Stage {}: {}", stage.key.id, app.text(stage.name));
        let dag = Self::new(app, title, stages, None, &stand_ins);
        Self { subject: dag.stages.iter().position(|vertex| vertex.stage.key == stage.key), ..dag }
    }

    fn new(
        app: &'a Application,
        title: String,
        stages: impl Iterator<Item = &'a Stage>,
        start: Option<i64>,
        stand_ins: &FxHashMap<u32, u32>,
    ) -> Self {
        let by_id: BTreeMap<_, _> = stages.map(|stage| (stage.key.id, stage)).collect();
        let ids: Vec<_> = by_id.keys().copied().collect();
        let vertex = |stage: &'a Stage| {
            let place = |id: &u32| ids.binary_search(stand_ins.get(id).unwrap_or(id)).ok();
            let mut parents: Vec<_> = stage.parent_ids.iter().filter_map(place).collect();
            parents.sort_unstable();
            parents.dedup();
            Vertex { stage, part: part_since(stage, start), critical: false, parents }
        };
        Self { app, title, stages: by_id.into_values().map(vertex).collect(), subject: None }
    }

    /// From the stage that ended last, back through whichever parent ended last each time.
    fn with_critical_path(mut self) -> Self {
        let stages = &mut self.stages;
        let last_to_end = |stages: &[Vertex], among: &mut dyn Iterator<Item = usize>| {
            let ran = |&at: &usize| !stages[at].is_skipped() && stages[at].stage.status.was_submitted();
            among.filter(ran).max_by_key(|&at| stages[at].stage.completed.unwrap_or(i64::MAX))
        };
        let mut next = last_to_end(stages, &mut (0..stages.len()));
        let mut path = Vec::new();
        while let Some(at) = next.filter(|&at| !stages[at].critical) {
            stages[at].critical = true;
            path.push(at);
            next = last_to_end(stages, &mut stages[at].parents.iter().copied());
        }
        if let [alone] = path[..] {
            stages[alone].critical = false;
        }
        self
    }

    /// Whether the stage at this place is what the DAG is of, and not just a neighbour.
    pub(crate) fn covers(&self, place: usize) -> bool {
        self.subject.is_none_or(|subject| subject == place)
    }
}
