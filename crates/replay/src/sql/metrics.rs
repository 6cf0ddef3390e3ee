//! The values that tasks report for a plan's metrics, and their summary.

use std::collections::hash_map::Entry;

use events::TaskInfo;
use model::{MetricKind, MetricValue, StageKey, TaskPlace};
use rustc_hash::FxHashMap;

use crate::index_set::IndexSet;

pub type Kinds = FxHashMap<i64, MetricKind>;

/// One stage attempt's reports. Each partition counts once: by its last failure until it succeeds.
#[derive(Clone)]
pub struct StageReports {
    pub stage: StageKey,
    pub task_count: u32,
    succeeded: IndexSet,
    by_accumulator: FxHashMap<i64, Reports>,
}

#[derive(Clone, Default)]
struct Reports {
    /// A sum keeps no values, which would cost 8 bytes a task for nothing.
    is_sum: bool,
    total: i64,
    values: Vec<i64>,
    of_failed: FxHashMap<i32, i64>,
    /// The greatest value ever reported, and by which task.
    greatest: (i64, i64),
}

impl StageReports {
    pub fn new(stage: StageKey, task_count: u32) -> Self {
        Self { stage, task_count, succeeded: IndexSet::default(), by_accumulator: FxHashMap::default() }
    }

    pub fn add(&mut self, task: &TaskInfo<'_>, kinds: &Kinds) {
        let succeeded = task.finished != 0 && !task.failed && !task.killed;
        if self.succeeded.contains(0, task.index) {
            return;
        }
        if succeeded {
            self.succeeded.insert(0, task.index);
        }
        for accumulable in &task.accumulables {
            let Some(value) = accumulable.update.as_ref().and_then(events::Amount::number) else { continue };
            let reports = match self.by_accumulator.entry(accumulable.id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let Some(kind) = kinds.get(&accumulable.id) else { continue };
                    new.insert(Reports {
                        is_sum: *kind == MetricKind::Sum,
                        greatest: (value, task.id),
                        ..Reports::default()
                    })
                }
            };
            if value > reports.greatest.0 {
                reports.greatest = (value, task.id);
            }
            if !succeeded {
                reports.of_failed.insert(task.index, value);
                continue;
            }
            if !reports.of_failed.is_empty() {
                reports.of_failed.remove(&task.index);
            }
            if reports.is_sum {
                reports.total = reports.total.wrapping_add(value);
            } else {
                reports.values.push(value);
            }
        }
    }
}

/// All that is known of one metric.
#[derive(Default)]
pub struct Gathered {
    pub stage_ids: Vec<u32>,
    total: i64,
    values: Vec<i64>,
    /// Tasks that reported nothing. Spark counts each as a zero.
    silent: u64,
    greatest: Option<(i64, TaskPlace)>,
}

/// Of two equal greatest values, the one from the earlier of `stages` is named.
pub fn gather<'a>(
    stages: impl Iterator<Item = &'a StageReports>,
    of_driver: &[(i64, i64)],
) -> FxHashMap<i64, Gathered> {
    let mut all: FxHashMap<i64, Gathered> = FxHashMap::default();
    for stage in stages {
        for (&id, reports) in &stage.by_accumulator {
            let metric = all.entry(id).or_default();
            metric.stage_ids.push(stage.stage.id);
            metric.total = metric.total.wrapping_add(reports.total);
            metric.values.extend(reports.values.iter().chain(reports.of_failed.values()));
            let heard = reports.values.len() + reports.of_failed.len();
            metric.silent += u64::from(stage.task_count).saturating_sub(heard as u64);
            let (value, task_id) = reports.greatest;
            if metric.greatest.is_none_or(|(greatest, _)| value > greatest) {
                metric.greatest = Some((value, TaskPlace { stage: stage.stage, task_id }));
            }
        }
    }
    for &(id, value) in of_driver {
        let metric = all.entry(id).or_default();
        metric.values.push(value);
        metric.greatest.take_if(|(greatest, _)| value > *greatest);
    }
    all
}

impl Gathered {
    pub fn summarize(&mut self, kind: &MetricKind) -> MetricValue {
        let sum = |values: &[i64]| values.iter().fold(0_i64, |sum, &value| sum.wrapping_add(value));
        if *kind == MetricKind::Sum {
            return MetricValue {
                total: self.total.wrapping_add(sum(&self.values)),
                ..MetricValue::default()
            };
        }
        // A negative value means that the task did not measure it. For an average, so does zero.
        let is_average = *kind == MetricKind::Average;
        self.values.retain(|&value| value >= i64::from(is_average));
        let zeros = if is_average { 0 } else { self.silent };
        let count = zeros + self.values.len() as u64;
        let mut ranked = |rank: u64| match rank.checked_sub(zeros) {
            Some(rank) if count > 0 => *self.values.select_nth_unstable(rank as usize).1,
            _ => 0,
        };
        let [least, median, greatest] = [0, count / 2, count.saturating_sub(1)].map(&mut ranked);
        let greatest_in = self.greatest.map(|(_, place)| place);
        MetricValue { total: sum(&self.values), count, least, median, greatest, greatest_in }
    }
}
