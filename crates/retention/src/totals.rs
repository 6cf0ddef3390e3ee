//! How much a scenario keeps, and how much its limits lose.

use std::ops::AddAssign;

use serde::Serialize;

use crate::simulate::{Outcome, Simulator};
use crate::{Limit, Limits, Shown};

/// `lost` is what Spark would show with its limits lifted, and does not show.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Count {
    pub kept: u64,
    pub lost: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Totals {
    /// Jobs whose whole DAG is drawn.
    pub dags: Count,
    /// Stage attempts whose page draws its DAG.
    pub stage_dags: Count,
    pub jobs: Count,
    /// Stage attempts, skipped ones too.
    pub stages: Count,
    pub tasks: Count,
    pub executors: Count,
    pub queries: Count,
    /// Stages that have more root RDDs than their graphs keep.
    pub pruned_graphs: u64,
    /// The cost: the jobs, stages, tasks, executors and queries that Spark holds.
    pub rows: u64,
}

impl Totals {
    pub(crate) fn new(simulator: &Simulator, limits: &Limits, outcome: &Outcome) -> Self {
        let count = |of: &dyn Fn(&Outcome) -> usize| {
            let (kept, all) = (of(outcome) as u64, of(simulator.unlimited()) as u64);
            Count { kept, lost: all.saturating_sub(kept) }
        };
        let dags = |pages: &[Shown]| pages.iter().filter(|&&shown| shown == Shown::Dag).count();
        let held = |rows: &[bool]| rows.iter().filter(|&&held| held).count();
        let most_roots = simulator.value(limits, Limit::RootRdds);
        let pruned = simulator.index.trace.stages.iter().filter(|stage| stage.root_rdds > most_roots);
        let jobs =
            count(&|outcome| outcome.pages.jobs.iter().filter(|&&shown| shown != Shown::NoPage).count());
        let stages = count(&|outcome| held(&outcome.pages.attempt_rows));
        let tasks = count(&|outcome| outcome.tasks.iter().map(|&kept| kept as usize).sum());
        let executors = count(&|outcome| held(&outcome.executors.kept));
        let queries = count(&|outcome| held(&outcome.queries.kept));
        Self {
            dags: count(&|outcome| dags(&outcome.pages.jobs)),
            stage_dags: count(&|outcome| dags(&outcome.pages.attempts)),
            jobs,
            stages,
            tasks,
            executors,
            queries,
            pruned_graphs: pruned.count() as u64,
            rows: jobs.kept + stages.kept + tasks.kept + executors.kept + queries.kept,
        }
    }

    /// Each count, with its name for people and the limit that is set on it.
    pub fn counts(&self) -> [(&'static str, Option<Limit>, Count); 7] {
        [
            ("Job DAGs", None, self.dags),
            ("Stage DAGs", None, self.stage_dags),
            ("Jobs", Some(Limit::Jobs), self.jobs),
            ("Stages", Some(Limit::Stages), self.stages),
            ("Tasks", Some(Limit::Tasks), self.tasks),
            ("Executors", Some(Limit::DeadExecutors), self.executors),
            ("Queries", Some(Limit::Queries), self.queries),
        ]
    }

    pub fn loses_anything(&self) -> bool {
        self.pruned_graphs > 0 || self.counts().iter().any(|(.., count)| count.lost > 0)
    }
}

impl AddAssign for Count {
    fn add_assign(&mut self, other: Self) {
        self.kept += other.kept;
        self.lost += other.lost;
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.dags += other.dags;
        self.stage_dags += other.stage_dags;
        self.jobs += other.jobs;
        self.stages += other.stages;
        self.tasks += other.tasks;
        self.executors += other.executors;
        self.queries += other.queries;
        self.pruned_graphs += other.pruned_graphs;
        self.rows += other.rows;
    }
}
