//! Writes a graph in Graphviz's language, which does its own layout.

use std::fmt::{self, Display, Formatter, Write};

use crate::graph::{Card, Graph, ROOT, Stroke, Tone};

/// Graphviz refuses a quoted string of more than 16 KiB.
const LONGEST_LINE: usize = 200;

impl Graph {
    pub fn dot(&self) -> String {
        fmt::from_fn(|out| write_dot(out, self)).to_string()
    }
}

fn write_dot(out: &mut Formatter, graph: &Graph) -> fmt::Result {
    let mut nodes = vec![Vec::new(); graph.clusters.len()];
    for (index, node) in graph.nodes.iter().enumerate() {
        nodes[node.parent].push(index);
    }
    let mut inner = vec![Vec::new(); graph.clusters.len()];
    for (index, cluster) in graph.clusters.iter().enumerate().skip(ROOT + 1) {
        inner[cluster.parent].push(index);
    }

    writeln!(out, "digraph \"{}\" {{", escaped(&graph.title))?;
    writeln!(out, "graph [fontname=Helvetica fontsize=11 labeljust=l style=\"rounded,filled\"]")?;
    writeln!(out, "node [fontname=Helvetica fontsize=11 shape=box style=\"rounded,filled\"]")?;
    writeln!(out, "edge [color=\"#7b879a\"]")?;
    // `None` closes a cluster.
    let mut pending = vec![Some(ROOT)];
    while let Some(step) = pending.pop() {
        let Some(cluster) = step else {
            writeln!(out, "}}")?;
            continue;
        };
        if cluster != ROOT {
            let attributes = attributes(&graph.clusters[cluster].card, "#f1f4f9");
            writeln!(out, "subgraph cluster_{cluster} {{\ngraph [{attributes}]")?;
            pending.push(None);
        }
        for &node in &nodes[cluster] {
            writeln!(out, "n{node} [{}]", attributes(&graph.nodes[node].card, "#ffffff"))?;
        }
        pending.extend(inner[cluster].iter().rev().copied().map(Some));
    }
    for edge in &graph.edges {
        write!(out, "n{} -> n{}", edge.from.0, edge.to.0)?;
        out.write_str(match edge.stroke {
            Stroke::Plain => "",
            Stroke::Bold => " [color=\"#6a4fd8\" penwidth=2]",
            Stroke::Marked => " [color=\"#c76a0a\" penwidth=3]",
            Stroke::Dashed => " [style=dashed]",
        })?;
        writeln!(out)?;
    }
    writeln!(out, "}}")
}

fn attributes(card: &Card, plain: &str) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_str("label=\"")?;
        for line in &card.lines {
            let gap = if line.aside.is_empty() { "" } else { "  " };
            write!(out, "{}{gap}{}\\l", escaped(&line.text), escaped(&line.aside))?;
        }
        let fill = match card.tone {
            Tone::Plain => plain,
            Tone::Good => "#e3f5e9",
            Tone::Bad => "#fdd9d6",
            Tone::Busy => "#dceaff",
            Tone::Faint => "#e6e6e6",
            Tone::Mild => "#fff8e2",
            Tone::Warm => "#ffe7c7",
            Tone::Hot => "#ffd5c7",
        };
        let (outline, width) = if card.marked { ("#c76a0a", 2) } else { ("#b4bdcb", 1) };
        write!(out, "\" fillcolor=\"{fill}\" color=\"{outline}\" penwidth={width}")
    })
}

/// Graphviz reads HTML's entities in a quoted label, as well as backslashes.
fn escaped(text: &str) -> impl Display {
    fmt::from_fn(move |out| {
        let mut letters = text.chars();
        letters.by_ref().take(LONGEST_LINE).try_for_each(|letter| match letter {
            '"' | '\\' => write!(out, "\\{letter}"),
            '&' => out.write_str("&amp;"),
            _ if letter.is_control() => out.write_char(' '),
            _ => out.write_char(letter),
        })?;
        if letters.next().is_some() { out.write_char('…') } else { Ok(()) }
    })
}
