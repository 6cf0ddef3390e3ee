//! One column of a table: how it is shown, sorted and searched.

use maud::{Markup, html};

use super::{clipped, format};

pub(super) type Cell<'a, R> = Box<dyn Fn(R) -> Markup + 'a>;
pub(super) type Text<'a, R> = Box<dyn Fn(R) -> &'a str + 'a>;

pub(super) enum Key<'a, R> {
    None,
    Number(Box<dyn Fn(R) -> Option<f64> + 'a>),
    Text(Text<'a, R>),
}

/// A row `R` is something cheap to copy: a reference or an index.
pub struct Column<'a, R> {
    pub(super) title: &'a str,
    pub(super) hint: Option<&'a str>,
    pub(super) class: Option<&'static str>,
    pub(super) key: Key<'a, R>,
    pub(super) cell: Cell<'a, R>,
    pub(super) is_id: bool,
    pub(super) optional: bool,
}

impl<'a, R: Copy + 'a> Column<'a, R> {
    /// A column that is neither sorted nor searched.
    pub fn new(title: &'a str, cell: impl Fn(R) -> Markup + 'a) -> Self {
        Self {
            title,
            hint: None,
            class: None,
            key: Key::None,
            cell: Box::new(cell),
            is_id: false,
            optional: false,
        }
    }

    /// Sorted and searched, and shown on one line.
    pub fn text(title: &'a str, value: impl Fn(R) -> &'a str + Copy + 'a) -> Self {
        Self { key: Key::Text(Box::new(value)), ..Self::new(title, move |row| clipped(value(row))) }
    }

    /// Sorted, and shown on the right through `show`, such as [`format::bytes`].
    pub fn number(
        title: &'a str,
        value: impl Fn(R) -> Option<i64> + Copy + 'a,
        show: fn(i64) -> String,
    ) -> Self {
        let column =
            Self::new(title, move |row| html! { @if let Some(value) = value(row) { (show(value)) } });
        Self { class: Some("number"), ..column.sorted_by(move |row| value(row).map(|value| value as f64)) }
    }

    /// A number that is blank where it is zero, and whose column is left out if it always is.
    pub fn amount(title: &'a str, value: impl Fn(R) -> i64 + Copy + 'a, show: fn(i64) -> String) -> Self {
        Self::number(title, move |row| Some(value(row)).filter(|&value| value != 0), show).optional()
    }

    /// A number that a search finds when it is typed whole.
    pub fn id(title: &'a str, value: impl Fn(R) -> i64 + Copy + 'a) -> Self {
        Self {
            is_id: true,
            class: None,
            ..Self::number(title, move |row| Some(value(row)), |id| id.to_string())
        }
    }

    pub fn time(title: &'a str, value: impl Fn(R) -> Option<i64> + Copy + 'a) -> Self {
        Self { class: None, ..Self::number(title, value, format::time) }
    }

    /// Changes how a cell looks, but not how it sorts.
    pub fn shown(self, cell: impl Fn(R) -> Markup + 'a) -> Self {
        Self { cell: Box::new(cell), ..self }
    }

    pub fn sorted_by(self, key: impl Fn(R) -> Option<f64> + 'a) -> Self {
        Self { key: Key::Number(Box::new(key)), ..self }
    }

    /// Wraps, and takes the room that the others leave.
    pub fn wide(self) -> Self {
        Self { class: Some("wide"), ..self }
    }

    pub fn on_the_right(self) -> Self {
        Self { class: Some("number"), ..self }
    }

    /// Left out when no row has a value.
    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    pub fn hint(self, hint: &'a str) -> Self {
        Self { hint: Some(hint), ..self }
    }

    pub(super) fn has_value(&self, row: R) -> bool {
        match &self.key {
            Key::None => !(self.cell)(row).0.is_empty(),
            Key::Number(value) => value(row).is_some(),
            Key::Text(value) => !value(row).is_empty(),
        }
    }
}
