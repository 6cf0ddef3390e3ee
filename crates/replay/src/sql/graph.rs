//! From the plan in the log to the graph that Spark shows, with the same node ids.

use events::OperatorMetric;
use model::{MetricKind, Operator, Plan, PlanMetric};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn kind(metric: &OperatorMetric<'_>) -> MetricKind {
    match &*metric.metric_type {
        "sum" => MetricKind::Sum,
        "size" => MetricKind::Size,
        "timing" => MetricKind::Milliseconds,
        "nsTiming" => MetricKind::Nanoseconds,
        "average" => MetricKind::Average,
        other => MetricKind::Other(other.to_owned()),
    }
}

/// An operator of the log that is still to be visited.
struct Visit {
    at: usize,
    parent: Option<u32>,
    cluster: Option<u32>,
}

pub fn build(logged: &events::Plan<'_>) -> Plan {
    let shapes = shapes(logged);
    let mut plan = Plan::default();
    // The node of each exchange or subquery, by its shape: a second use points at the first.
    let mut reusable: FxHashMap<usize, u32> = FxHashMap::default();
    let mut edges = FxHashSet::default();
    let mut pending: Vec<_> =
        (0..logged.operators.len().min(1)).map(|at| Visit { at, parent: None, cluster: None }).collect();
    while let Some(Visit { at, parent, cluster }) = pending.pop() {
        let operator = &logged.operators[at];
        let name = &*operator.name;
        let child = operator.children.first().copied();
        let mut pass_to_child = |cluster| pending.extend(child.map(|at| Visit { at, parent, cluster }));
        let reused = match name {
            "BroadcastQueryStage" | "ShuffleQueryStage" | "ReusedExchange" => child,
            "Subquery" => Some(at),
            _ => None,
        };
        if let Some(&node) = reused.and_then(|at| reusable.get(&shapes[at])) {
            let edge = parent.map(|parent| (node, parent));
            plan.edges.extend(edge.filter(|&edge| edges.insert(edge) || name != "Subquery"));
            continue;
        }
        match name {
            "InputAdapter"
            | "BroadcastQueryStage"
            | "ShuffleQueryStage"
            | "TableCacheQueryStage"
            | "ResultQueryStage" => pass_to_child(None),
            "ReusedSubquery" => pass_to_child(cluster),
            _ if name.starts_with("WholeStageCodegen") => {
                pass_to_child(Some(plan.operators.len() as u32));
                plan.operators.push(Operator { is_cluster: true, ..node(operator) });
            }
            _ => {
                let id = plan.operators.len() as u32;
                let cluster = cluster.filter(|_| name != "Subquery");
                plan.operators.push(Operator { cluster, ..node(operator) });
                if name == "Subquery" || name.contains("Exchange") {
                    reusable.insert(shapes[at], id);
                }
                if let Some(parent) = parent {
                    edges.insert((id, parent));
                    plan.edges.push((id, parent));
                }
                pending.extend(operator.children.iter().rev().map(|&at| Visit {
                    at,
                    parent: Some(id),
                    cluster,
                }));
            }
        }
    }
    plan
}

fn node(operator: &events::Operator<'_>) -> Operator {
    let metrics = operator.metrics.iter().map(|metric| PlanMetric {
        name: metric.name.trim().to_owned(),
        accumulator_id: metric.accumulator_id,
        kind: kind(metric),
        value: None,
    });
    Operator {
        name: operator.name.trim().to_owned(),
        description: (*operator.description).to_owned(),
        metrics: metrics.collect(),
        ..Operator::default()
    }
}

/// A number for each operator, the same for two that agree in name, description and children.
fn shapes(plan: &events::Plan<'_>) -> Vec<usize> {
    let mut known = FxHashMap::default();
    let mut shapes = vec![0; plan.operators.len()];
    for (at, operator) in plan.operators.iter().enumerate().rev() {
        let children: Vec<_> = operator.children.iter().map(|&child| shapes[child]).collect();
        shapes[at] = *known.entry((&*operator.name, &*operator.description, children)).or_insert(at);
    }
    shapes
}
