//! The settings that an application ran with. They were redacted before they were stored.

use maud::{Markup, html};
use model::{Application, Pairs, ResourceProfile};
use web::{Opened, Reply, Request, Result};

use crate::frame::{self, Tab};
use crate::ui::format::{count, shorten};
use crate::ui::{Column, Facts, Table, chips, heading, some_of};

/// Characters for the values of a page, and for each at least.
const PAGE_ROOM: usize = 100_000;
const LEAST_ROOM: usize = 800;

/// A section's name, and one of its keys and values.
type Row<'a> = (&'a str, &'a (String, String));

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let app = &*opened.app;
    if request.query.text("format") == Some("conf") {
        return Ok(Reply::text(as_properties(&app.spark_properties)).as_file("spark-defaults.conf"));
    }
    let environment = app.load(&app.environment)?;
    let sections = [
        ("Spark", &app.spark_properties),
        ("Hadoop", &environment.hadoop),
        ("System", &environment.system),
        ("Metrics", &environment.metrics),
        ("Classpath", &environment.classpath),
    ];
    let mut choices = vec![("", "All", sections.iter().map(|(_, pairs)| pairs.len()).sum())];
    choices.extend(sections.map(|(name, pairs)| (name, name, pairs.len())));
    let chosen = request.query.text("section");
    let shown =
        sections.into_iter().filter(|(name, _)| chosen.is_none_or(|it| it.eq_ignore_ascii_case(name)));
    let rows = shown.flat_map(|(name, pairs)| pairs.iter().map(move |pair| (name, pair)));
    let properties = pair_table("property", "Properties", rows)
        .column_if(chosen.is_none(), Column::new("Section", |(name, _): Row| html! { small { (name) } }))
        .filters(chips(request, "property", "section", &choices))
        .long()
        .when_empty("The log has no such properties.");

    let short = |text: &Option<String>| text.as_deref().map(|text| shorten(text, 100).into_owned());
    let facts = Facts::default()
        .with("Spark", shorten(&app.summary.spark_version, 40))
        .with_some("Scala", short(&environment.scala_version).map(|version| version.replace("version ", "")))
        .with_some("Java", short(&environment.java_version))
        .with_some("Java home", short(&environment.java_home));
    let download = html! { .actions.chips { a href=(request.link_with(&[("format", "conf")])) { "Download as spark-defaults.conf" } } };
    let body = html! {
        (heading("Environment", download, html! {}))
        (facts)
        (properties.render(request)?)
        @if !app.resource_profiles.is_empty() { (resource_profiles(request, app)?) }
    };
    Ok(frame::application(request, opened, Tab::Environment, "Environment", body))
}

/// A table of keys and values.
pub fn pairs(request: &Request, name: &str, title: &str, pairs: &Pairs) -> Result<Markup> {
    pair_table(name, title, pairs.iter().map(|pair| ("", pair))).short().render(request)
}

fn pair_table<'a>(name: &'a str, title: &'a str, rows: impl Iterator<Item = Row<'a>>) -> Table<'a, Row<'a>> {
    let rows: Vec<_> = rows.collect();
    // A search that leaves few long values shows them whole.
    let long_values = rows.iter().filter(|(_, (_, value))| value.len() > LEAST_ROOM).count();
    let room = (PAGE_ROOM / long_values.max(1)).max(LEAST_ROOM);
    let key = Column::text("Name", |(_, (key, _)): Row| key)
        .shown(|(_, (key, _))| html! { code { (shorten(key, 250)) } });
    let value = Column::text("Value", |(_, (_, value)): Row| value).shown(move |(_, (_, value))| {
        html! {
            @if value.len() <= 200 { code { (value) } }
            @else { details { summary { code { (shorten(value, 70)) } } code { (shorten(value, room)) } } }
        }
    });
    Table::new(name, title, rows).column(key.wide()).column(value.wide())
}

fn resource_profiles(request: &Request, app: &Application) -> Result<Markup> {
    let executor = |profile: &ResourceProfile| {
        let requests = profile.executor_requests.iter().map(|request| {
            let is_memory =
                request.resource.to_lowercase().contains("memory") || request.resource == "offHeap";
            html! {
                (shorten(&request.resource, 30)) " " (count(request.amount)) @if is_memory { " MiB" }
                @if !request.vendor.is_empty() { " (" (shorten(&request.vendor, 30)) ")" }
            }
        });
        some_of(requests, 12)
    };
    let task = |profile: &ResourceProfile| {
        some_of(
            profile.task_requests.iter().map(|(name, amount)| html! { (shorten(name, 30)) " " (amount) }),
            12,
        )
    };
    Table::new("profile", "Resource profiles", &app.resource_profiles)
        .column(Column::id("Profile", |profile: &ResourceProfile| profile.id.into()))
        .column(Column::new("Each executor", executor).wide())
        .column(Column::new("Each task", task).wide())
        .short()
        .render(request)
}

/// Java's properties format, as Spark reads it: UTF-8, with escapes that keep each pair on its line.
fn as_properties(pairs: &Pairs) -> String {
    let escape = |text: &str, special: &str| -> String {
        let letter = |letter: char| match letter {
            _ if letter.is_control() => format!("\\u{:04x}", letter as u32),
            _ if special.contains(letter) => format!("\\{letter}"),
            _ => letter.to_string(),
        };
        text.chars().map(letter).collect()
    };
    pairs.iter().map(|(key, value)| format!("{}={}\n", escape(key, "\\ =:#!"), escape(value, "\\"))).collect()
}
