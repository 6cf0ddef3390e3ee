//! Graph layout, SVG and DOT.
