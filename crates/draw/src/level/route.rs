//! Gives each layer its y, and draws the links.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::{Layered, Level, Link, Port};
use crate::geometry::{Piece, point};

const ARROW: i32 = 6;
const LANE_GAP: i32 = 8;

/// The top and bottom of a layer.
#[derive(Clone, Copy)]
struct Band {
    top: i32,
    bottom: i32,
}

pub fn connect(layered: &Layered, members: usize, sideways: bool) -> Level {
    let Layered { vertices, layers, channels, detours } = layered;
    let bands = stack_layers(layered, sideways);
    let filled = vertices.iter().map(|vertex| vertex.x + vertex.size.x).max().unwrap_or(0);
    let lanes = assign_lanes(layered, filled);

    let mut pieces = Vec::new();
    for vertex in vertices {
        let Band { top, bottom } = bands[vertex.layer];
        pieces.extend(
            vertex.net.map(|net| (net, Piece::Straight(point(vertex.x, top), point(vertex.x, bottom)))),
        );
    }
    let direct = channels.iter().flatten().map(|link| (link, None));
    for (link, lane) in direct.chain(detours.iter().map(|link| (link, Some(lanes[&link.net])))) {
        let (from, to) = (&vertices[link.from], &vertices[link.to]);
        let mut draw = |piece| pieces.push((link.net, piece));
        let start = point(from.x + link.from_offset, bands[from.layer].bottom);
        let tip = point(to.x + link.to_offset, bands[to.layer].top);
        let end = point(tip.x, tip.y - ARROW);
        if from.net.is_none() {
            draw(Piece::Straight(point(start.x, bands[from.layer].top + from.size.y), start));
        }
        draw(if link.arrow { Piece::Arrow(end, tip) } else { Piece::Straight(end, tip) });
        let Some(lane) = lane else {
            draw(Piece::bend(start, end));
            continue;
        };
        let (below_source, above_target) = (bands[from.layer + 1].top - ARROW, bands[to.layer - 1].bottom);
        if from.layer < to.layer {
            draw(Piece::bend(start, point(lane, below_source)));
            draw(Piece::Straight(point(lane, below_source), point(lane, above_target)));
            draw(Piece::bend(point(lane, above_target), end));
        } else {
            let (low, high) = (point(lane, start.y), point(lane, end.y));
            draw(Piece::Curve([start, point(start.x, below_source), point(lane, below_source), low]));
            draw(Piece::Straight(high, low));
            draw(Piece::Curve([high, point(lane, above_target), point(end.x, above_target), end]));
        }
    }

    let ports = |layer: &[usize]| {
        let port = |&index: &usize| Some(Port { net: vertices[index].net?, x: vertices[index].x });
        layer.iter().filter_map(port).collect()
    };
    Level {
        size: point(lanes.into_values().max().unwrap_or(filled), bands[channels.len()].bottom),
        positions: vertices[..members]
            .iter()
            .map(|vertex| point(vertex.x, bands[vertex.layer].top))
            .collect(),
        entries: ports(&layers[0]),
        exits: ports(&layers[channels.len()]),
        pieces,
    }
}

/// A channel is deeper the further its links go sideways, and the more of them do, so that they stay apart.
fn stack_layers(layered: &Layered, sideways: bool) -> Vec<Band> {
    let Layered { vertices, layers, channels, detours } = layered;
    let sideways_by =
        |link: &Link| (vertices[link.from].x + link.from_offset - vertices[link.to].x - link.to_offset).abs();
    let mut swerves: Vec<_> =
        channels.iter().map(|links| links.iter().map(sideways_by).max().unwrap_or(0)).collect();
    for link in detours {
        for channel in [vertices[link.from].layer, vertices[link.to].layer - 1] {
            swerves[channel] = swerves[channel].max(200);
        }
    }
    let mut bands = vec![Band { top: 0, bottom: 0 }];
    for (channel, swerve) in swerves.into_iter().enumerate() {
        let at_border = channel == 0 || channel + 1 == channels.len();
        let least = match (at_border, sideways) {
            (true, _) => 0,
            (false, false) => 8,
            (false, true) => 36,
        };
        let crowding =
            8 * channels[channel].iter().filter(|link| sideways_by(link) > 200).skip(2).take(12).count()
                as i32;
        let top = bands[channel].bottom + ARROW + (2 * swerve.isqrt()).clamp(least, 80) + crowding;
        let height = layers[channel + 1].iter().map(|&vertex| vertices[vertex].size.y).max().unwrap_or(0);
        bands.push(Band { top, bottom: top + height });
    }
    bands
}

/// The x of each detouring net's lane. Nets that pass different layers share one.
fn assign_lanes(layered: &Layered, filled: i32) -> BTreeMap<usize, i32> {
    let mut spans = BTreeMap::new();
    for link in &layered.detours {
        let (from, to) = (layered.vertices[link.from].layer, layered.vertices[link.to].layer);
        let (first, last) = spans.entry(link.net).or_insert((from, from));
        (*first, *last) = (to.min(*first), to.max(*last));
    }
    let mut spans: Vec<_> = spans.into_iter().collect();
    spans.sort_by_key(|&(_, span)| span);
    let mut busy_until: BinaryHeap<Reverse<(usize, i32)>> = BinaryHeap::new();
    let mut lanes = BTreeMap::new();
    for (net, (first, last)) in spans {
        let lane = match busy_until.peek() {
            Some(&Reverse((until, lane))) if until < first => {
                busy_until.pop();
                lane
            }
            _ => filled + LANE_GAP * (busy_until.len() as i32 + 2),
        };
        busy_until.push(Reverse((last, lane)));
        lanes.insert(net, lane);
    }
    lanes
}
