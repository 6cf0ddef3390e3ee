//! The few figures by which operators are compared. Each engine has its own names for them.

use model::{MetricKind, Operator, Plan, PlanMetric};

/// Photon's and RAPIDS's names for the time in an operator itself.
const OWN_TIME: [&str; 2] = ["exclusive time", "op time"];
/// These also count the time of other operators, or run beside the task.
const NOT_OWN_TIME: [&str; 5] =
    ["cumulative", "stage duration", "reqs duration", "time to collect", "total time"];
const ROWS: [&str; 3] = ["number of output rows", "output rows", "shuffle records written"];
const BYTES: [&str; 5] =
    ["shuffle bytes written", "num bytes written", "size of files read", "written output", "data size"];

#[derive(Clone, Copy, Default)]
pub struct Cost<'a> {
    /// Milliseconds over all tasks, and the name of the metric.
    pub time: Option<(i64, &'a str)>,
    pub rows: Option<i64>,
    pub bytes: Option<i64>,
    pub spill: i64,
    pub peak_memory: i64,
}

/// A plan and the cost of each of its operators.
pub struct Costed<'a> {
    pub plan: &'a Plan,
    pub costs: Vec<Cost<'a>>,
    /// The operator that took longest, and its time.
    pub costliest: Option<(usize, i64)>,
}

impl<'a> Costed<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let mut costs: Vec<_> = plan.operators.iter().map(cost).collect();
        // Generated code counts the time from its first row to its last. Where it feeds other generated
        // code, as a sort feeds a join, that is the other's time over again.
        for &(child, parent) in &plan.edges {
            let [from, to] = [child, parent].map(|id| plan.operators[id as usize].cluster);
            if let Some(from) = from.filter(|_| to.is_some() && from != to) {
                costs[from as usize].time = None;
            }
        }
        let times = costs.iter().enumerate().filter_map(|(id, cost)| Some((id, cost.time?.0)));
        let costliest = times.filter(|&(_, time)| time > 0).max_by_key(|&(_, time)| time);
        Self { plan, costs, costliest }
    }

    /// The operator's time over the longest, from 0 to 1.
    pub fn heat(&self, id: usize) -> f64 {
        let times = self.costs[id].time.zip(self.costliest);
        times.map_or(0.0, |((time, _), (_, longest))| time as f64 / longest as f64)
    }

    /// An operator with no metrics, such as `Project`, ran where the generated code around it did.
    pub fn stage_ids(&self, id: usize) -> &'a [u32] {
        let operator = &self.plan.operators[id];
        match operator.cluster {
            Some(cluster) if operator.stage_ids.is_empty() => {
                &self.plan.operators[cluster as usize].stage_ids
            }
            _ => &operator.stage_ids,
        }
    }
}

fn cost(operator: &Operator) -> Cost<'_> {
    let total =
        |name: &str| operator.metrics.iter().find(|it| it.name == name)?.value.as_ref().map(|it| it.total);
    let greatest = |word: &str| {
        let sizes =
            operator.metrics.iter().filter(|it| it.kind == MetricKind::Size && it.name.contains(word));
        sizes.filter_map(|metric| Some(metric.value.as_ref()?.total)).max().unwrap_or(0)
    };
    // Timings often overlap, as a scan's does with its reads from storage, so they are not added up.
    let times = operator.metrics.iter().filter_map(|metric| Some((milliseconds(metric)?, &*metric.name)));
    let others = times.clone().filter(|(_, name)| !NOT_OWN_TIME.iter().any(|word| name.contains(word)));
    Cost {
        time: times.clone().find(|(_, name)| OWN_TIME.contains(name)).or_else(|| others.max()),
        rows: ROWS.into_iter().find_map(total),
        bytes: BYTES.into_iter().find_map(total),
        spill: greatest("spill"),
        peak_memory: greatest("peak"),
    }
}

fn milliseconds(metric: &PlanMetric) -> Option<i64> {
    let total = metric.value.as_ref()?.total;
    match metric.kind {
        MetricKind::Milliseconds => Some(total),
        MetricKind::Nanoseconds => Some(total / 1_000_000),
        _ => None,
    }
}
