//! The parts that pages are made of. They know nothing of Spark.

mod column;
mod finder;
pub mod format;
mod table;
mod timeline;

use maud::{Markup, PreEscaped, Render, html};
use web::Request;

pub use self::column::Column;
pub use self::finder::Finder;
pub use self::table::Table;
pub use self::timeline::{Bar, Span, Timeline};

/// A colour with a meaning. It renders as its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Busy,
    Warn,
    Idle,
}

impl Render for Tone {
    fn render_to(&self, class: &mut String) {
        class.push_str(match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Busy => "busy",
            Self::Warn => "warn",
            Self::Idle => "idle",
        });
    }
}

pub fn badge(tone: Tone, text: impl Render) -> Markup {
    html! { span class={ "badge " (tone) } { (text) } }
}

/// A tinted box. A `strong` that opens it, or opens its paragraph, takes the tone's colour.
pub fn notice(tone: Tone, body: Markup) -> Markup {
    html! { div class={ "notice " (tone) } { (body) } }
}

/// A page's title. `beside` follows it on its line, and `under` is a quiet line below.
pub fn heading(title: &str, beside: Markup, under: Markup) -> Markup {
    html! {
        .heading {
            h1 { (format::shorten(title, 200)) }
            (beside)
            @if !under.0.is_empty() { .under { (under) } }
        }
    }
}

/// A row of named figures.
#[derive(Default)]
pub struct Facts(Vec<Markup>);

impl Facts {
    /// A value that renders as nothing is left out.
    pub fn with(mut self, name: &str, value: impl Render) -> Self {
        let value = value.render();
        if !value.0.is_empty() {
            self.0.push(html! { div { dt { (name) } dd { (value) } } });
        }
        self
    }

    pub fn with_some(self, name: &str, value: Option<impl Render>) -> Self {
        self.with(name, html! { @if let Some(value) = value { (value) } })
    }
}

impl Render for Facts {
    fn render(&self) -> Markup {
        html! { dl.facts { @for fact in &self.0 { (fact) } } }
    }
}

pub fn panel(id: &str, title: &str, body: Markup) -> Markup {
    panel_with(id, title, html! {}, body)
}

/// `tools` go at the right of the title.
pub fn panel_with(id: &str, title: &str, tools: Markup, body: Markup) -> Markup {
    html! { section.panel id=(id) { header { h2 { (title) } .tools { (tools) } } .body { (body) } } }
}

/// A graph that can be panned and zoomed. It opens with the card whose id is `focus` in sight.
pub fn graph_panel(
    id: &str,
    title: &str,
    graph: &draw::Graph,
    focus: &str,
    tools: Markup,
    key: Markup,
) -> Markup {
    // Folding bounds the number of boxes, but not how many edges and scopes a strange log gives each.
    const HEAVIEST: usize = 1_500_000;
    let drawing = graph.inline_svg();
    if drawing.len() > HEAVIEST {
        return panel_with(
            id,
            title,
            tools,
            html! { p.quiet { "This is too large for a page. Download it as SVG or DOT." } },
        );
    }
    html! {
        section.panel id=(id) {
            header {
                h2 { (title) }
                .tools {
                    (tools)
                    button data-do="zoom-out" aria-label="Zoom out" title="Zoom out (-)" { "−" }
                    button data-do="zoom-in" aria-label="Zoom in" title="Zoom in (+, or Ctrl and the wheel)" { "+" }
                    button data-do="fit" title="Show it all (0)" { "Fit" }
                    button data-do="expand" { "Full screen" }
                }
            }
            .with-map {
                .viewport tabindex="0" data-focus=(focus) { (PreEscaped(drawing)) }
                .map hidden aria-hidden="true" {}
            }
            .legend { (key) }
        }
    }
}

/// One entry of a `.legend`. `class` is a [`Tone`], or `series-0` to `series-6`.
pub fn swatch(class: impl Render, name: &str) -> Markup {
    html! { span { span class={ "swatch " (class) } {} (name) } }
}

/// A small bar, filled from the left with these parts of `whole`.
pub fn meter(parts: &[(Tone, i64)], whole: i64) -> Markup {
    let mut left = 0;
    html! {
        svg.meter viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true" {
            @for &(tone, part) in parts.iter().filter(|(_, part)| *part > 0) {
                @let width = (100.0 * part as f64 / whole.max(part) as f64).ceil() as i64;
                rect class=(tone) x=({ left += width; left - width }) width=(width) height="1" {}
            }
        }
    }
}

/// How many of some tasks are done, as a meter and in figures.
pub fn progress(done: i64, all: i64, failed: i64) -> Markup {
    html! {
        (meter(&[(Tone::Good, done)], all)) " " (format::count(done))
        @if all > done { span.quiet { " / " (format::count(all)) } }
        @if failed > 0 { " " small.toned.bad { (format::count(failed)) " failed" } }
    }
}

/// Links that set `parameter` to each `(value, label, count)`, for a table's filters. The empty value
/// stands for all, and a choice that has no rows is left out.
pub fn chips(request: &Request, table: &str, parameter: &str, choices: &[(&str, &str, usize)]) -> Markup {
    let chosen = request.query.text(parameter).unwrap_or("");
    let page = format!("{table}.page");
    let all = choices.first().map_or(0, |&(.., count)| count);
    if chosen.is_empty() && choices.iter().all(|&(.., count)| count == 0 || count == all) {
        return html! { small { (format::count(all)) } };
    }
    html! {
        nav.chips aria-label="Filter" {
            @for &(value, label, count) in choices {
                @let is_chosen = value.eq_ignore_ascii_case(chosen);
                @if count > 0 || is_chosen || value.is_empty() {
                    a href={ (request.link_with(&[(parameter, value), (&page, "")])) "#" (table) }
                        aria-current=[is_chosen.then_some("true")] { (label) " " small { (format::count(count)) } }
                }
            }
        }
    }
}

/// The choices for [`chips`]: all rows, and those of each status. A status is its value in an address, its
/// name and its tone; `status_of` gives a row's place among them.
pub fn status_choices<'a, R>(
    statuses: &[(&'a str, &'a str, Tone)],
    rows: &[R],
    status_of: impl Fn(&R) -> usize,
) -> Vec<(&'a str, &'a str, usize)> {
    let mut choices = vec![("", "All", rows.len())];
    choices.extend(statuses.iter().map(|&(value, name, _)| (value, name, 0)));
    rows.iter().for_each(|row| choices[1 + status_of(row)].2 += 1);
    choices
}

/// Keeps the rows whose status `parameter` asks for, and gives the [`chips`] that choose one.
pub fn filter_by_status<R>(
    request: &Request,
    (table, parameter): (&str, &str),
    statuses: &[(&str, &str, Tone)],
    rows: &mut Vec<R>,
    status_of: impl Fn(&R) -> usize,
) -> Markup {
    let choices = status_choices(statuses, rows, &status_of);
    if let Some(chosen) = request.query.text(parameter) {
        rows.retain(|row| statuses[status_of(row)].0.eq_ignore_ascii_case(chosen));
    }
    chips(request, table, parameter, &choices)
}

/// Carries the request's parameters, but for those that the form itself sets, through a form.
pub fn hidden_fields(request: &Request, except: &[&str]) -> Markup {
    html! {
        @for (name, value) in request.query.pairs().filter(|(name, _)| !except.contains(name)) {
            input type="hidden" name=(name) value=(value);
        }
    }
}

/// Text from a log on one line, with more of it in a tooltip.
pub fn clipped(text: &str) -> Markup {
    let shown = format::shorten(text, 160);
    html! { span.clip title=[(text.len() > 30).then_some(&shown)] { (shown) } }
}

/// Text from a log with its line breaks, cut at `most` characters.
pub fn preformatted(text: &str, most: usize) -> Markup {
    let shown = format::shorten(text, most);
    html! {
        pre tabindex="0" { (shown) }
        @if shown.len() < text.len() { small { "Shortened here from " (format::bytes(text.len() as i64)) "." } }
    }
}

/// The first `most` items with commas between, and how many more there are.
pub fn some_of<T: Render>(items: impl ExactSizeIterator<Item = T>, most: usize) -> Markup {
    let hidden = items.len().saturating_sub(most);
    html! {
        @for (index, item) in items.take(most).enumerate() { @if index > 0 { ", " } (item) }
        @if hidden > 0 { " and " (format::count(hidden)) " more" }
    }
}
