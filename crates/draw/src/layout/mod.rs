//! Lays out a whole graph: each cluster from the innermost out, then positions from the outermost in.

mod frame;
mod nets;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

use self::frame::Frame;
use self::nets::{Nets, Stop};
use crate::geometry::{Piece, Point, Rect, point};
use crate::graph::{Flow, Graph, ROOT};
use crate::level::{self, End, Net, RAIL};
use crate::text;

/// Between a card's border and its text.
pub const MARGIN: Point = point(9, 6);
/// Between a cluster's border and its members.
const PADDING: i32 = 7;
/// Between two wires that leave one node.
const EXIT_GAP: i32 = 10;

#[derive(Clone, Copy, Default)]
pub struct Placed {
    pub outline: Rect,
    pub text: Rect,
}

/// The drawn form of the edges that share a source and a stroke.
pub struct Wire {
    /// One of those edges.
    pub edge: usize,
    pub pieces: Vec<Piece>,
}

pub struct Layout {
    pub size: Point,
    pub clusters: Vec<Placed>,
    pub nodes: Vec<Placed>,
    pub wires: Vec<Wire>,
}

/// Orders the vertices so that edges point forward, and removes the edges that a cycle keeps from it.
pub fn topological_order(successors: &mut [Vec<usize>]) -> Vec<usize> {
    let count = successors.len();
    let mut waiting_for = vec![0_usize; count];
    successors.iter().flatten().for_each(|&next| waiting_for[next] += 1);
    let mut order: Vec<_> = (0..count).filter(|&vertex| waiting_for[vertex] == 0).collect();
    let mut stuck = 0;
    for done in 0..count {
        if done == order.len() {
            while waiting_for[stuck] == 0 {
                stuck += 1;
            }
            waiting_for[stuck] = 0;
            order.push(stuck);
        }
        successors[order[done]].retain(|&next| {
            let forward = waiting_for[next] > 0;
            if forward {
                waiting_for[next] -= 1;
                if waiting_for[next] == 0 {
                    order.push(next);
                }
            }
            forward
        });
    }
    order
}

pub fn lay_out(graph: &Graph) -> Layout {
    let nets = nets::split(graph);
    let headings: Vec<_> = graph.clusters.iter().map(|cluster| text::measure(&cluster.card)).collect();
    let mut shapes = Shapes::new(graph, &headings, &nets);

    let mut members = vec![Vec::new(); graph.clusters.len()];
    for (index, cluster) in graph.clusters.iter().enumerate().skip(ROOT + 1) {
        members[cluster.parent].push(Stop::Cluster(index));
    }
    for (index, node) in graph.nodes.iter().enumerate() {
        members[node.parent].push(Stop::Node(index));
    }

    let depths = nets::depths(graph);
    let item_of: FxHashMap<_, _> = members
        .iter()
        .flat_map(|members| members.iter().enumerate().map(|(item, &stop)| (stop, item)))
        .collect();
    // Where a net leaves or enters a member. A net only ever does one of the two at a cluster.
    let mut ports = FxHashMap::default();
    for (net, &edge) in nets.first_edges.iter().enumerate() {
        ports.insert((Stop::Node(graph.edges[edge].from.0), net), shapes.exits[net]);
    }
    for cluster in (0..graph.clusters.len()).rev() {
        let sideways = graph.is_sideways(cluster);
        let end = |stop: Stop, net: usize, is_target: bool| match stop {
            Stop::Outside => End::Border,
            Stop::Node(_) if is_target => End::Node { item: item_of[&stop] },
            _ => End::Port { item: item_of[&stop], offset: ports[&(stop, net)] },
        };
        let local_nets: Vec<_> = (nets.parts[cluster].iter())
            .map(|part| Net {
                id: part.net,
                from: end(part.from, part.net, false),
                to: part.to.iter().map(|&stop| end(stop, part.net, true)).collect(),
                depth: depths[graph.edges[nets.first_edges[part.net]].from.0],
            })
            .collect();
        let sizes: Vec<_> = members[cluster].iter().map(|&member| shapes.room(member, sideways)).collect();
        let level = level::lay_out(&sizes, &local_nets, sideways);
        let frame = if cluster == ROOT {
            frame::outermost(level, sideways)
        } else if graph.is_sideways(graph.clusters[cluster].parent) {
            frame::turned(level, headings[cluster])
        } else {
            frame::upright(level, headings[cluster])
        };
        for port in frame.level.entries.iter().chain(&frame.level.exits) {
            ports.insert((Stop::Cluster(cluster), port.net), port.x);
        }
        shapes.frames[cluster] = frame;
    }
    shapes.assemble(graph, &members, &nets)
}

/// The sizes of all boxes, before they have a position.
struct Shapes {
    nodes: Vec<Point>,
    /// For each net, where along the far side of its node it leaves.
    exits: Vec<i32>,
    frames: Vec<Frame>,
}

impl Shapes {
    fn new(graph: &Graph, headings: &[Point], nets: &Nets) -> Self {
        let mut nodes = even_node_sizes(graph, headings);

        let mut next_exit = vec![RAIL; nodes.len()];
        let mut exits = Vec::new();
        for edge in nets.first_edges.iter().map(|&edge| &graph.edges[edge]) {
            let node = edge.from.0;
            let sideways = graph.is_sideways(graph.nodes[node].parent);
            exits.push(next_exit[node]);
            next_exit[node] += EXIT_GAP;
            let size = nodes[node].swapped_if(sideways);
            nodes[node] = point(size.x.max(next_exit[node]), size.y).swapped_if(sideways);
        }
        Self { nodes, exits, frames: graph.clusters.iter().map(|_| Frame::default()).collect() }
    }

    fn room(&self, member: Stop, sideways: bool) -> Point {
        match member {
            Stop::Node(node) => self.nodes[node].swapped_if(sideways),
            Stop::Cluster(cluster) => self.frames[cluster].level.size.swapped_if(sideways),
            Stop::Outside => Point::default(),
        }
    }

    fn assemble(self, graph: &Graph, members: &[Vec<Stop>], nets: &Nets) -> Layout {
        let new_wire = |&edge| Wire { edge, pieces: Vec::new() };
        let mut layout = Layout {
            size: self.frames[ROOT].level.size,
            clusters: vec![Placed::default(); graph.clusters.len()],
            nodes: vec![Placed::default(); graph.nodes.len()],
            wires: nets.first_edges.iter().map(new_wire).collect(),
        };
        for (cluster, Frame { level, heading }) in self.frames.into_iter().enumerate() {
            let origin = layout.clusters[cluster].outline.at;
            layout.clusters[cluster].outline.size = level.size;
            layout.clusters[cluster].text = Rect { at: origin + heading.at, ..heading };
            for (&member, position) in members[cluster].iter().zip(level.positions) {
                let at = origin + position;
                if let Stop::Cluster(inner) = member {
                    layout.clusters[inner].outline.at = at;
                } else if let Stop::Node(node) = member {
                    let size = self.nodes[node];
                    let text = Rect { at: at + MARGIN, size: size + point(-2 * MARGIN.x, -2 * MARGIN.y) };
                    layout.nodes[node] = Placed { outline: Rect { at, size }, text };
                }
            }
            for (net, piece) in level.pieces {
                layout.wires[net].pieces.push(piece.map(|at| origin + at));
            }
        }
        layout.wires.iter_mut().for_each(|wire| join_straights(&mut wire.pieces));
        layout
    }
}

/// Nodes that stand in one column look best at one width: all of them when the graph flows down, and
/// those of each outermost cluster when it flows right. That width leaves room for the headings too.
fn even_node_sizes(graph: &Graph, headings: &[Point]) -> Vec<Point> {
    let mut family = vec![ROOT; graph.clusters.len()];
    let mut widths = vec![2 * RAIL; graph.clusters.len()];
    for (index, cluster) in graph.clusters.iter().enumerate().skip(ROOT + 1) {
        let outermost = cluster.parent == ROOT && graph.flow == Flow::Right;
        family[index] = if outermost { index } else { family[cluster.parent] };
        let needed = headings[index].x + if outermost { 2 * MARGIN.x - 4 * PADDING } else { RAIL + PADDING };
        widths[family[index]] = widths[family[index]].max(needed);
    }
    let mut sizes: Vec<_> =
        graph.nodes.iter().map(|node| text::measure(&node.card) + MARGIN + MARGIN).collect();
    for (node, size) in graph.nodes.iter().zip(&sizes) {
        widths[family[node.parent]] = widths[family[node.parent]].max(size.x);
    }
    for (node, size) in graph.nodes.iter().zip(&mut sizes) {
        *size = point(widths[family[node.parent]], size.y.max(RAIL + EXIT_GAP));
    }
    sizes
}

/// A line through nested clusters arrives in many short pieces, and branches repeat their first.
fn join_straights(pieces: &mut Vec<Piece>) {
    pieces.retain(|piece| !matches!(piece, Piece::Straight(from, to) if from == to));
    pieces.sort_unstable();
    pieces.dedup_by(|next, kept| match (*next, kept) {
        (Piece::Straight(start, end), Piece::Straight(from, to)) => {
            let upright = [start.x, end.x, to.x] == [from.x; 3] && start.y <= to.y;
            let level = [start.y, end.y, to.y] == [from.y; 3] && start.x <= to.x;
            if upright || level {
                *to = end.max(*to);
            }
            upright || level
        }
        (next, kept) => next == *kept,
    });
}
