//! A DAG as a graph to draw.

use draw::{Card, ClusterId, Flow, Graph, Line, NodeId, Stroke, Tone};
use model::format::{counted, shorten};
use model::{Application, Rdd, StageKey, StageStatus};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::picture::{Inside, Picture};
use crate::stages::{Dag, Part};
use crate::view::{Request, View};
use crate::words::{self, brief};

/// How many of a group's members one click unfolds.
const UNFOLDED_AT_ONCE: usize = 200;

/// Where a drawing's links lead. A drawing for a file has none.
pub trait Links {
    fn stage(&self, key: StageKey) -> String;
    /// The same page, under another view, with the card of this id in sight.
    fn view(&self, view: &View, card: &str) -> String;
}

fn card_id(stage: u32) -> String {
    format!("stage-{stage}")
}

impl Dag<'_> {
    /// The id of the card that matters most: the subject, the first failure, or the last stage.
    pub fn focus(&self) -> String {
        let failed = self.stages.iter().find(|vertex| vertex.stage.status == StageStatus::Failed);
        let vertex = self.subject.map(|at| &self.stages[at]).or(failed).or(self.stages.last());
        vertex.map(|vertex| card_id(vertex.stage.key.id)).unwrap_or_default()
    }

    pub fn graph(&self, view: &View, links: Option<&dyn Links>) -> Graph {
        let picture = Picture::new(self, view);
        let graph = Graph::new(brief(&self.title), Flow::Right);
        let mut drawer = Drawer { dag: self, view, links, graph, drawn: FxHashSet::default() };

        // For each box: its one node, or a node for each box of its RDDs.
        let mut nodes = Vec::new();
        for members in &picture.stages.boxes {
            nodes.push(match (&members[..], &picture.insides[members[0]]) {
                (&[at], Some(inside)) => drawer.open_stage(at, inside),
                (&[at], None) => vec![drawer.graph.add_node(None, drawer.stage_card(at, false))],
                _ => vec![drawer.graph.add_node(None, drawer.group_card(members))],
            });
        }
        for (at, vertex) in self.stages.iter().enumerate() {
            let to_box = picture.stages.box_of[at];
            for (nth, &parent) in vertex.parents.iter().enumerate() {
                let from_box = picture.stages.box_of[parent];
                // An edge from one skipped stage back into the group behind it would only make a loop.
                let is_group = picture.stages.boxes[to_box].len() > 1;
                if is_group && (from_box == to_box || vertex.is_skipped() && self.stages[parent].is_skipped())
                {
                    continue;
                }
                let last = picture.insides[parent]
                    .as_ref()
                    .map_or(0, |inside| inside.rdds.box_of[inside.lineage.last]);
                let mut into: Vec<_> = (picture.insides[at].iter())
                    .flat_map(|inside| inside.lineage.readers[nth].iter().map(|&rdd| inside.rdds.box_of[rdd]))
                    .collect();
                if into.is_empty() {
                    into.push(0);
                }
                let stroke = match (vertex.is_skipped(), vertex.waited_for == Some(parent)) {
                    (true, _) => Stroke::Dashed,
                    (false, true) => Stroke::Marked,
                    (false, false) => Stroke::Bold,
                };
                for reader in into {
                    drawer.edge(nodes[from_box][last], nodes[to_box][reader], stroke);
                }
            }
        }
        drawer.graph
    }
}

struct Drawer<'a> {
    dag: &'a Dag<'a>,
    view: &'a View,
    links: Option<&'a dyn Links>,
    graph: Graph,
    drawn: FxHashSet<(NodeId, NodeId, Stroke)>,
}

impl Drawer<'_> {
    fn edge(&mut self, from: NodeId, to: NodeId, stroke: Stroke) {
        if from != to && self.drawn.insert((from, to, stroke)) {
            self.graph.add_edge(from, to, stroke);
        }
    }

    /// Adds a link that changes the view, where there are links.
    fn with_control(&self, line: Line, text: &str, request: Request, stage: u32) -> Line {
        match self.links {
            Some(links) => line.aside(text, Some(links.view(&self.view.and(request), &card_id(stage)))),
            None => line,
        }
    }

    fn stage_card(&self, at: usize, is_open: bool) -> Card {
        let (app, vertex) = (self.dag.app, &self.dag.stages[at]);
        let (stage, id) = (vertex.stage, vertex.stage.key.id);
        let link = |key| self.links.map(|links| links.stage(key));
        let title = Line::title(words::stage_name(stage))
            .link(link(stage.key).filter(|_| self.dag.subject != Some(at)));
        let title = match is_open {
            true => self.with_control(title, "Fold", Request::Close(id), id),
            false if stage.rdds.is_empty() => title,
            false => self.with_control(title, "Unfold", Request::Open(id), id),
        };
        let done_by = if let Part::Skipped(Some(key)) = vertex.part { link(key) } else { None };
        let name = brief(app.text(stage.name));
        let mut lines = vec![
            title,
            Line::note(words::call_site(app.text(stage.name))),
            Line::text(words::outcome(vertex)).link(done_by),
        ];
        lines.extend(words::shuffle_sizes(vertex).map(Line::note));
        let tone = match stage.status {
            _ if vertex.is_skipped() => Tone::Faint,
            StageStatus::Failed => Tone::Bad,
            StageStatus::Active => Tone::Busy,
            StageStatus::Pending | StageStatus::Skipped => Tone::Faint,
            StageStatus::Complete => Tone::Plain,
        };
        let mut tooltip = format!("{name}\n{}", counted(stage.rdds.len(), "RDD"));
        if vertex.critical {
            tooltip.push_str("\nOn the critical path");
        }
        Card { lines, tone, marked: vertex.critical, tooltip, id: card_id(id) }
    }

    fn group_card(&self, members: &[usize]) -> Card {
        let id = |at: usize| self.dag.stages[at].stage.key.id;
        let next = &members[members.len().saturating_sub(UNFOLDED_AT_ONCE)..];
        let (first, last) = (id(next[0]), id(next[next.len() - 1]));
        let (title, ids) = words::stage_group(self.dag, members);
        let title = self.with_control(Line::title(title), "Unfold", Request::Stages(first..=last), last);
        Card { tone: Tone::Faint, ..Card::new(vec![title, Line::note(format!("Stages {ids}"))]) }
    }

    fn open_stage(&mut self, at: usize, Inside { lineage, rdds }: &Inside) -> Vec<NodeId> {
        let app = self.dag.app;
        let stage = self.graph.add_cluster(None, self.stage_card(at, true));
        let mut clusters: FxHashMap<_, ClusterId> = FxHashMap::default();
        let mut nodes = Vec::new();
        let mut last_call_site = self.dag.stages[at].stage.name;
        for members in &rdds.boxes {
            let mut parent = stage;
            let card = if let [alone] = members[..] {
                let rdd = lineage.rdds[alone];
                for scope in words::scopes(app, rdd) {
                    let card = || Card::new(vec![Line::note(words::scope_name(app, scope))]);
                    let key = (parent, app.scope(scope).id);
                    parent =
                        *clusters.entry(key).or_insert_with(|| self.graph.add_cluster(Some(parent), card()));
                }
                // All the RDDs of a SQL stage have one call site, which is said once.
                rdd_card(app, rdd, std::mem::replace(&mut last_call_site, rdd.call_site) != rdd.call_site)
            } else {
                let members: Vec<_> = members.iter().map(|&member| lineage.rdds[member]).collect();
                self.rdd_group_card(&members, self.dag.stages[at].stage.key.id)
            };
            nodes.push(self.graph.add_node(Some(parent), card));
        }
        for (rdd, parents) in lineage.narrow.iter().enumerate() {
            for &parent in parents {
                self.edge(nodes[rdds.box_of[parent]], nodes[rdds.box_of[rdd]], Stroke::Plain);
            }
        }
        nodes
    }

    fn rdd_group_card(&self, members: &[&Rdd], stage: u32) -> Card {
        let next = &members[members.len().saturating_sub(UNFOLDED_AT_ONCE)..];
        let request = Request::Rdds(next[0].id..=next[next.len() - 1].id);
        let mut lines = vec![self.with_control(
            Line::title(counted(members.len(), "more RDD")),
            "Unfold",
            request,
            stage,
        )];
        let operations = words::operations(self.dag.app, members.iter().copied());
        lines.extend(operations.iter().map(|operation| Line::note(words::times(operation))));
        Card { tone: Tone::Faint, ..Card::new(lines) }
    }
}

fn rdd_card(app: &Application, rdd: &Rdd, with_call_site: bool) -> Card {
    let (name, call_site) = (app.text(rdd.name), brief(app.text(rdd.call_site)));
    // Most RDDs after a shuffle are unordered, which does not earn a line of its own.
    let mut marks = words::rdd_marks(rdd);
    let unordered = marks.pop_if(|mark| *mark == words::UNORDERED).unwrap_or_default();
    let mut lines =
        vec![Line::text(brief(name)).aside(format!("{unordered} [{}]", rdd.id).trim_start(), None)];
    if with_call_site && !call_site.is_empty() {
        lines.push(Line::note(words::call_site(app.text(rdd.call_site))));
    }
    if !marks.is_empty() {
        lines.push(Line::note(marks.join(" · ")));
    }
    let tooltip =
        format!("{} [{}]\n{call_site}\n{}", shorten(name, 200), rdd.id, counted(rdd.partitions, "partition"));
    Card { tone: if rdd.cached { Tone::Good } else { Tone::Plain }, tooltip, ..Card::new(lines) }
}
