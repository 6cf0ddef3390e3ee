//! How commands print: JSON, sentences and tables.

use std::io::{self, Write};

use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use model::text::for_terminal;

/// Sentences are wrapped to this many characters.
const WIDTH: usize = 100;

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

/// Sentences, wrapped, that hang from a label.
pub fn paragraph(label: &str, text: &str) -> String {
    let mut lines = vec![label.to_owned()];
    for word in for_terminal(text).split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() == label.len() => *line += word,
            Some(line) if line.len() + word.len() < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(" ".repeat(label.len()) + word),
        }
    }
    lines.join("\n")
}

/// A column that holds only numbers is set to the right.
pub fn table(header: Vec<String>, rows: Vec<Vec<String>>) -> String {
    let is_number = |cell: &String| cell.chars().all(|c| c.is_ascii_digit() || ",%".contains(c));
    let numeric: Vec<bool> = (0..header.len()).map(|at| rows.iter().all(|row| is_number(&row[at]))).collect();
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.iter().map(|row| row.iter().map(|cell| for_terminal(cell))));
    for (column, numeric) in table.column_iter_mut().zip(numeric) {
        column.set_padding((0, 2));
        column.set_cell_alignment(if numeric { CellAlignment::Right } else { CellAlignment::Left });
    }
    table.trim_fmt()
}

/// For output that a person may not read, or that has no place for a note.
pub fn warn_if_damaged(app: &model::Application) {
    if app.is_damaged() {
        eprintln!("dagback: the log is damaged, so some events are missing; `dagback check` says where");
    }
}
