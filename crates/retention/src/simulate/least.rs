//! The least value of a limit at and above which something is kept.
//!
//! Spark evicts a tenth of the limit at a time, so a higher limit can lose what a lower one kept. The
//! search therefore comes down from above, one value at a time, and stops at the first that loses. It
//! simulates only the values that a quick test cannot rule out.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use model::trace::Step;
use rustc_hash::FxHashSet;

use super::listeners::Queues;
use super::pages::{Counted, Pages};
use super::{Simulator, executors, graph_listener, queries};
use crate::limits::UNLIMITED;
use crate::version::tenth;
use crate::{Limit, Limits};

/// What is to be kept, by its position in the trace.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Target {
    Job(u32),
    Attempt(u32),
    Everything,
}

impl Simulator<'_> {
    /// For each limit that this Spark has, the least value at and above which nothing is lost.
    pub fn safe(&self) -> BTreeMap<Limit, u32> {
        let limits = Limit::ALL.into_iter().filter(|limit| limit.exists_in(self.spark.version));
        self.safe
            .get_or_init(|| limits.map(|limit| (limit, self.least(Target::Everything, limit, 0))).collect())
            .clone()
    }

    /// The limits that must rise to keep the target's DAG, and the least values at and above which they do.
    pub fn fix(&self, target: Target, limits: &Limits) -> BTreeMap<Limit, u32> {
        let least = |limit| (limit, self.least(target, limit, self.value(limits, limit)));
        let needed = [Limit::Jobs, Limit::Stages, Limit::Tasks, Limit::RootRdds].map(least);
        needed.into_iter().filter(|&(limit, value)| value > self.value(limits, limit)).collect()
    }

    /// Gives `floor` if no value from there up loses the target.
    pub fn least(&self, target: Target, limit: Limit, floor: u32) -> u32 {
        let (trace, unlimited) = (self.index.trace, self.unlimited());
        let search = |ceiling: u32, loses: &dyn Fn(u32) -> bool| {
            (floor..ceiling).rev().find(|&value| loses(value)).map_or(floor, |value| value + 1)
        };
        let loses_pages = |value| !self.keeps(target, &self.pages(&Limits::LIFTED.with(limit, value)));
        match limit {
            Limit::Jobs | Limit::Stages => {
                let may_lose = self.may_lose(target, limit);
                search(self.ceiling(), &|value| may_lose(value) && loses_pages(value))
            }
            Limit::Tasks if target == Target::Everything => self.least_tasks().max(floor),
            // Up to 2.2, a stage left with no task at all shows no DAG.
            Limit::Tasks => search(1, &loses_pages),
            Limit::RootRdds => {
                let roots = self.stages_of(target).map(|stage| trace.stages[stage as usize].root_rdds);
                roots.fold(floor, u32::max)
            }
            Limit::DeadExecutors => search(unlimited.executors.peak, &|value| {
                executors::run(trace, self.spark, value).kept != unlimited.executors.kept
            }),
            Limit::Queries => search(unlimited.queries.peak, &|value| {
                queries::run(trace, self.spark, value).kept != unlimited.queries.kept
            }),
        }
    }

    pub fn keeps(&self, target: Target, pages: &Pages) -> bool {
        let unlimited = &self.unlimited().pages;
        match target {
            Target::Job(job) => pages.jobs[job as usize] == unlimited.jobs[job as usize],
            Target::Attempt(attempt) => {
                pages.attempts[attempt as usize] == unlimited.attempts[attempt as usize]
            }
            Target::Everything => pages.shows_the_same_as(unlimited),
        }
    }

    pub fn stages_of(&self, target: Target) -> Box<dyn Iterator<Item = u32> + '_> {
        match target {
            Target::Job(job) => Box::new(self.index.stages_of(job)),
            Target::Attempt(attempt) => Box::new(std::iter::once(self.index.stage_of(attempt))),
            Target::Everything => Box::new(0..self.index.trace.stages.len() as u32),
        }
    }

    /// More than any count that a limit on jobs or stages is held against.
    fn ceiling(&self) -> u32 {
        let entries =
            |step: &Step| if let Step::JobStart { stages, .. } = step { stages.len() + 1 } else { 1 };
        self.index.trace.steps.iter().map(entries).sum::<usize>() as u32 + 1
    }

    fn may_lose(&self, target: Target, limit: Limit) -> Box<dyn Fn(u32) -> bool + '_> {
        let is_job = move |job| target == Target::Job(job) || target == Target::Everything;
        match (&self.writes, &self.unlimited().pages.queues) {
            (Some(writes), _) if limit == Limit::Jobs => Box::new(writes.jobs.evicts(&is_job)),
            (Some(writes), _) => {
                let stages: FxHashSet<u32> = self.stages_of(target).collect();
                Box::new(writes.stages.evicts(&|row| stages.contains(&self.index.stage_of(row))))
            }
            (None, Some(queues)) => Box::new(self.may_reach(queues, target, limit)),
            (None, None) => Box::new(|_| true),
        }
    }

    /// Up to 2.2: whether some queue loses enough entries to reach the first that concerns the target.
    fn may_reach(&self, queues: &Queues, target: Target, limit: Limit) -> impl Fn(u32) -> bool + use<> {
        let version = self.spark.version;
        let places = graph_listener::first_places(&self.index, self.stages_of(target));
        let graphs = places.map(|(stage_place, job_place)| match limit {
            Limit::Stages => (queues.listed_stages.len(), stage_place),
            _ => (self.index.job_starts, job_place),
        });
        let rows =
            queues.rows.iter().filter(|queue| queue.0.limit() == limit).filter_map(|(counted, queue)| {
                let row = if limit == Limit::Jobs { Target::Job } else { Target::Attempt };
                let place = queue
                    .entries
                    .iter()
                    .position(|&entry| [row(entry), Target::Everything].contains(&target))?;
                Some((*counted, queue.len(), place as u32))
            });
        let rows: Vec<_> = rows.collect();

        move |value| {
            let in_graphs = graphs.is_some_and(|(len, place)| {
                len >= value && tenth(value) * ((len - value) / tenth(value) + 1) > place
            });
            let batch = version.excess(value + 1, value);
            let in_rows = rows.iter().any(|&(counted, len, place)| {
                // What joins the queue of skipped stages depends on what was trimmed before.
                let slack = if counted == Counted::SkippedStages { batch } else { 0 };
                len > value && (len - value).next_multiple_of(batch) + slack > place
            });
            in_graphs || in_rows
        }
    }

    fn least_tasks(&self) -> u32 {
        let mut logs: Vec<_> = self.index.trace.tasks.iter().collect();
        logs.retain(|log| self.unlimited().pages.attempt_rows[log.attempt as usize]);
        logs.sort_by_key(|log| Reverse(self.task_rows(log)));
        logs.into_iter().fold(0, |least, log| {
            if self.task_rows(log) > least { least.max(self.walk(log, UNLIMITED, 0).needed) } else { least }
        })
    }
}
