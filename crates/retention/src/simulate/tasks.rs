//! How many of a stage attempt's tasks Spark keeps under `spark.ui.retainedTasks`.

use std::collections::VecDeque;
use std::ops::Range;

use model::trace::{TaskEvent, TaskLog};
use rustc_hash::FxHashSet;

use crate::Version;

#[derive(Debug, Clone, Copy)]
pub struct KeptTasks {
    pub kept: u32,
    /// The least limit under which none would have been trimmed, if this run's trimmed none.
    pub needed: u32,
}

/// From 2.3. Starts are counted, within the `counted` ranges of events, but only tasks that have ended
/// are stored and can go. The attempt's row, and its tasks with it, were evicted before event `wiped_at`.
pub fn in_store(log: &TaskLog, counted: &[(u32, Range<u32>)], limit: u32, wiped_at: u32) -> KeptTasks {
    let mut running = FxHashSet::default();
    let (mut stored, mut counter, mut needed) = (0_u32, 0_u32, 0);
    for (event, at) in log.events().zip(0..) {
        if counted.iter().any(|(_, range)| range.start == at) {
            counter = 0;
        }
        match event {
            TaskEvent::End(task) => stored += u32::from(running.remove(&task)),
            TaskEvent::Start(task) => {
                running.insert(task);
                if counted.iter().any(|(_, range)| range.contains(&at)) {
                    counter += 1;
                    needed = needed.max(if stored > 0 { counter } else { 0 });
                    let excess = Version::NEWEST.excess(counter, limit);
                    stored = stored.saturating_sub(excess);
                    counter -= excess;
                }
            }
        }
        if at + 1 == wiped_at {
            stored = 0;
        }
    }
    KeptTasks { kept: stored + running.len() as u32, needed }
}

/// Up to 2.2. The oldest go, running or not, and the end of one that has gone brings it back.
pub fn in_listener(log: &TaskLog, version: Version, limit: u32, wiped_at: u32) -> KeptTasks {
    let (mut order, mut held) = (VecDeque::new(), FxHashSet::default());
    let mut needed = 0;
    for event in log.events().skip(wiped_at as usize) {
        let (TaskEvent::Start(task) | TaskEvent::End(task)) = event;
        if held.insert(task) {
            order.push_back(task);
        }
        if let TaskEvent::End(_) = event {
            let count = order.len() as u32;
            needed = needed.max(count);
            let excess = if version.at_least(2, 2, 0) {
                version.excess(count, limit)
            } else {
                count.saturating_sub(limit)
            };
            for oldest in order.drain(..excess as usize) {
                held.remove(&oldest);
            }
        }
    }
    KeptTasks { kept: order.len() as u32, needed }
}
