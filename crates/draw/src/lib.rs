//! Draws directed graphs with nested clusters, as SVG or DOT. It does not know where a graph came from.
//!
//! Each cluster is laid out on its own, innermost first, and is then one box to its parent. Edges pass
//! through a cluster's border at ports, run straight between the boxes of a layer, and bend only in the
//! empty channels between layers. So no edge can touch a box or a heading, and nothing recurses.

mod dot;
mod geometry;
mod graph;
mod layout;
mod level;
mod svg;
mod text;

pub use graph::{Card, ClusterId, Flow, Graph, Line, NodeId, Stroke, Tone};
pub use svg::STYLE;
