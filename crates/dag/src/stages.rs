//! The stages of a DAG, and the edges between them.

use std::cmp::Ordering;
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
    /// The last of `attempts`, or else the attempt that says why there are none.
    pub stage: &'a Stage,
    /// Those that ran for the DAG's jobs.
    pub attempts: Vec<&'a Stage>,
    pub part: Part,
    /// On the chain of stages that the end had to wait for.
    pub critical: bool,
    /// The parent before it on that chain. This and `parents` are places in [`Dag::stages`].
    pub(crate) waited_for: Option<usize>,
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

/// When a DAG's jobs ran. Jobs that overlap share stages, and any of them may run one again, so only
/// the attempts of this time are theirs.
#[derive(Clone, Copy)]
struct Window {
    start: i64,
    end: i64,
}

impl Window {
    const ALWAYS: Self = Self { start: i64::MIN, end: i64::MAX };

    fn of(jobs: &[&Job]) -> Self {
        let start = jobs.iter().map(|job| job.submitted.unwrap_or(i64::MIN)).min();
        let end = jobs.iter().map(|job| job.completed.unwrap_or(i64::MAX)).max();
        Self { start: start.unwrap_or(i64::MIN), end: end.unwrap_or(i64::MAX) }
    }

    /// `Equal` if the attempt ran in the window. To touch it in one millisecond is not enough.
    fn place(self, stage: &Stage) -> Ordering {
        let (from, to) = (stage.submitted.or(stage.completed), stage.completed.unwrap_or(i64::MAX));
        match from {
            Some(from) if from < self.start && to <= self.start => Ordering::Less,
            Some(from) if from >= self.end && to > self.end && stage.job_ids.len() > 1 => Ordering::Greater,
            _ => Ordering::Equal,
        }
    }

    fn vertex<'a>(self, app: &'a Application, id: u32) -> Option<Vertex<'a>> {
        let all = app.attempts(id);
        let ran = |place| {
            all.iter().filter(move |stage| stage.status.was_submitted() && self.place(stage) == place)
        };
        let attempts: Vec<_> = ran(Ordering::Equal).collect();
        let earlier = ran(Ordering::Less).rfind(|stage| stage.status == StageStatus::Complete);
        let (stage, part) = match (attempts.last(), earlier, all.first()?) {
            (Some(&last), ..) => (last, Part::Own),
            (None, Some(earlier), _) => (earlier, Part::Skipped(Some(earlier.key))),
            (None, None, first) if first.status == StageStatus::Pending => (first, Part::Own),
            (None, None, first) => (first, Part::Skipped(first.done_by)),
        };
        Some(Vertex { stage, attempts, part, critical: false, waited_for: None, parents: Vec::new() })
    }
}

/// A job's stages without their edges, in no order.
pub fn stages_of_job<'a>(app: &'a Application, job: &Job) -> impl Iterator<Item = Vertex<'a>> {
    let window = Window::of(&[job]);
    job.stage_ids.iter().filter_map(move |&id| window.vertex(app, id))
}

impl<'a> Dag<'a> {
    pub fn of_job(app: &'a Application, job: &Job) -> Self {
        let stages = stages_of_job(app, job);
        let title = format!("Job {}: {}", job.id, job_title(app, job));
        Self::new(app, title, stages, &FxHashMap::default()).with_critical_path()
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
        let window = Window::of(&jobs);
        let listed: Vec<_> = ids.iter().filter_map(|&id| window.vertex(app, id)).collect();

        // Skipped stages with one last RDD stand for the same work, even if it was done outside these jobs.
        let mut stand_ins = FxHashMap::default();
        let mut first_skipped = FxHashMap::default();
        for stage in
            listed.iter().map(|vertex| vertex.stage).filter(|stage| stage.status == StageStatus::Skipped)
        {
            let inside = stage.done_by.map(|key| key.id).filter(|id| ids.contains(id));
            let first =
                |&last| *first_skipped.entry((app.rdd(last).id, stage.done_by)).or_insert(stage.key.id);
            if let Some(real) = inside.or(stage.rdds.first().map(first)).filter(|&id| id != stage.key.id) {
                stand_ins.insert(stage.key.id, real);
            }
        }
        let stages = listed.into_iter().filter(|vertex| !stand_ins.contains_key(&vertex.stage.key.id));
        Self::new(app, title, stages, &stand_ins).with_critical_path()
    }

    /// One attempt, between the stages that it reads from and those that read from it.
    pub fn of_stage(app: &'a Application, stage: &'a Stage) -> Self {
        let readers = readers_of(app, &[stage]).remove(0);
        let stand_ins = readers.iter().map(|reader| (reader.listed_as, stage.key.id)).collect();
        let ids = stage.parent_ids.iter().copied().chain(readers.iter().map(|reader| reader.stage.key.id));
        let part =
            if stage.status == StageStatus::Skipped { Part::Skipped(stage.done_by) } else { Part::Own };
        let subject = Window::ALWAYS.vertex(app, stage.key.id).map(|vertex| Vertex { stage, part, ..vertex });
        let stages = ids.filter_map(|id| Window::ALWAYS.vertex(app, id)).chain(subject);
        let title = format!("Stage {}: {}", stage.key.id, app.text(stage.name));
        let dag = Self::new(app, title, stages, &stand_ins);
        Self { subject: dag.stages.iter().position(|vertex| vertex.stage.key == stage.key), ..dag }
    }

    fn new(
        app: &'a Application,
        title: String,
        stages: impl Iterator<Item = Vertex<'a>>,
        stand_ins: &FxHashMap<u32, u32>,
    ) -> Self {
        let by_id: BTreeMap<_, _> = stages.map(|vertex| (vertex.stage.key.id, vertex)).collect();
        let ids: Vec<_> = by_id.keys().copied().collect();
        let vertex = |vertex: Vertex<'a>| {
            let place = |id: &u32| ids.binary_search(stand_ins.get(id).unwrap_or(id)).ok();
            let mut parents: Vec<_> = vertex.stage.parent_ids.iter().filter_map(place).collect();
            parents.sort_unstable();
            parents.dedup();
            Vertex { parents, ..vertex }
        };
        Self { app, title, stages: by_id.into_values().map(vertex).collect(), subject: None }
    }

    /// From the stage that ended last, back through whichever parent ended last each time.
    fn with_critical_path(mut self) -> Self {
        let stages = &mut self.stages;
        let last_to_end = |stages: &[Vertex], among: &mut dyn Iterator<Item = usize>| {
            let ran = |&at: &usize| !stages[at].attempts.is_empty();
            among.filter(ran).max_by_key(|&at| stages[at].stage.completed.unwrap_or(i64::MAX))
        };
        let mut next = last_to_end(stages, &mut (0..stages.len()));
        let mut path = Vec::new();
        while let Some(at) = next.filter(|&at| !stages[at].critical) {
            stages[at].critical = true;
            path.push(at);
            next = last_to_end(stages, &mut stages[at].parents.iter().copied());
            stages[at].waited_for = next;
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
