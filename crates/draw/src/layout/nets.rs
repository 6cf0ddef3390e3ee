//! Groups edges into nets, and finds the part of each net that lies in each cluster.

use rustc_hash::{FxHashMap, FxHashSet};

use super::topological_order;
use crate::graph::{Graph, ROOT};

/// A direct member of a cluster, or whatever lies outside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stop {
    Outside,
    Node(usize),
    Cluster(usize),
}

/// The part of a net that one cluster lays out.
pub struct Part {
    pub net: usize,
    pub from: Stop,
    pub to: Vec<Stop>,
}

pub struct Nets {
    /// For each net, its first edge. The others have the same source and stroke.
    pub first_edges: Vec<usize>,
    /// For each cluster.
    pub parts: Vec<Vec<Part>>,
}

pub fn split(graph: &Graph) -> Nets {
    let mut nesting = vec![0; graph.clusters.len()];
    for (index, cluster) in graph.clusters.iter().enumerate().skip(ROOT + 1) {
        nesting[index] = nesting[cluster.parent] + 1;
    }
    let mut nets =
        Nets { first_edges: Vec::new(), parts: graph.clusters.iter().map(|_| Vec::new()).collect() };
    let mut net_of = FxHashMap::default();
    let mut part_of = FxHashMap::default();
    let mut seen = FxHashSet::default();
    for (index, edge) in graph.edges.iter().enumerate() {
        let net = *net_of.entry((edge.from, edge.stroke)).or_insert_with(|| {
            nets.first_edges.push(index);
            nets.first_edges.len() - 1
        });
        let mut add = |cluster: usize, from, to| {
            let parts = &mut nets.parts[cluster];
            let part = *part_of.entry((net, cluster)).or_insert_with(|| {
                parts.push(Part { net, from, to: Vec::new() });
                parts.len() - 1
            });
            if seen.insert((net, cluster, to)) {
                parts[part].to.push(to);
            }
        };
        // Climb from both ends to the cluster that holds them both.
        let (mut from, mut around_from) = (Stop::Node(edge.from.0), graph.nodes[edge.from.0].parent);
        let (mut to, mut around_to) = (Stop::Node(edge.to.0), graph.nodes[edge.to.0].parent);
        while around_from != around_to {
            if nesting[around_from] >= nesting[around_to] {
                add(around_from, from, Stop::Outside);
                (from, around_from) = (Stop::Cluster(around_from), graph.clusters[around_from].parent);
            } else {
                add(around_to, Stop::Outside, to);
                (to, around_to) = (Stop::Cluster(around_to), graph.clusters[around_to].parent);
            }
        }
        add(around_from, from, to);
    }
    nets
}

/// For each node, the length of the longest path that leads to it.
pub fn depths(graph: &Graph) -> Vec<usize> {
    let mut successors = vec![Vec::new(); graph.nodes.len()];
    for edge in &graph.edges {
        successors[edge.from.0].push(edge.to.0);
    }
    let mut depths = vec![0; graph.nodes.len()];
    for node in topological_order(&mut successors) {
        for &next in &successors[node] {
            depths[next] = depths[next].max(depths[node] + 1);
        }
    }
    depths
}
