//! Orders each layer so that few links cross.

use super::{Layered, Link, RAIL, Vertex};

const ROUNDS: usize = 4;

/// One sweep up from the sinks leaves a tree with no crossing. Other graphs get a few more sweeps.
pub fn untangle(layered: &mut Layered) {
    if layered.layers.iter().all(|layer| layer.len() < 2) {
        return;
    }
    sweep(layered, Sweep::Up);
    let mut least = tangle(layered);
    let mut best = None;
    for direction in [Sweep::Down, Sweep::Up].into_iter().cycle().take(2 * ROUNDS) {
        if least == 0 {
            break;
        }
        best.get_or_insert_with(|| layered.layers.clone());
        sweep(layered, direction);
        let now = tangle(layered);
        if now < least {
            (least, best) = (now, None);
        }
    }
    if let Some(layers) = best {
        layered.layers = layers;
        for layer in &layered.layers {
            renumber(&mut layered.vertices, layer);
        }
    }
}

#[derive(Clone, Copy)]
enum Sweep {
    Up,
    Down,
}

/// Sorts each layer by the mean place of what its vertices are linked to in the layer just sorted.
fn sweep(layered: &mut Layered, direction: Sweep) {
    let Layered { vertices, layers, channels, .. } = layered;
    let mut pulls = vec![(0.0, 0.0); vertices.len()];
    for step in 0..channels.len() {
        let (channel, layer) = match direction {
            Sweep::Down => (step, step + 1),
            Sweep::Up => (channels.len() - 1 - step, channels.len() - 1 - step),
        };
        for link in &channels[channel] {
            let (moving, fixed, offset) = match direction {
                Sweep::Down => (link.to, &vertices[link.from], link.from_offset),
                Sweep::Up => (link.from, &vertices[link.to], link.to_offset),
            };
            pulls[moving].0 += fixed.rank as f64 + f64::from(offset) / f64::from(fixed.size.x + 1);
            pulls[moving].1 += 1.0;
        }
        // A vertex with no link on that side keeps its slot.
        let layer = &mut layers[layer];
        let is_pulled = |vertex: usize| pulls[vertex].1 > 0.0;
        let mean = |vertex: usize| -> f64 { pulls[vertex].0 / pulls[vertex].1 };
        let mut pulled: Vec<_> = layer.iter().copied().filter(|&vertex| is_pulled(vertex)).collect();
        pulled.sort_by(|&a, &b| mean(a).total_cmp(&mean(b)).then(vertices[b].depth.cmp(&vertices[a].depth)));
        for (slot, vertex) in layer.iter_mut().filter(|slot| is_pulled(**slot)).zip(pulled) {
            *slot = vertex;
        }
        renumber(vertices, layer);
    }
}

fn renumber(vertices: &mut [Vertex], layer: &[usize]) {
    for (rank, &vertex) in layer.iter().enumerate() {
        vertices[vertex].rank = rank;
    }
}

/// How far links move between their order at the top of a channel and at its bottom. This lies between
/// the number of crossings and twice that, and takes only a sort.
fn tangle(layered: &Layered) -> usize {
    let top = |link: &Link| (layered.vertices[link.from].rank, link.from_offset);
    let bottom = |link: &Link| (layered.vertices[link.to].rank, link.to_offset);
    let mut total = 0;
    for channel in &layered.channels {
        let mut ends: Vec<_> = channel.iter().map(|link| (top(link), bottom(link))).collect();
        ends.sort_unstable();
        let mut by_bottom: Vec<_> = (0..ends.len()).collect();
        by_bottom.sort_by_key(|&index| ends[index].1);
        total += by_bottom.iter().enumerate().map(|(now, &before)| now.abs_diff(before)).sum::<usize>();
    }
    total
}

/// Spreads the arrows into each node along its top, in the order of where they come from.
pub fn spread_arrows(layered: &mut Layered) {
    let Layered { vertices, channels, detours, .. } = layered;
    let direct = channels.iter_mut().flatten().map(|link| (vertices[link.from].rank, link));
    let mut arrows: Vec<_> = direct.chain(detours.iter_mut().map(|link| (usize::MAX, link))).collect();
    arrows.retain(|(_, link)| link.arrow);
    arrows.sort_by_key(|(rank, link)| (link.to, *rank, link.from_offset));
    for group in arrows.chunk_by_mut(|a, b| a.1.to == b.1.to) {
        let room = i64::from((vertices[group[0].1.to].size.x - 2 * RAIL).max(0));
        let gaps = (group.len() as i64 - 1).max(1);
        for (index, (_, link)) in group.iter_mut().enumerate() {
            link.to_offset = RAIL + (room * index as i64 / gaps) as i32;
        }
    }
}
