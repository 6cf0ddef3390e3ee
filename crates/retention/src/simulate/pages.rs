//! The result of a simulation: what each job's and stage's page shows, and the cleanups that led there.

use serde::Serialize;

use super::index::Index;
use super::listeners::Queues;
use crate::Limit;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shown {
    /// Spark has no row for it.
    NoPage,
    /// A stage's page stops early, before the DAG, when the stage has no tasks.
    NoTasks,
    NoDag,
    PartialDag,
    Dag,
}

/// What a cleanup counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Counted {
    /// From 2.3.
    StageRows,
    JobRows,
    /// Up to 2.2, for graphs.
    ListedStages,
    StartedJobs,
    /// Up to 2.2, for rows.
    CompletedStages,
    FailedStages,
    SkippedStages,
    SucceededJobs,
    FailedJobs,
}

impl Counted {
    pub fn limit(self) -> Limit {
        match self {
            Self::JobRows | Self::StartedJobs | Self::SucceededJobs | Self::FailedJobs => Limit::Jobs,
            _ => Limit::Stages,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Cleanup {
    pub counted: Counted,
    pub step: u32,
    /// How many there were when it began.
    pub count: u32,
    pub removed: u32,
    /// How many had ever been added when it began. With `count`, this tells which they were.
    pub added: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Item {
    JobRow(u32),
    AttemptRow(u32),
    StageGraph(u32),
    /// Up to 2.2: the list of the graphs that make a job's DAG.
    JobGraphs(u32),
}

#[derive(Debug, Clone, Copy)]
pub struct Loss {
    pub item: Item,
    pub cleanup: u32,
    /// The loss that brought this one on, unless the cleanup chose it itself.
    pub after: Option<u32>,
}

pub struct Pages {
    pub jobs: Vec<Shown>,
    pub attempts: Vec<Shown>,
    /// Whether Spark holds a row for each attempt.
    pub attempt_rows: Vec<bool>,
    pub cleanups: Vec<Cleanup>,
    pub losses: Vec<Loss>,
    /// These four point into `losses`. A row's last loss stays noted when the row is written again.
    pub job_row_lost: Vec<Option<u32>>,
    pub job_graphs_lost: Vec<Option<u32>>,
    pub attempt_row_lost: Vec<Option<u32>>,
    pub stage_graph_lost: Vec<Option<u32>>,
    /// The count that `retainedStages` bounds, after each step that changes it.
    pub stage_counts: Vec<(u32, u32)>,
    /// Up to 2.2.
    pub queues: Option<Queues>,
}

impl Pages {
    pub fn new(index: &Index) -> Self {
        let (jobs, attempts) = (index.trace.jobs.len(), index.trace.attempts.len());
        Self {
            jobs: vec![Shown::NoPage; jobs],
            attempts: vec![Shown::NoPage; attempts],
            attempt_rows: vec![false; attempts],
            cleanups: Vec::new(),
            losses: Vec::new(),
            job_row_lost: vec![None; jobs],
            job_graphs_lost: vec![None; jobs],
            attempt_row_lost: vec![None; attempts],
            stage_graph_lost: vec![None; index.trace.stages.len()],
            stage_counts: Vec::new(),
            queues: None,
        }
    }

    /// Notes a loss in the latest cleanup.
    pub fn lose(&mut self, item: Item, after: Option<u32>) -> u32 {
        let loss = self.losses.len() as u32;
        self.losses.push(Loss { item, cleanup: self.cleanups.len() as u32 - 1, after });
        *match item {
            Item::JobRow(job) => &mut self.job_row_lost[job as usize],
            Item::JobGraphs(job) => &mut self.job_graphs_lost[job as usize],
            Item::AttemptRow(attempt) => &mut self.attempt_row_lost[attempt as usize],
            Item::StageGraph(stage) => &mut self.stage_graph_lost[stage as usize],
        } = Some(loss);
        loss
    }

    pub fn count_stages(&mut self, step: u32, count: u32) {
        match self.stage_counts.last_mut() {
            Some(last) if last.0 == step => last.1 = count,
            _ => self.stage_counts.push((step, count)),
        }
    }

    pub fn cleanup_of(&self, loss: u32) -> Cleanup {
        self.cleanups[self.losses[loss as usize].cleanup as usize]
    }

    pub fn has_graph(&self, index: &Index, stage: u32) -> bool {
        index.last_listed[stage as usize].is_some() && self.stage_graph_lost[stage as usize].is_none()
    }

    pub fn job_dags(&self) -> usize {
        self.jobs.iter().filter(|&&shown| shown == Shown::Dag).count()
    }

    pub fn shows_the_same_as(&self, other: &Self) -> bool {
        self.jobs == other.jobs && self.attempts == other.attempts && self.attempt_rows == other.attempt_rows
    }
}
