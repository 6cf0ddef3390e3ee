//! A table that is searched, sorted and paged on the server.
//!
//! Its state is in the address, under Spark's names: `NAME.sort`, `NAME.desc`, `NAME.page` and
//! `NAME.pageSize`, and our own `NAME.search`. Only the rows of the shown page are sorted or rendered.

use std::cmp::Ordering;
use std::ops::Range;

use maud::{Markup, html};
use web::{Request, Result};

use super::column::{Key, Text};
use super::{Column, Finder, format, hidden_fields};

const PAGE_SIZES: [usize; 3] = [20, 50, 200];

pub struct Table<'a, R> {
    name: &'a str,
    title: &'a str,
    rows: Vec<R>,
    columns: Vec<Column<'a, R>>,
    also_searched: Vec<Text<'a, R>>,
    sort: (&'a str, bool),
    page_size: usize,
    has_search_box: bool,
    filters: Markup,
    above: Markup,
    empty: &'a str,
}

impl<'a, R: Copy + 'a> Table<'a, R> {
    /// `name` starts the table's parameters, and is the id of its panel. Rows start in the given order.
    pub fn new(name: &'a str, title: &'a str, rows: impl IntoIterator<Item = R>) -> Self {
        Self {
            name,
            title,
            rows: rows.into_iter().collect(),
            columns: Vec::new(),
            also_searched: Vec::new(),
            sort: ("", false),
            page_size: PAGE_SIZES[1],
            has_search_box: true,
            filters: html! {},
            above: html! {},
            empty: "There are none.",
        }
    }

    pub fn column(mut self, column: Column<'a, R>) -> Self {
        if !column.optional || self.rows.iter().any(|&row| column.has_value(row)) {
            self.columns.push(column);
        }
        self
    }

    pub fn column_if(self, applies: bool, column: Column<'a, R>) -> Self {
        if applies { self.column(column) } else { self }
    }

    /// For a table whose page has a form of its own.
    pub fn without_search_box(self) -> Self {
        Self { has_search_box: false, ..self }
    }

    /// Lets a search find text that has no column of its own.
    pub fn searching(mut self, text: impl Fn(R) -> &'a str + 'a) -> Self {
        self.also_searched.push(Box::new(text));
        self
    }

    pub fn ascending(self, title: &'a str) -> Self {
        Self { sort: (title, false), ..self }
    }

    pub fn descending(self, title: &'a str) -> Self {
        Self { sort: (title, true), ..self }
    }

    /// Shows fewer rows at first, for a table that shares its page.
    pub fn short(self) -> Self {
        Self { page_size: PAGE_SIZES[0], ..self }
    }

    /// Shows more rows at first, for a table that is looked through and not read.
    pub fn long(self) -> Self {
        Self { page_size: PAGE_SIZES[2], ..self }
    }

    /// Goes beside the title: usually [`super::chips`].
    pub fn filters(self, filters: Markup) -> Self {
        Self { filters, ..self }
    }

    /// Goes between the title and the rows.
    pub fn above(self, above: Markup) -> Self {
        Self { above: html! { .body { (above) } }, ..self }
    }

    pub fn when_empty(self, empty: &'a str) -> Self {
        Self { empty, ..self }
    }

    fn parameter(&self, suffix: &str) -> String {
        format!("{}.{suffix}", self.name)
    }

    /// The table in a panel of its own.
    pub fn render(mut self, request: &Request) -> Result<Markup> {
        let query = &request.query;
        let [search_name, sort_name, desc_name, page_name, size_name] =
            ["search", "sort", "desc", "page", "pageSize"].map(|suffix| self.parameter(suffix));
        let search = query.text(&search_name).map(str::trim);
        let searchable = search.is_some() || (self.has_search_box && self.rows.len() > 8);
        if let Some(search) = search {
            self.keep_matches(search)?;
        }

        let column_named =
            |title: &str| self.columns.iter().find(|column| column.title.eq_ignore_ascii_case(title));
        let (sorted, descending) = match query.text(&sort_name).and_then(column_named) {
            Some(column) => (Some(column), query.flag(&desc_name, false)?),
            None => (column_named(self.sort.0), query.flag(&desc_name, self.sort.1)?),
        };
        let asked_size = query.number::<usize>(&size_name)?.unwrap_or(self.page_size).max(1);
        let skipped =
            query.number::<usize>(&page_name)?.unwrap_or(1).saturating_sub(1).saturating_mul(asked_size);
        let size = asked_size.min(PAGE_SIZES[2]);
        let first = skipped.min(self.rows.len().saturating_sub(1)) / size * size;
        let shown = first..self.rows.len().min(first + size);
        let rows = self.rows_at(shown.clone(), sorted.map_or(&Key::None, |column| &column.key), descending);

        let heading = |column: &Column<R>| {
            let is_sorted = sorted.is_some_and(|sorted| sorted.title == column.title);
            let next = if is_sorted { !descending } else { matches!(column.key, Key::Number(_)) };
            let changes = [(&*sort_name, column.title), (&desc_name, &next.to_string()), (&page_name, "")];
            let order = is_sorted.then_some(if descending { "descending" } else { "ascending" });
            html! {
                th scope="col" class=[column.class] aria-sort=[order] title=[column.hint] {
                    @if matches!(column.key, Key::None) { (column.title) }
                    @else { a href=(self.link(request, &changes)) { (column.title) } }
                }
            }
        };
        Ok(html! {
            section.panel id=(self.name) {
                header {
                    h2 { (self.title) }
                    (self.filters)
                    @if searchable {
                        form.tools role="search" action={ (request.link(&request.path)) "#" (self.name) } {
                            (hidden_fields(request, &[&search_name, &page_name]))
                            input type="search" name=(search_name) value=[search] placeholder="Search"
                                aria-label={ "Search " (self.title) };
                        }
                    }
                }
                (self.above)
                @if rows.is_empty() {
                    p.empty { @if search.is_some() { "Nothing matches the search." } @else { (self.empty) } }
                } @else {
                    .scroll { table {
                        thead { tr { @for column in &self.columns { (heading(column)) } } }
                        tbody { @for row in rows {
                            tr { @for column in &self.columns { td class=[column.class] { ((column.cell)(row)) } } }
                        } }
                    } }
                }
                @if self.rows.len() > size.min(self.page_size) { (self.pager(request, shown, size)) }
            }
        })
    }

    fn link(&self, request: &Request, changes: &[(&str, &str)]) -> String {
        format!("{}#{}", request.link_with(changes), self.name)
    }

    fn keep_matches(&mut self, search: &str) -> Result<()> {
        let mut finder = Finder::new(search)?;
        let number = search.parse::<i64>().ok().map(|number| number as f64);
        let Self { rows, columns, also_searched, .. } = self;
        rows.retain(|&row| {
            let in_column = columns.iter().any(|column| match &column.key {
                Key::Text(value) => finder.is_in(value(row)),
                Key::Number(value) => column.is_id && number.is_some() && value(row) == number,
                Key::None => false,
            });
            in_column || also_searched.iter().any(|value| finder.is_in(value(row)))
        });
        Ok(())
    }

    /// Rows with no value come last in either direction.
    fn rows_at(&self, places: Range<usize>, key: &Key<'a, R>, descending: bool) -> Vec<R> {
        let rows = self.rows.iter().copied();
        let indexes = match key {
            Key::None => places.collect(),
            Key::Number(value) => {
                let sign = if descending { -1.0 } else { 1.0 };
                select(
                    rows.map(|row| value(row).map_or(f64::INFINITY, |value| sign * value)),
                    places,
                    f64::total_cmp,
                )
            }
            Key::Text(value) => select(rows.map(value), places, |a, b| {
                let order = if std::ptr::eq(*a, *b) { Ordering::Equal } else { a.cmp(b) };
                a.is_empty().cmp(&b.is_empty()).then(if descending { order.reverse() } else { order })
            }),
        };
        indexes.into_iter().map(|index| self.rows[index]).collect()
    }

    fn pager(&self, request: &Request, shown: Range<usize>, size: usize) -> Markup {
        let (page_name, size_name) = (self.parameter("page"), self.parameter("pageSize"));
        let (page, last) = (shown.start / size + 1, self.rows.len().div_ceil(size));
        let link = |page: usize, size: usize| {
            let size = if size == self.page_size { String::new() } else { size.to_string() };
            self.link(request, &[(&page_name, &page.to_string()), (&size_name, &size)])
        };
        let mut near: Vec<_> =
            (page.saturating_sub(2).max(1)..=last.min(page + 2)).chain([1, last]).collect();
        near.sort_unstable();
        near.dedup();
        html! {
            nav.pager aria-label={ "Pages of " (self.title) } {
                span { (format::count(shown.start + 1)) "–" (format::count(shown.end)) " of " (format::count(self.rows.len())) }
                .chips {
                    @for choice in PAGE_SIZES {
                        a href=(link(shown.start / choice + 1, choice)) title={ (choice) " rows a page" }
                            aria-current=[(choice == size).then_some("true")] { (choice) }
                    }
                }
                .chips {
                    @if page > 1 { a href=(link(page - 1, size)) rel="prev" { "Previous" } }
                    @for (index, &other) in near.iter().enumerate() {
                        @if index > 0 && near[index - 1] + 1 < other { span { "…" } }
                        a href=(link(other, size)) aria-current=[(other == page).then_some("page")] { (format::count(other)) }
                    }
                    @if page < last { a href=(link(page + 1, size)) rel="next" { "Next" } }
                }
                @if last > near.len() {
                    form action={ (request.link(&request.path)) "#" (self.name) } {
                        (hidden_fields(request, &[&page_name, &size_name]))
                        input type="hidden" name=(size_name) value=(size);
                        input type="number" name=(page_name) min="1" max=(last) placeholder="Page" aria-label="Go to page";
                    }
                }
            }
        }
    }
}

/// The indexes of the keys that a stable sort would put at `places`, found in linear time.
fn select<K>(
    keys: impl Iterator<Item = K>,
    places: Range<usize>,
    order: impl Fn(&K, &K) -> Ordering,
) -> Vec<usize> {
    let mut keyed: Vec<_> = keys.zip(0..).collect();
    let order = |a: &(K, usize), b: &(K, usize)| order(&a.0, &b.0).then(a.1.cmp(&b.1));
    if places.end < keyed.len() {
        keyed.select_nth_unstable_by(places.end, order);
        keyed.truncate(places.end);
    }
    if places.start > 0 {
        keyed.select_nth_unstable_by(places.start, order);
    }
    keyed[places.clone()].sort_unstable_by(order);
    keyed[places].iter().map(|(_, index)| *index).collect()
}

#[cfg(test)]
mod tests {
    use web::Query;

    use super::*;

    const FRUIT: [(&str, Option<i64>); 5] =
        [("pear", Some(3)), ("Apple", None), ("plum", Some(1)), ("fig", Some(3)), ("pineapple", Some(2))];

    fn names(query: &str) -> Vec<&'static str> {
        let request = Request { query: Query::parse(query), ..Request::default() };
        let table = Table::new("t", "Fruit", FRUIT)
            .column(Column::text("Name", |(name, _)| name))
            .column(Column::number("Size", |(_, size)| size, format::count));
        let page = table.render(&request).unwrap().0;
        let mut found: Vec<_> =
            FRUIT.iter().filter_map(|(name, _)| Some((page.find(&format!(">{name}<"))?, *name))).collect();
        found.sort_unstable();
        found.into_iter().map(|(_, name)| name).collect()
    }

    #[test]
    fn ties_keep_their_order_and_blanks_come_last() {
        assert_eq!(names("t.sort=size"), ["plum", "pineapple", "pear", "fig", "Apple"]);
        assert_eq!(names("t.sort=Size&t.desc=true"), ["pear", "fig", "pineapple", "plum", "Apple"]);
    }

    #[test]
    fn pages_divide_the_sorted_rows_and_one_past_the_end_is_the_last() {
        let page = |page: usize| names(&format!("t.sort=Size&t.pageSize=2&t.page={page}"));
        assert_eq!([page(1), page(2), page(3)].concat(), names("t.sort=Size"));
        assert_eq!(page(usize::MAX), ["Apple"]);
    }

    #[test]
    fn a_search_ignores_case_and_is_no_pattern() {
        assert_eq!(names("t.search=APPLE"), ["Apple", "pineapple"]);
        assert!(names("t.search=p.*&t.sort=Name").is_empty());
    }
}
