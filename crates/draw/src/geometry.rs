//! Points, boxes and pieces of edges, in whole pixels.

use std::ops::Add;

/// A position or a size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

pub const fn point(x: i32, y: i32) -> Point {
    Point { x, y }
}

impl Point {
    /// A sideways level is laid out as if it ran down, with the axes swapped before and after.
    pub fn swapped_if(self, sideways: bool) -> Self {
        if sideways { point(self.y, self.x) } else { self }
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        point(self.x + other.x, self.y + other.y)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub at: Point,
    pub size: Point,
}

/// A stretch of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Piece {
    Straight(Point, Point),
    /// A cubic Bézier curve.
    Curve([Point; 4]),
    /// An arrowhead, from the middle of its base to its tip.
    Arrow(Point, Point),
}

impl Piece {
    /// Leaves `from` and reaches `to` heading down.
    pub fn bend(from: Point, to: Point) -> Self {
        if from.x == to.x {
            return Self::Straight(from, to);
        }
        let pull = (to.y - from.y) * 3 / 4;
        Self::Curve([from, point(from.x, from.y + pull), point(to.x, to.y - pull), to])
    }

    pub fn map(self, change: impl Fn(Point) -> Point) -> Self {
        match self {
            Self::Straight(from, to) => Self::Straight(change(from), change(to)),
            Self::Curve(points) => Self::Curve(points.map(change)),
            Self::Arrow(base, tip) => Self::Arrow(change(base), change(tip)),
        }
    }
}
