//! Submits a stage once the shuffles that it reads exist, and again after a fetch failure.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::sync::Arc;

use events::{Event, StageCompleted, StageInfo, StageSubmitted};
use rustc_hash::FxHashSet;

use super::costs::{Accumulators, Costs};
use super::partitions::Partitions;
use super::tasks::Pending;
use super::{JobId, Simulation, Timer, describe};
use crate::divide::{Body, Stage, StageId};
use crate::lineage::{Lineage, Shuffle};
use crate::program::Action;

/// Spark waits this long, so that one resubmission answers several fetch failures.
const RESUBMIT_MILLIS: i64 = 200;

pub struct LiveStage {
    pub shape: Stage,
    pub name: Arc<str>,
    /// The job that made it.
    pub first_job: JobId,
    pub description: Option<Arc<str>>,
    pub jobs: BTreeSet<JobId>,
    /// For a result stage: its job's action, and the partitions still to compute.
    pub result: Option<(Action, Partitions)>,
    pub state: State,
    pub latest: Latest,
    /// Children that began to wait for it. Some may have stopped since.
    pub waiters: Vec<StageId>,
    next_attempt: u32,
    /// Whether an attempt was given every partition, so that a success leaves its persisted RDDs cached.
    computes_all: bool,
}

pub enum State {
    Idle,
    Waiting(FxHashSet<StageId>),
    Running(Box<Attempt>),
    /// A fetch failed, and a timer will submit it again.
    Failed,
}

/// The latest attempt, as events describe it.
#[derive(Default)]
pub struct Latest {
    pub attempt: u32,
    pub task_count: u32,
    pub submitted: Option<i64>,
    pub completed: Option<i64>,
    pub failure: Option<String>,
}

pub struct Attempt {
    pub unlaunched: Partitions,
    pub launched: u32,
    pub retries: VecDeque<Pending>,
    pub succeeded: u32,
    pub needs: Body,
    pub costs: Costs,
    pub accumulators: Accumulators,
}

impl LiveStage {
    pub fn new(shape: Stage, job: JobId, action: &Action, lineage: &Lineage) -> Self {
        let result = shape.shuffle.is_none().then(|| (action.clone(), Partitions::all(action.partitions)));
        let last = &lineage[shape.last()];
        let (origin, task_count) = if result.is_some() {
            (&action.origin, action.partitions)
        } else {
            (&last.origin, last.partitions)
        };
        Self {
            shape,
            name: origin.call_site.clone(),
            first_job: job,
            description: action.description.clone(),
            jobs: BTreeSet::new(),
            result,
            state: State::Idle,
            latest: Latest { task_count, ..Latest::default() },
            waiters: Vec::new(),
            next_attempt: 0,
            computes_all: false,
        }
    }

    pub fn writes(&self) -> Option<Shuffle> {
        self.shape.shuffle.map(|id| Shuffle { id, parent: self.shape.last() })
    }

    pub fn waits_for(&self, parent: StageId) -> bool {
        matches!(&self.state, State::Waiting(parents) if parents.contains(&parent))
    }

    pub fn running(&mut self) -> Option<&mut Attempt> {
        if let State::Running(attempt) = &mut self.state { Some(attempt) } else { None }
    }
}

impl Simulation<'_> {
    pub(super) fn stage(&mut self, id: StageId) -> &mut LiveStage {
        self.stages.get_mut(&id).expect("a running job lists the stage")
    }

    /// Starts an idle stage or, depth first and by ascending id, the ancestors that it must wait for.
    pub(super) fn submit(&mut self, id: StageId) -> io::Result<()> {
        let mut stack = vec![id];
        while let Some(id) = stack.pop() {
            if !matches!(self.stage(id).state, State::Idle) {
                continue;
            }
            let needs = self.data.needed_for(self.stages[&id].shape.last());
            let missing = self.missing_parents(&needs);
            if missing.is_empty() {
                self.start_attempt(id, needs)?;
                continue;
            }
            missing.iter().for_each(|&parent| self.stage(parent).waiters.push(id));
            stack.extend(missing.iter().rev());
            self.stage(id).state = State::Waiting(missing.into_iter().collect());
        }
        Ok(())
    }

    fn missing_parents(&mut self, needs: &Body) -> Vec<StageId> {
        let mut missing = Vec::new();
        for &shuffle in &needs.reads {
            let parent = self.divider.writer(shuffle.id).expect("a job lists all ancestors of its stages");
            if !self.data.missing_outputs(shuffle).is_empty() {
                missing.push(parent);
            } else if self.version >= (3, 3) {
                // Attempt 0 stays the skipped one, should the stage have to run after all.
                let parent = self.stage(parent);
                parent.next_attempt = parent.next_attempt.max(1);
            }
        }
        missing.sort_unstable();
        missing
    }

    fn start_attempt(&mut self, id: StageId, needs: Body) -> io::Result<()> {
        let stage = self.stages.get_mut(&id).expect("the stage is being submitted");
        let unlaunched = match (&stage.result, stage.writes()) {
            (Some((_, unfinished)), _) => unfinished.clone(),
            (None, shuffle) => self.data.missing_outputs(shuffle.expect("a stage has an outcome")).clone(),
        };
        let (attempt, task_count) = (stage.next_attempt, unlaunched.count());
        let costs = Costs::of(&needs, stage.result.as_ref().map(|(action, _)| action), &self.data);
        let accumulators = Accumulators::of_attempt(self.summary.stage_attempts);
        self.summary.stages_run += u64::from(stage.latest.submitted.is_none());
        self.summary.stage_attempts += 1;

        stage.next_attempt += 1;
        stage.computes_all |= task_count == self.data.lineage[stage.shape.last()].partitions;
        stage.latest = Latest { attempt, task_count, submitted: Some(self.now), ..Latest::default() };
        let (launched, retries, succeeded) = Default::default();
        let running = Attempt { unlaunched, launched, retries, succeeded, needs, costs, accumulators };
        stage.state = State::Running(Box::new(running));
        self.runnable.insert((stage.first_job, id));
        (self.listener)(&Event::StageSubmitted(StageSubmitted {
            stage: describe::stage(stage, &self.data),
            properties: describe::job_properties(stage.description.as_deref()),
        }))
    }

    /// Ends the stage's attempt, if one is running. Its running tasks go on.
    fn end_attempt(&mut self, id: StageId, failure: Option<&str>) -> io::Result<Option<Box<Attempt>>> {
        let stage = self.stages.get_mut(&id).expect("a running job lists the stage");
        let State::Running(attempt) = std::mem::replace(&mut stage.state, State::Idle) else {
            return Ok(None);
        };
        (stage.latest.completed, stage.latest.failure) = (Some(self.now), failure.map(str::to_owned));
        let accumulables = attempt.accumulators.totals();
        let stage = StageInfo { accumulables, ..describe::stage(stage, &self.data) };
        (self.listener)(&Event::StageCompleted(StageCompleted { stage }))?;
        Ok(Some(attempt))
    }

    pub(super) fn complete_stage(&mut self, id: StageId) -> io::Result<()> {
        if let Some(attempt) = self.end_attempt(id, None)?.filter(|_| self.stages[&id].computes_all) {
            self.data.cache_if_persisted(&attempt.needs.rdds);
        }
        let stage = self.stage(id);
        if stage.result.is_some() {
            let job = stage.first_job;
            return self.end_job(job, None);
        }
        for child in std::mem::take(&mut stage.waiters) {
            if let Some(LiveStage { state, .. }) = self.stages.get_mut(&child)
                && let State::Waiting(parents) = state
                && parents.remove(&id)
                && parents.is_empty()
            {
                *state = State::Idle;
                self.submit(child)?;
            }
        }
        Ok(())
    }

    pub(super) fn cancel_stage(&mut self, id: StageId, reason: &str) -> io::Result<()> {
        if self.end_attempt(id, Some(reason))?.is_some() {
            self.kill_tasks(id, reason);
        }
        Ok(())
    }

    pub(super) fn fail_on_fetch(&mut self, id: StageId, reason: &str) -> io::Result<()> {
        if let Some(attempt) = self.end_attempt(id, Some(reason))? {
            self.data.discover_losses(&attempt.needs.reads);
            self.stage(id).state = State::Failed;
            self.set_timer(RESUBMIT_MILLIS, Timer::Resubmit(id));
        }
        Ok(())
    }

    pub(super) fn resubmit(&mut self, id: StageId) -> io::Result<()> {
        match self.stages.get_mut(&id) {
            Some(stage) => stage.state = State::Idle,
            None => return Ok(()),
        }
        self.submit(id)
    }
}
