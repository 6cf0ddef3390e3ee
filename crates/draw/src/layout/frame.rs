//! Puts a cluster's border and heading round its laid-out members.

use super::{MARGIN, PADDING};
use crate::geometry::{Piece, Point, Rect, point};
use crate::level::{Level, Port};

/// A cluster as its parent sees it. Positions are from its top left corner.
#[derive(Default)]
pub struct Frame {
    /// Its size includes the border, and its ports are on the border.
    pub level: Level,
    pub heading: Rect,
}

fn shift(level: &mut Level, by: Point) {
    level.positions.iter_mut().for_each(|position| *position = *position + by);
    level.pieces.iter_mut().for_each(|(_, piece)| *piece = piece.map(|at| at + by));
    level.entries.iter_mut().chain(&mut level.exits).for_each(|port| port.x += by.x);
}

/// The whole drawing.
pub fn outermost(mut level: Level, sideways: bool) -> Frame {
    level.positions.iter_mut().for_each(|position| *position = position.swapped_if(sideways));
    level.pieces.iter_mut().for_each(|(_, piece)| *piece = piece.map(|at| at.swapped_if(sideways)));
    shift(&mut level, point(PADDING, PADDING));
    level.size = level.size.swapped_if(sideways) + point(2 * PADDING, 2 * PADDING);
    Frame { level, heading: Rect::default() }
}

/// Edges come in at the top, and the heading takes the first gap between them that is wide enough.
pub fn upright(mut level: Level, text: Point) -> Frame {
    let top = text.y + 3;
    shift(&mut level, point(PADDING, top));
    let mut left = MARGIN.x;
    for port in &level.entries {
        if port.x < left + text.x + PADDING {
            left = port.x + PADDING;
        }
        level.pieces.push((port.net, Piece::Straight(point(port.x, 0), point(port.x, top))));
    }
    level.size = point((level.size.x + 2 * PADDING).max(left + text.x + PADDING), top + level.size.y);
    Frame { level, heading: Rect { at: point(left, 3), size: text } }
}

/// Edges come in at the left, under the heading, and leave at the right, under the members.
pub fn turned(mut level: Level, text: Point) -> Frame {
    let width = (level.size.x + 2 * PADDING).max(text.x + 2 * MARGIN.x);
    let heading = Rect { at: MARGIN, size: point(width - 2 * MARGIN.x, text.y) };
    let under_heading = text.y + MARGIN.y + 2;
    let top = under_heading + lane_offset(level.entries.len(), level.entries.len()) + TURN;
    let bottom = top + level.size.y;
    shift(&mut level, point(PADDING, top));

    // The rightmost port takes the highest lane, so that lanes do not cross.
    let Level { entries, exits, pieces, .. } = &mut level;
    let lanes = entries.len();
    entries.reverse();
    for (index, Port { net, x }) in entries.iter_mut().enumerate() {
        let corner = point(*x, under_heading + lane_offset(index + 1, lanes));
        let (before, after) = (corner + point(-TURN, 0), corner + point(0, TURN));
        pieces.push((*net, Piece::Straight(point(0, corner.y), before)));
        pieces.push((*net, Piece::Curve([before, corner, corner, after])));
        pieces.push((*net, Piece::Straight(after, point(corner.x, top))));
        *x = corner.y;
    }
    let lanes = exits.len();
    exits.reverse();
    for (index, Port { net, x }) in exits.iter_mut().enumerate() {
        let corner = point(*x, bottom + lane_offset(index + 1, lanes));
        let (before, after) = (corner + point(0, -TURN), corner + point(TURN, 0));
        pieces.push((*net, Piece::Straight(point(corner.x, bottom), before)));
        pieces.push((*net, Piece::Curve([before, corner, corner, after])));
        pieces.push((*net, Piece::Straight(after, point(width, corner.y))));
        *x = corner.y;
    }
    level.size = point(width, bottom + lane_offset(lanes, lanes) + if lanes > 0 { 10 } else { 2 });
    Frame { level, heading }
}

const TURN: i32 = 6;

/// How far down the `nth` of `count` lanes lies. Many lanes close up, so the members stay in sight.
fn lane_offset(nth: usize, count: usize) -> i32 {
    if nth == 0 { 0 } else { TURN + ((nth - 1) * (6 * count).min(60) / count) as i32 }
}
