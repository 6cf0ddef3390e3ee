//! Puts members in layers, and cuts nets into links between neighbouring layers.

use super::{End, Layered, Link, Net, Vertex};
use crate::geometry::Point;
use crate::layout::topological_order;

pub fn assign(sizes: &[Point], nets: &[Net]) -> Layered {
    let mut layer_of = member_layers(sizes.len(), nets);
    let mut is_loose = vec![true; sizes.len()];
    for end in nets.iter().flat_map(|net| net.to.iter().chain([&net.from])) {
        if let Some(item) = end.item() {
            is_loose[item] = false;
        }
    }
    spread_loose(&mut layer_of, &is_loose);
    let last = layer_of.iter().max().map_or(1, |deepest| deepest + 1);
    let members =
        sizes.iter().zip(&layer_of).map(|(&size, &layer)| Vertex { layer, size, ..Vertex::default() });
    let mut layered = Layered {
        vertices: members.collect(),
        layers: vec![Vec::new(); last + 1],
        channels: vec![Vec::new(); last],
        detours: Vec::new(),
    };

    let layers_passed = |net: &Net| {
        let first = net.from.item().map_or(0, |item| layer_of[item]);
        let ends = net.to.iter().map(|end| end.item().map_or(last, |item| layer_of[item]));
        ends.max().unwrap_or(0).saturating_sub(first + 1)
    };
    let mut shortest_first: Vec<_> = nets.iter().map(|net| (layers_passed(net), net)).collect();
    shortest_first.sort_by_key(|&(passed, _)| passed);
    let mut allowance = 1000 + 4 * (sizes.len() + nets.len());
    for (passed, net) in shortest_first {
        let trunk = if passed <= allowance { passed } else { 0 };
        allowance -= trunk;
        add_net(&mut layered, net, trunk);
    }

    let mut order: Vec<_> = (0..layered.vertices.len()).collect();
    order.sort_by_key(|&index| is_loose.get(index) == Some(&true));
    for index in order {
        let vertex = &mut layered.vertices[index];
        vertex.rank = layered.layers[vertex.layer].len();
        layered.layers[vertex.layer].push(index);
    }
    layered
}

/// Members with no edge make a grid beside the others, and not one long row ahead of them.
fn spread_loose(layers: &mut [usize], is_loose: &[bool]) {
    let loose = is_loose.iter().filter(|&&is_loose| is_loose).count();
    let depth = layers.iter().copied().fold(loose.isqrt().max(4), usize::max);
    for (nth, (layer, _)) in layers.iter_mut().zip(is_loose).filter(|(_, is_loose)| **is_loose).enumerate() {
        *layer = 1 + nth % depth;
    }
}

/// Layers count from 1. A member sits just above the first member that it feeds.
fn member_layers(count: usize, nets: &[Net]) -> Vec<usize> {
    let mut successors = vec![Vec::new(); count];
    for net in nets {
        if let Some(from) = net.from.item() {
            successors[from].extend(net.to.iter().filter_map(|end| end.item()));
        }
    }
    let order = topological_order(&mut successors);
    let mut layers = vec![1; count];
    for &item in &order {
        for &next in &successors[item] {
            layers[next] = layers[next].max(layers[item] + 1);
        }
    }
    for &item in order.iter().rev() {
        if let Some(nearest) = successors[item].iter().map(|&next| layers[next]).min() {
            layers[item] = nearest - 1;
        }
    }
    layers
}

/// Gives the net a place in each of the `trunk` layers below its source, and branches off from there.
fn add_net(layered: &mut Layered, net: &Net, trunk: usize) {
    let Layered { vertices, channels, detours, .. } = layered;
    let add_vertex = |vertices: &mut Vec<Vertex>, layer| {
        vertices.push(Vertex { layer, depth: net.depth, net: Some(net.id), ..Vertex::default() });
        vertices.len() - 1
    };
    let source = net.from.item().unwrap_or_else(|| add_vertex(vertices, 0));
    vertices[source].depth = vertices[source].depth.max(net.depth);
    let first = vertices[source].layer;

    let leaving =
        |from, from_offset| Link { net: net.id, from, from_offset, to: 0, to_offset: 0, arrow: false };
    let mut stops = vec![leaving(source, net.from.offset())];
    for step in 0..trunk {
        let to = add_vertex(vertices, first + step + 1);
        channels[first + step].push(Link { to, ..stops[step] });
        stops.push(leaving(to, 0));
    }
    for &end in &net.to {
        let to = end.item().unwrap_or_else(|| add_vertex(vertices, channels.len()));
        let arriving =
            |stop: Link| Link { to, to_offset: end.offset(), arrow: matches!(end, End::Node { .. }), ..stop };
        let above = vertices[to].layer - 1;
        match above.checked_sub(first).and_then(|step| stops.get(step)) {
            Some(&stop) => channels[above].push(arriving(stop)),
            None => detours.push(arriving(stops[0])),
        }
    }
}
