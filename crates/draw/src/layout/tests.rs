use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::graph::Edge;
use crate::{Card, Line, NodeId, Stroke};

fn card(text: &str) -> Card {
    Card::new(text.split('\n').map(Line::text).collect())
}

fn any_graph() -> impl Strategy<Value = Graph> {
    let text = "[a-zW ]{0,50}(\n[a-z]{1,9}){0,2}";
    let members = |most| prop::collection::vec((0..100_usize, text), 1..most);
    let edges = prop::collection::vec((0..100_usize, 0..100_usize, any::<bool>()), 0..40);
    (any::<[bool; 2]>(), members(8), members(20), edges).prop_map(
        |([right, cycles], clusters, nodes, edges)| {
            let mut graph = Graph::new("", if right { Flow::Right } else { Flow::Down });
            let mut parents = vec![None];
            for (parent, text) in clusters {
                parents.push(Some(graph.add_cluster(parents[parent % parents.len()], card(&text))));
            }
            for (parent, text) in &nodes {
                graph.add_node(parents[parent % parents.len()], card(text));
            }
            for (from, to, bold) in edges {
                let (from, to) = (NodeId(from % nodes.len()), NodeId(to % nodes.len()));
                if cycles || from < to {
                    graph.add_edge(from, to, if bold { Stroke::Bold } else { Stroke::Plain });
                }
            }
            graph
        },
    )
}

fn far_corner(rect: Rect) -> Point {
    rect.at + rect.size
}

fn overlap(a: Rect, b: Rect) -> bool {
    let (a_far, b_far) = (far_corner(a), far_corner(b));
    a.at.x < b_far.x && b.at.x < a_far.x && a.at.y < b_far.y && b.at.y < a_far.y
}

fn holds(outer: Rect, inner: Rect) -> bool {
    let (outer_far, inner_far) = (far_corner(outer), far_corner(inner));
    outer.at.x <= inner.at.x
        && outer.at.y <= inner.at.y
        && inner_far.x <= outer_far.x
        && inner_far.y <= outer_far.y
}

/// Boxes that together cover the piece: itself if it is straight, or many short stretches of a curve.
fn cover(piece: Piece) -> Vec<Rect> {
    let between = |a: Point, b: Point| Rect {
        at: point(a.x.min(b.x), a.y.min(b.y)),
        size: point((a.x - b.x).abs(), (a.y - b.y).abs()),
    };
    match piece {
        Piece::Straight(from, to) | Piece::Arrow(from, to) => vec![between(from, to)],
        Piece::Curve([a, b, c, d]) => {
            let at = |step: i32| {
                let (t, u) = (step, 8 - step);
                let mix = |a, b, c, d| {
                    (u * u * u * a + 3 * u * u * t * b + 3 * u * t * t * c + t * t * t * d) / 512
                };
                point(mix(a.x, b.x, c.x, d.x), mix(a.y, b.y, c.y, d.y))
            };
            (0..8).map(|step| between(at(step), at(step + 1))).collect()
        }
    }
}

fn ancestors(graph: &Graph, node: NodeId) -> impl Iterator<Item = usize> {
    let outward = |&cluster: &usize| (cluster != ROOT).then(|| graph.clusters[cluster].parent);
    std::iter::successors(Some(graph.nodes[node.0].parent), outward)
}

fn edges_of<'a>(graph: &'a Graph, wire: &Wire) -> impl Iterator<Item = &'a Edge> {
    let first = &graph.edges[wire.edge];
    graph.edges.iter().filter(|edge| (edge.from, edge.stroke) == (first.from, first.stroke))
}

fn check_boxes(graph: &Graph, layout: &Layout) {
    let clusters = graph.clusters.iter().zip(&layout.clusters).skip(1);
    let mut boxes: Vec<_> = (clusters.clone().chain(graph.nodes.iter().zip(&layout.nodes)))
        .map(|(member, placed)| (member.parent, placed.outline))
        .collect();
    boxes.extend((1..).zip(clusters).map(|(index, (_, placed))| (index, placed.text)));
    for (index, &(parent, rect)) in boxes.iter().enumerate() {
        assert!(holds(layout.clusters[parent].outline, rect), "{rect:?} sticks out of cluster {parent}");
        for &(_, other) in boxes[..index].iter().filter(|(other_parent, _)| *other_parent == parent) {
            assert!(!overlap(rect, other), "{rect:?} overlaps {other:?}");
        }
    }
}

fn check_edges_are_clear(graph: &Graph, layout: &Layout) {
    for wire in &layout.wires {
        let ends = edges_of(graph, wire).flat_map(|edge| [edge.from, edge.to]);
        let entered: Vec<_> = ends.flat_map(|node| ancestors(graph, node)).collect();
        let mut obstacles: Vec<_> = layout.nodes.iter().map(|node| node.outline).collect();

        for (index, cluster) in layout.clusters.iter().enumerate() {
            obstacles.push(if entered.contains(&index) { cluster.text } else { cluster.outline });
        }
        obstacles.retain(|obstacle| obstacle.size.x > 0);
        for stretch in wire.pieces.iter().flat_map(|&piece| cover(piece)) {
            assert!(holds(layout.clusters[ROOT].outline, stretch), "{stretch:?} leaves the drawing");
            let hit = obstacles.iter().find(|&&obstacle| overlap(stretch, obstacle));
            assert_eq!(hit, None, "an edge runs through it at {stretch:?}");
        }
    }
}

/// From its source, each wire leads without a gap to an arrow on each of its targets.
fn check_edges_arrive(graph: &Graph, layout: &Layout) {
    for wire in &layout.wires {
        let mut reached = vec![layout.nodes[graph.edges[wire.edge].from.0].outline];
        let mut left = wire.pieces.clone();
        let spot = |at| Rect { at, size: Point::default() };
        let touch_points = |piece: Piece| match piece {
            Piece::Straight(from, to) => ([from, to], cover(piece)),
            Piece::Curve([from, .., to]) => ([from, to], vec![spot(from), spot(to)]),
            Piece::Arrow(base, _) => ([base, base], Vec::new()),
        };
        while let Some(next) = left.iter().position(|&piece| {
            let (ends, body) = touch_points(piece);
            let meets = |&old: &Rect| {
                ends.iter().any(|&end| holds(old, spot(end))) || body.iter().any(|&part| holds(part, old))
            };
            reached.iter().any(meets)
        }) {
            reached.extend(touch_points(left.swap_remove(next)).1);
        }
        assert_eq!(left, [], "these pieces hang loose");
        for edge in edges_of(graph, wire) {
            let target = layout.nodes[edge.to.0].outline;
            let arrives = |piece: &Piece| matches!(piece, &Piece::Arrow(_, tip) if holds(target, spot(tip)));
            assert!(wire.pieces.iter().any(arrives), "{edge:?} has no arrow");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_overlaps_and_every_edge_arrives(graph in any_graph()) {
        let layout = lay_out(&graph);
        check_boxes(&graph, &layout);
        check_edges_are_clear(&graph, &layout);
        check_edges_arrive(&graph, &layout);
    }
}

/// A chain in which every node also feeds the last: a place in each layer for each edge is quadratic.
fn comb(length: usize) -> Graph {
    let mut graph = Graph::new("", Flow::Down);
    let nodes: Vec<_> = (0..length).map(|_| graph.add_node(None, card("n"))).collect();
    for pair in nodes.windows(2) {
        graph.add_edge(pair[0], pair[1], Stroke::Plain);
        graph.add_edge(pair[0], nodes[length - 1], Stroke::Plain);
    }
    graph
}

#[test]
fn edges_that_go_round_the_side_stay_clear() {
    let graph = comb(90);
    let layout = lay_out(&graph);
    check_edges_are_clear(&graph, &layout);
    check_edges_arrive(&graph, &layout);
}

#[test]
fn many_long_edges_take_linear_room() {
    let pieces: usize = lay_out(&comb(10_000)).wires.iter().map(|wire| wire.pieces.len()).sum();
    assert!(pieces < 200_000, "{pieces}");
}

#[test]
fn a_deep_chain_in_deep_clusters_is_one_straight_line() {
    let mut graph = Graph::new("", Flow::Down);
    let (mut cluster, mut previous) = (None, graph.add_node(None, card("first")));
    for _ in 0..5000 {
        cluster = Some(graph.add_cluster(cluster, card("cluster")));
        let node = graph.add_node(cluster, card("node"));
        graph.add_edge(previous, node, Stroke::Plain);
        previous = node;
    }
    assert!(
        lay_out(&graph)
            .wires
            .iter()
            .all(|wire| matches!(wire.pieces[..], [Piece::Straight(..), Piece::Arrow(..)]))
    );
    assert_eq!(graph.dot().matches("subgraph").count(), 5000);
}

#[test]
fn markup_stays_text() {
    let hostile = "\"</text><b>&quot;\\\u{1}";
    let mut graph = Graph::new(hostile, Flow::Down);
    let line = Line::text(hostile).link(hostile.to_owned()).aside("<b>", None);
    let node =
        graph.add_node(None, Card { tooltip: hostile.into(), id: hostile.into(), ..Card::new(vec![line]) });
    graph.add_edge(node, node, Stroke::Plain);
    let svg = graph.svg_file();
    assert!(!svg.contains("<b>") && !svg.contains('\u{1}') && !svg.contains("light-dark"), "{svg}");
    assert!(graph.dot().contains(r#"[label="\"</text><b>&amp;quot;\\   <b>\l""#), "{}", graph.dot());
}
