//! Which executors Spark keeps under `spark.ui.retainedDeadExecutors`.

use std::collections::{BTreeSet, VecDeque};

use model::trace::{ExecutorStep, Trace};

use super::Rows;
use crate::Ui;
use crate::scenario::Spark;

pub fn run(trace: &Trace, spark: Spark, limit: u32) -> Rows {
    if spark.version.has_status_store() { in_store(trace, spark, limit) } else { in_listener(trace, limit) }
}

/// Spark takes the dead to be the stored rows less the active executors. In a replay an active one may
/// have no row yet, so more than the limit can stay. They go in the order of their ids as strings.
fn in_store(trace: &Trace, spark: Spark, limit: u32) -> Rows {
    let mut rows = Rows::new(trace.executors.len());
    // For each active executor, whether it has been written since it was added.
    let mut active: Vec<Option<bool>> = vec![None; trace.executors.len()];
    let (mut stored, mut active_count) = (0_u32, 0_u32);
    let mut dead = BTreeSet::new();
    for &(executor, step) in &trace.executor_steps {
        let (at, name) = (executor as usize, (&trace.executors[executor as usize], executor));
        let writes = match step {
            ExecutorStep::Added | ExecutorStep::BlockManagerAdded => {
                active_count += u32::from(active[at].is_none());
                active[at].get_or_insert(false);
                spark.ui == Ui::Live
            }
            ExecutorStep::Idle { counting_resubmissions } => {
                spark.version.at_least(2, 4, 0)
                    && counting_resubmissions == spark.version.counts_resubmissions_as_ends()
            }
            ExecutorStep::Removed | ExecutorStep::Updated => true,
        };
        let Some(written) = active[at].filter(|_| writes) else { continue };
        stored += u32::from(!std::mem::replace(&mut rows.kept[at], true));
        if step == ExecutorStep::Removed {
            active[at] = None;
            active_count -= 1;
            dead.insert(name);
        } else {
            active[at] = Some(true);
            dead.remove(&name);
        }
        if !written || step == ExecutorStep::Removed {
            let count = stored.saturating_sub(active_count);
            rows.peak = rows.peak.max(count);
            for _ in 0..spark.version.excess(count, limit) {
                let Some((_, first)) = dead.pop_first() else { break };
                rows.kept[first as usize] = false;
                stored -= 1;
            }
        }
    }
    rows.kept.iter_mut().zip(active).for_each(|(kept, active)| *kept |= active.is_some());
    rows
}

/// Up to 2.2 the list of executors is that of their block managers, and the first to die goes first.
fn in_listener(trace: &Trace, limit: u32) -> Rows {
    let mut rows = Rows::new(trace.executors.len());
    let mut active = vec![false; trace.executors.len()];
    let mut dead = VecDeque::new();
    for &(executor, step) in &trace.executor_steps {
        match step {
            ExecutorStep::BlockManagerAdded => {
                if rows.kept[executor as usize] {
                    dead.retain(|&other| other != executor);
                }
                active[executor as usize] = true;
                rows.kept[executor as usize] = true;
            }
            ExecutorStep::Removed if std::mem::take(&mut active[executor as usize]) => {
                dead.push_back(executor);
                rows.peak = rows.peak.max(dead.len() as u32);
                if dead.len() > limit as usize {
                    dead.drain(..1).for_each(|oldest| rows.kept[oldest as usize] = false);
                }
            }
            _ => {}
        }
    }
    rows
}
