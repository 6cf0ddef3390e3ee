//! Runs a program on a simulated clock and reports what happens as Spark's events.
//!
//! `jobs` and `stages` play Spark's DAGScheduler, and `tasks` its TaskScheduler and executors.

mod costs;
mod data;
mod describe;
mod jobs;
mod partitions;
mod stages;
mod tasks;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, VecDeque};
use std::io;

use events::{ApplicationEnd, Event, UnpersistRdd};
use rustc_hash::FxHashMap;

use self::data::Data;
use self::describe::Executor;
use self::stages::LiveStage;
use self::tasks::Task;
use crate::START;
use crate::divide::{Divider, StageId};
use crate::program::{Program, Step, major_and_minor};

type JobId = u32;

/// What a run amounted to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub jobs: u64,
    pub failed_jobs: u64,
    /// Stage ids, whether they ran or were skipped.
    pub stages: u64,
    pub stages_run: u64,
    /// Submissions of a stage, so more than `stages_run` after a fetch failure.
    pub stage_attempts: u64,
    /// Task attempts.
    pub tasks: u64,
    /// Those that failed or were killed.
    pub failed_tasks: u64,
    pub millis: i64,
}

/// Runs `program`, and gives each event to `listener`. The seed decides how long tasks take.
///
/// Memory grows with the lineage, the running jobs and the cores, never with the number of tasks.
pub fn simulate(
    program: Program,
    seed: u64,
    listener: &mut dyn FnMut(&Event) -> io::Result<()>,
) -> io::Result<Summary> {
    let executors: Vec<_> = (1..=program.cluster.executors).map(Executor::numbered).collect();
    describe::start(&program, seed, &executors, listener)?;
    let Program { cluster, lineage, steps, spark_version, .. } = program;
    let mut simulation = Simulation {
        listener,
        version: major_and_minor(&spark_version).unwrap_or((u32::MAX, 0)),
        max_failures: cluster.max_failures,
        random: fastrand::Rng::with_seed(seed),
        now: START + describe::START_UP_MILLIS,
        timers: BinaryHeap::new(),
        data: Data::new(lineage),
        divider: Divider::default(),
        next_job: 0,
        jobs: FxHashMap::default(),
        stages: FxHashMap::default(),
        runnable: BTreeSet::new(),
        executors,
        free_cores: (0..cluster.cores).flat_map(|_| 0..usize::from(cluster.executors)).collect(),
        tasks: BTreeMap::new(),
        summary: Summary::default(),
    };
    steps.into_iter().try_for_each(|step| simulation.step(step))?;
    simulation.finish()
}

struct Simulation<'a> {
    listener: &'a mut dyn FnMut(&Event) -> io::Result<()>,
    version: (u32, u32),
    max_failures: u32,
    random: fastrand::Rng,
    now: i64,
    timers: BinaryHeap<Reverse<(i64, Timer)>>,
    data: Data,
    divider: Divider,
    next_job: JobId,
    /// Each running job's stages, ascending.
    jobs: FxHashMap<JobId, Vec<StageId>>,
    /// The stages of the running jobs.
    stages: FxHashMap<StageId, LiveStage>,
    /// Stages that may have a task to launch, oldest job first, as in Spark's FIFO mode.
    runnable: BTreeSet<(JobId, StageId)>,
    executors: Vec<Executor>,
    /// Each as its executor's place in `executors`.
    free_cores: VecDeque<usize>,
    /// The running tasks, by id.
    tasks: BTreeMap<i64, Task>,
    summary: Summary,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    TaskEnds(i64),
    Resubmit(StageId),
    Wake,
}

impl Simulation<'_> {
    fn step(&mut self, step: Step) -> io::Result<()> {
        match step {
            Step::Run(action) => {
                let driver_millis = self.random.i64(5..25);
                self.sleep(driver_millis)?;
                let waits = !action.asynchronous;
                let job = self.start_job(action)?;
                self.run_while(|simulation| waits && simulation.jobs.contains_key(&job))?;
            }
            Step::Await => self.run_while(|simulation| !simulation.jobs.is_empty())?,
            Step::Sleep { millis } => self.sleep(millis as i64)?,
            Step::Persist(rdd, level) => self.data.persist(rdd, level),
            Step::Unpersist(rdd_id) => {
                self.data.unpersist(rdd_id);
                (self.listener)(&Event::UnpersistRdd(UnpersistRdd { rdd_id }))?;
            }
            Step::Checkpoint { rdd, saved } => self.data.checkpoint(rdd, saved),
            Step::LoseShuffleFile(rdd) => self.data.lose_shuffle_files(rdd, &mut self.random),
        }
        Ok(())
    }

    fn finish(mut self) -> io::Result<Summary> {
        self.run_while(|simulation| !simulation.jobs.is_empty() || !simulation.tasks.is_empty())?;
        let time = self.now + 10;
        (self.listener)(&Event::ApplicationEnd(ApplicationEnd { time, exit_code: None }))?;
        Ok(Summary { millis: time - START, ..self.summary })
    }

    fn sleep(&mut self, millis: i64) -> io::Result<()> {
        let end = self.now + millis;
        self.set_timer(millis, Timer::Wake);
        self.run_while(|simulation| simulation.now < end)
    }

    fn set_timer(&mut self, millis: i64, timer: Timer) {
        self.timers.push(Reverse((self.now + millis, timer)));
    }

    fn run_while(&mut self, condition: impl Fn(&Self) -> bool) -> io::Result<()> {
        loop {
            self.launch_tasks()?;
            if !condition(self) {
                return Ok(());
            }
            let Reverse((time, timer)) = self.timers.pop().expect("a running job waits for some timer");
            self.now = time;
            match timer {
                Timer::TaskEnds(task) => self.end_task(task)?,
                Timer::Resubmit(stage) => self.resubmit(stage)?,
                Timer::Wake => {}
            }
        }
    }
}
