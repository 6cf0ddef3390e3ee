//! The layered layout of one cluster's direct members, flowing down.
//!
//! The first layer holds the ports where edges come in, and the last those where they leave.

mod layers;
mod order;
mod place;
mod route;

use crate::geometry::{Piece, Point};

/// How far from a node's left side its first edge attaches. Chains line up along this rail, which
/// leaves the rest of a cluster's top free for its heading.
pub const RAIL: i32 = 18;

/// Where a net starts or ends, as one level sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// Outside this cluster.
    Border,
    /// On a member, this far from its left side.
    Port { item: usize, offset: i32 },
    /// Anywhere on top of a node, with an arrowhead.
    Node { item: usize },
}

impl End {
    fn item(self) -> Option<usize> {
        match self {
            Self::Border => None,
            Self::Port { item, .. } | Self::Node { item } => Some(item),
        }
    }

    fn offset(self) -> i32 {
        if let Self::Port { offset, .. } = self { offset } else { 0 }
    }
}

/// Edges that have one source, and so share a line until they part.
pub struct Net {
    pub id: usize,
    pub from: End,
    pub to: Vec<End>,
    /// Of two nets that could swap places, the one with more behind it goes on the left.
    pub depth: usize,
}

/// Where a net crosses the level's top or bottom.
#[derive(Clone, Copy)]
pub struct Port {
    pub net: usize,
    pub x: i32,
}

#[derive(Default)]
pub struct Level {
    pub size: Point,
    pub positions: Vec<Point>,
    /// From left to right.
    pub entries: Vec<Port>,
    pub exits: Vec<Port>,
    /// Each with the id of its net.
    pub pieces: Vec<(usize, Piece)>,
}

/// A member, a port, or the place where a long edge passes through a layer.
#[derive(Clone, Copy, Default)]
struct Vertex {
    layer: usize,
    /// Its place in the layer, from the left.
    rank: usize,
    size: Point,
    x: i32,
    depth: usize,
    /// The net that runs through it, unless it is a member.
    net: Option<usize>,
}

/// A hop of a net from the bottom of one vertex to the top of another.
#[derive(Clone, Copy)]
struct Link {
    net: usize,
    from: usize,
    from_offset: i32,
    to: usize,
    to_offset: i32,
    arrow: bool,
}

struct Layered {
    /// The members come first, in their given order.
    vertices: Vec<Vertex>,
    layers: Vec<Vec<usize>>,
    /// `channels[n]` holds the links from layer `n` to the next.
    channels: Vec<Vec<Link>>,
    /// Links that go round the right side of everything: those that point up, and long ones that
    /// would otherwise make the work quadratic.
    detours: Vec<Link>,
}

/// With `sideways`, members line up by their sides and not by their ports, and stand further apart.
pub fn lay_out(sizes: &[Point], nets: &[Net], sideways: bool) -> Level {
    let mut layered = layers::assign(sizes, nets);
    order::untangle(&mut layered);
    order::spread_arrows(&mut layered);
    place::assign_x(&mut layered, sideways);
    route::connect(&layered, sizes.len(), sideways)
}
