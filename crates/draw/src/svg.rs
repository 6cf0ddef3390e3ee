//! Writes a graph as SVG.

use std::fmt::{self, Display, Formatter, Write};

use crate::geometry::{Piece, Point, Rect};
use crate::graph::{Card, Font, Graph, ROOT, Stroke, Tone};
use crate::layout::{Placed, Wire, lay_out};
use crate::text::fit_line;

/// The rules that a page needs for [`Graph::inline_svg`]. They follow the page's `color-scheme`.
pub const STYLE: &str = include_str!("style.css");

impl Graph {
    /// An `<svg>` element for a page whose style sheet includes [`STYLE`].
    pub fn inline_svg(&self) -> String {
        fmt::from_fn(|out| write_svg(out, self, None)).to_string()
    }

    /// A file that carries its own style, light and dark.
    pub fn svg_file(&self) -> String {
        let (light, dark) = (style_in_one_scheme(false), style_in_one_scheme(true));
        let style = format!("{light}@media (prefers-color-scheme: dark) {{\n{dark}}}");
        fmt::from_fn(|out| write_svg(out, self, Some(&style))).to_string()
    }
}

/// Picks a side of each `light-dark(a, b)`, which few programs but browsers know.
fn style_in_one_scheme(dark: bool) -> String {
    let mut parts = STYLE.split("light-dark(");
    let mut style = parts.next().unwrap_or_default().to_owned();
    for (colours, rest) in parts.filter_map(|part| part.split_once(')')) {
        style.extend(colours.split(", ").nth(usize::from(dark)));
        style.push_str(rest);
    }
    style
}

fn write_svg(out: &mut Formatter, graph: &Graph, style: Option<&str>) -> fmt::Result {
    let layout = lay_out(graph);
    let Point { x: width, y: height } = layout.size;
    write!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" class="graph" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="group" aria-label="{}">"#,
        escaped(&graph.title)
    )?;
    if let Some(style) = style {
        write!(out, "<title>{}</title><style>{style}</style>", escaped(&graph.title))?;
        write!(out, r#"<rect class="paper" width="{width}" height="{height}"/>"#)?;
    }
    for (cluster, placed) in graph.clusters.iter().zip(&layout.clusters).skip(ROOT + 1) {
        let kind = if graph.is_sideways(cluster.parent) { "outer" } else { "inner" };
        write_card(out, kind, &cluster.card, placed)?;
    }
    for wire in &layout.wires {
        write_wire(out, graph, wire)?;
    }
    for (node, placed) in graph.nodes.iter().zip(&layout.nodes) {
        write_card(out, if graph.is_sideways(node.parent) { "outer" } else { "node" }, &node.card, placed)?;
    }
    out.write_str("</svg>\n")
}

fn write_card(out: &mut Formatter, kind: &str, card: &Card, placed: &Placed) -> fmt::Result {
    let tone = match card.tone {
        Tone::Plain => "",
        Tone::Good => " good",
        Tone::Bad => " bad",
        Tone::Busy => " busy",
        Tone::Faint => " faint",
        Tone::Mild => " mild",
        Tone::Warm => " warm",
        Tone::Hot => " hot",
    };
    write!(out, "\n<g class=\"{kind}{tone}{}\"", if card.marked { " marked" } else { "" })?;
    if !card.id.is_empty() {
        write!(out, r#" id="{}""#, escaped(&card.id))?;
    }
    out.write_char('>')?;
    if !card.tooltip.is_empty() {
        write!(out, "<title>{}</title>", escaped(&card.tooltip))?;
    }
    let Rect { at, size } = placed.outline;
    write!(out, r#"<rect x="{}" y="{}" width="{}" height="{}" rx="6"/>"#, at.x, at.y, size.x, size.y)?;
    let Rect { mut at, size } = placed.text;
    for line in &card.lines {
        let (text, aside) = fit_line(line);
        at.y += line.font.line_height();
        let class = match line.font {
            Font::Title => "title",
            Font::Text => "",
            Font::Note => "small",
        };
        write_text(out, class, at, &text.text, line.link.as_deref())?;
        let right = Point { x: at.x + size.x, ..at };
        write_text(out, "small end", right, &aside.text, line.aside_link.as_deref())?;
    }
    out.write_str("</g>")
}

/// `foot` is on the bottom of the line, a little under the baseline.
fn write_text(out: &mut Formatter, class: &str, foot: Point, text: &str, link: Option<&str>) -> fmt::Result {
    if text.is_empty() {
        return Ok(());
    }
    if let Some(link) = link {
        write!(out, r#"<a href="{}">"#, escaped(link))?;
    }
    write!(out, r#"<text x="{}" y="{}""#, foot.x, foot.y - 4)?;
    if !class.is_empty() {
        write!(out, r#" class="{class}""#)?;
    }
    write!(out, ">{}</text>{}", escaped(text), if link.is_some() { "</a>" } else { "" })
}

fn write_wire(out: &mut Formatter, graph: &Graph, wire: &Wire) -> fmt::Result {
    let edge = &graph.edges[wire.edge];
    let stroke = match edge.stroke {
        Stroke::Plain => "",
        Stroke::Bold => " bold",
        Stroke::Marked => " marked",
        Stroke::Dashed => " dashed",
    };
    write!(out, "\n<g class=\"edge{stroke}\"><path d=\"")?;
    for piece in &wire.pieces {
        match *piece {
            Piece::Straight(from, to) => write!(out, "M{} {}L{} {}", from.x, from.y, to.x, to.y)?,
            Piece::Curve([a, b, c, d]) => {
                write!(out, "M{} {}C{} {} {} {} {} {}", a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y)?;
            }
            Piece::Arrow(..) => {}
        }
    }
    out.write_str(r#""/><path class="head" d=""#)?;
    for piece in &wire.pieces {
        if let Piece::Arrow(base, tip) = piece {
            let barbs = if base.x == tip.x { "l-4-7h8z" } else { "l-7-4v8z" };
            write!(out, "M{} {}{barbs}", tip.x, tip.y)?;
        }
    }
    out.write_str("\"/></g>")
}

/// Safe as text or as a quoted attribute. XML has no way to write most control characters.
fn escaped(text: &str) -> impl Display {
    fmt::from_fn(move |out| {
        text.chars().try_for_each(|letter| match letter {
            '&' => out.write_str("&amp;"),
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '"' => out.write_str("&quot;"),
            '\n' => out.write_char('\n'),
            _ if letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}') => out.write_char(' '),
            _ => out.write_char(letter),
        })
    })
}
