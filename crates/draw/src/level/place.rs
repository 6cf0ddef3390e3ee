//! Gives each vertex its x. Links that cross no other chosen link join their vertices into upright
//! columns, as in Brandes and Köpf's method, and the columns are then packed from the left.

use super::{Layered, Link, RAIL, Vertex};
use crate::layout::topological_order;

pub fn assign_x(layered: &mut Layered, sideways: bool) {
    let Layered { vertices, layers, channels, .. } = layered;
    // How far right of its source's left side a link's target must start for the link to be upright.
    let shift = |link: &Link| {
        let rail = |vertex: usize| if vertices[vertex].net.is_none() { RAIL } else { 0 };
        if sideways { rail(link.from) - rail(link.to) } else { link.from_offset - link.to_offset }
    };

    // A column is named after its top vertex. `inset` is a vertex's x less its column's.
    let mut column: Vec<_> = (0..vertices.len()).collect();
    let mut inset = vec![0; vertices.len()];
    for (channel, below) in channels.iter_mut().zip(&layers[1..]) {
        for link in upright_links(channel, vertices, below.len()) {
            column[link.to] = column[link.from];
            inset[link.to] = inset[link.from] + shift(&link);
        }
    }

    let mut to_the_right = vec![Vec::new(); vertices.len()];
    for pair in layers.iter().flat_map(|layer| layer.windows(2)) {
        let (left, right) = (pair[0], pair[1]);
        let distance =
            inset[left] + vertices[left].size.x + gap(&vertices[left], &vertices[right]) - inset[right];
        to_the_right[column[left]].push((column[right], distance));
    }
    let mut successors: Vec<Vec<_>> =
        to_the_right.iter().map(|columns| columns.iter().map(|&(right, _)| right).collect()).collect();
    let left_to_right = topological_order(&mut successors);
    let mut x = vec![0; vertices.len()];
    for (&column, inset) in column.iter().zip(&inset) {
        x[column] = x[column].max(-inset);
    }
    for &left in &left_to_right {
        for &(right, distance) in &to_the_right[left] {
            x[right] = x[right].max(x[left] + distance);
        }
    }

    // Packing can leave a column short of what it is linked to. It moves right as far as there is room.
    let mut partners = vec![Vec::new(); vertices.len()];
    for link in channels.iter().flatten().filter(|link| column[link.from] != column[link.to]) {
        let distance = inset[link.from] + shift(link) - inset[link.to];
        partners[column[link.from]].push((column[link.to], -distance));
        partners[column[link.to]].push((column[link.from], distance));
    }
    for &moving in left_to_right.iter().rev() {
        let wanted = partners[moving].iter().map(|&(partner, distance)| x[partner] + distance).min();
        let limit = to_the_right[moving].iter().map(|&(right, distance)| x[right] - distance).min();
        if let Some(wanted) = wanted {
            x[moving] = x[moving].max(wanted.min(limit.unwrap_or(wanted)));
        }
    }

    let leftmost = column.iter().zip(&inset).map(|(&column, inset)| x[column] + inset).min().unwrap_or(0);
    for (index, vertex) in vertices.iter_mut().enumerate() {
        vertex.x = x[column[index]] + inset[index] - leftmost;
    }
}

fn gap(left: &Vertex, right: &Vertex) -> i32 {
    match (left.net, right.net) {
        (None, None) => 18,
        (Some(_), Some(_)) => 7,
        _ => 12,
    }
}

/// The heaviest set of links of which no two cross or share a vertex. The middle of a long edge weighs
/// most, so that it stays straight. Of equal sets, the leftmost wins.
fn upright_links(channel: &mut [Link], vertices: &[Vertex], width_below: usize) -> Vec<Link> {
    if channel.len() < 2 {
        return channel.to_vec();
    }
    channel.sort_by_key(|link| (vertices[link.from].rank, link.from_offset, link.to_offset));
    // A Fenwick tree over the lower layer: the best (weight, last link) that ends left of each rank.
    let mut tree: Vec<(usize, Option<usize>)> = vec![(0, None); width_below + 1];
    let best_before = |tree: &[(usize, Option<usize>)], mut rank: usize| {
        let mut best = (0, None);
        while rank > 0 {
            if tree[rank].0 >= best.0 {
                best = tree[rank];
            }
            rank &= rank - 1;
        }
        best
    };
    let mut before = Vec::with_capacity(channel.len());
    for siblings in channel.chunk_by(|a, b| a.from == b.from) {
        let first = before.len();
        before.extend(siblings.iter().map(|link| best_before(&tree, vertices[link.to].rank)));
        for (index, link) in (first..).zip(siblings) {
            let passing = vertices[link.from].net.is_some() && vertices[link.to].net.is_some();
            let weight = before[index].0 + if passing { 3 } else { 2 };
            let mut slot = vertices[link.to].rank + 1;
            while slot < tree.len() {
                if weight > tree[slot].0 {
                    tree[slot] = (weight, Some(index));
                }
                slot += slot & slot.wrapping_neg();
            }
        }
    }
    let last = best_before(&tree, width_below).1;
    std::iter::successors(last, |&index| before[index].1).map(|index| channel[index]).collect()
}
