//! Which SQL executions Spark keeps under `spark.sql.ui.retainedExecutions`.

use std::collections::{BTreeSet, VecDeque};

use model::trace::{QueryStep, Trace};

use super::Rows;
use crate::Ui;
use crate::scenario::Spark;
use crate::version::tenth;

pub fn run(trace: &Trace, spark: Spark, limit: u32) -> Rows {
    if spark.version.has_status_store() { in_store(trace, spark, limit) } else { in_listener(trace, limit) }
}

#[derive(Clone, Copy, Default)]
struct Query {
    running_jobs: i64,
    end_time: Option<i64>,
    written: bool,
    failed: bool,
}

impl Query {
    fn apply(&mut self, step: QueryStep) {
        match step {
            QueryStep::Start => {}
            QueryStep::JobStart => self.running_jobs += 1,
            QueryStep::JobEnd { failed } => {
                self.running_jobs -= 1;
                self.failed |= failed;
            }
            QueryStep::End { time } => self.end_time = Some(time),
        }
    }
}

/// Only an execution's first write triggers a cleanup, which removes just the excess, oldest end first.
fn in_store(trace: &Trace, spark: Spark, limit: u32) -> Rows {
    let mut rows = Rows::new(trace.queries.len());
    // In memory, with whether its own end has come since it got there.
    let mut live: Vec<Option<(Query, bool)>> = vec![None; trace.queries.len()];
    let mut stored_end_times = vec![None; trace.queries.len()];
    let mut ended = BTreeSet::new();
    let mut stored = 0_u32;
    for &(query, step) in &trace.query_steps {
        let at = query as usize;
        if live[at].is_none() && matches!(step, QueryStep::Start | QueryStep::JobStart) {
            // From 2.4, a job that starts after its execution has ended takes up the stored row.
            let resumes = step == QueryStep::JobStart && rows.kept[at] && spark.version.at_least(2, 4, 0);
            let end_time = stored_end_times[at].filter(|_| resumes);
            live[at] = Some((Query { end_time, ..Query::default() }, resumes));
        }
        let Some((state, has_ended)) = &mut live[at] else { continue };
        state.apply(step);
        *has_ended |= matches!(step, QueryStep::End { .. });
        let over = *has_ended && state.running_jobs <= 0;
        let forced = match step {
            QueryStep::JobStart => true,
            QueryStep::End { .. } => spark.version.at_least(3, 0, 0),
            QueryStep::Start | QueryStep::JobEnd { .. } => false,
        };
        if !(over || forced || spark.ui == Ui::Live) {
            continue;
        }

        stored += u32::from(!std::mem::replace(&mut rows.kept[at], true));
        if let Some(time) = std::mem::replace(&mut stored_end_times[at], state.end_time) {
            ended.remove(&(time, trace.queries[at], query));
        }
        ended.extend(state.end_time.filter(|&time| time >= 0).map(|time| (time, trace.queries[at], query)));
        if !std::mem::replace(&mut state.written, true) {
            rows.peak = rows.peak.max(if ended.is_empty() { 0 } else { stored });
            while stored > limit
                && let Some((.., oldest)) = ended.pop_first()
            {
                rows.kept[oldest as usize] = false;
                stored -= 1;
            }
        }
        if over {
            live[at] = None;
        }
    }
    rows.kept.iter_mut().zip(live).for_each(|(kept, live)| *kept |= live.is_some());
    rows
}

/// Up to 2.2, completed and failed executions each have a queue, with the whole limit.
fn in_listener(trace: &Trace, limit: u32) -> Rows {
    let mut rows = Rows::new(trace.queries.len());
    let mut active: Vec<Option<Query>> = vec![None; trace.queries.len()];
    let mut queues = [VecDeque::new(), VecDeque::new()];
    for &(query, step) in &trace.query_steps {
        if step == QueryStep::Start {
            active[query as usize] = Some(Query::default());
            rows.kept[query as usize] = true;
        }
        let Some(state) = &mut active[query as usize] else { continue };
        state.apply(step);
        if state.end_time.is_some() && state.running_jobs <= 0 {
            let queue = &mut queues[usize::from(state.failed)];
            active[query as usize] = None;
            queue.push_back(query);
            rows.peak = rows.peak.max(queue.len() as u32);
            if queue.len() > limit as usize {
                queue.drain(..tenth(limit) as usize).for_each(|oldest| rows.kept[oldest as usize] = false);
            }
        }
    }
    rows
}
