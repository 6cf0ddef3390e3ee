//! A plan as a graph: rows flow down, and the operators that took longest are the warmest.

use std::ops::Range;
use std::sync::LazyLock;

use draw::{Card, ClusterId, Flow, Graph, Line, NodeId, Stroke, Tone};
use model::Operator;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cost::Costed;
use crate::ui::format::{bytes, count, counted, duration, shorten};

/// A page draws a plan with more operators than this in parts.
pub const PART_SIZE: usize = 400;

/// The least share of the longest time that earns each colour.
pub const HEAT: [(f64, Tone); 3] = [(0.5, Tone::Hot), (0.2, Tone::Warm), (0.05, Tone::Mild)];

/// Where a drawing's links lead. A file that is downloaded has none.
pub struct Targets<'a> {
    pub stage: &'a dyn Fn(u32) -> Option<String>,
    /// An operator's metrics.
    pub operator: &'a dyn Fn(usize) -> Option<String>,
    /// The part of the plan that holds an operator.
    pub part: &'a dyn Fn(usize) -> Option<String>,
}

pub fn card_id(operator: usize) -> String {
    format!("operator-{operator}")
}

/// Draws the operators in `shown`. Ids run depth first from the root, so those are mostly neighbours.
pub fn graph(costed: &Costed, shown: Range<usize>, selected: Option<usize>, targets: &Targets) -> Graph {
    let operators = &costed.plan.operators;
    let mut graph = Graph::new("Plan", Flow::Down);
    let card = |id| {
        let card = operator_card(costed, id, targets);
        Card { tone: if selected == Some(id) { Tone::Busy } else { card.tone }, ..card }
    };
    let mut clusters = FxHashMap::<u32, ClusterId>::default();
    let mut nodes = FxHashMap::<usize, NodeId>::default();
    for id in shown.clone().filter(|&id| !operators[id].is_cluster) {
        let cluster = operators[id].cluster.map(|cluster| {
            *clusters.entry(cluster).or_insert_with(|| graph.add_cluster(None, card(cluster as usize)))
        });
        nodes.insert(id, graph.add_node(cluster, card(id)));
    }
    let mut fold = |hidden: usize, place: &str, nearest: usize| {
        let lines = vec![
            Line::text(format!("{} {place}", counted(hidden, "more operator"))),
            Line::note("Show the next ones").link((targets.part)(nearest)),
        ];
        graph.add_node(None, Card { tone: Tone::Faint, ..Card::new(lines) })
    };
    let later = (shown.start > 0).then(|| fold(shown.start, "nearer the result", shown.start - 1));
    let hidden = operators.len() - shown.end;
    let earlier = (hidden > 0).then(|| fold(hidden, "nearer the sources", shown.end));

    let node = |id: usize| nodes.get(&id).copied().or(if id < shown.start { later } else { earlier });
    let mut drawn = FxHashSet::default();
    for (child, parent) in costed.plan.edges.iter().map(|&(child, parent)| (child as usize, parent as usize))
    {
        let ends =
            node(child).zip(node(parent)).filter(|_| shown.contains(&child) || shown.contains(&parent));
        if let Some((from, to)) = ends.filter(|&ends| drawn.insert(ends)) {
            let stroke = if ends_a_stage(&operators[child]) { Stroke::Bold } else { Stroke::Plain };
            graph.add_edge(from, to, stroke);
        }
    }
    graph
}

fn ends_a_stage(operator: &Operator) -> bool {
    operator.name.ends_with("Exchange") || operator.name.ends_with("ShuffleMapStage")
}

fn operator_card(costed: &Costed, id: usize, targets: &Targets) -> Card {
    let (operator, cost) = (&costed.plan.operators[id], costed.costs[id]);
    let mut lines = vec![Line::title(shorten(&operator.name, 60)).link((targets.operator)(id))];
    let arguments = arguments(operator);
    if !arguments.is_empty() {
        lines.push(Line::note(shorten(&arguments, 60)));
    }
    match (cost.rows.map(|rows| counted(rows, "row")), cost.bytes.map(bytes)) {
        (Some(rows), Some(size)) => lines.push(Line::text(format!("{rows} · {size}"))),
        (rows, size) => lines.extend(rows.or(size).map(Line::text)),
    }
    if let Some((time, name)) = cost.time.filter(|&(time, _)| time > 0) {
        lines.push(Line::text(format!("{} {}", duration(time), shorten(name, 40))));
    }
    if cost.spill > 0 {
        lines.push(Line::text(format!("{} spilled", bytes(cost.spill))));
    }
    // The heading of its cluster names the stage already.
    if let (None, [first, rest @ ..]) = (operator.cluster, &operator.stage_ids[..]) {
        let line = Line::note(format!("Stage {first}")).link((targets.stage)(*first));
        lines.push(match rest {
            [] => line,
            [second] => line.aside(format!("Stage {second}"), (targets.stage)(*second)),
            more => line.aside(format!("and {} more", count(more.len())), (targets.operator)(id)),
        });
    }
    let tone =
        HEAT.into_iter().find(|&(least, _)| costed.heat(id) >= least).map_or(Tone::Plain, |(_, tone)| tone);
    Card { tone, tooltip: shorten(&arguments, 200).into_owned(), id: card_id(id), ..Card::new(lines) }
}

/// The start of an operator's description, less its own name and the numbers that Spark gives to things.
pub fn arguments(operator: &Operator) -> String {
    static NUMBERING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r",? ?\[(plan_)?id=#?[0-9]+\]|#[0-9]+L?").expect("a valid pattern"));
    let text = operator.description.trim();
    let text = text.strip_prefix(&*operator.name).unwrap_or(text).trim_start();
    let text = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(text);
    NUMBERING.replace_all(&shorten(text, 400), "").into_owned()
}
