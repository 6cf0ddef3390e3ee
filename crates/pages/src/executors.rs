//! Executors: their work, their memory, and why any were lost.

use maud::{Markup, html};
use model::{Application, Executor, PEAK_NAMES, Process};
use web::{Opened, Reply, Request, Result};

use crate::frame::{self, Tab, last_moment};
use crate::links::{log_links, web_links};
use crate::ui::format::{bytes, count, duration, shorten};
use crate::ui::{
    Bar, Column, Facts, Span, Table, Timeline, Tone, badge, clipped, filter_by_status, heading, some_of,
    swatch,
};

/// Each state's value in an address, its name and its tone.
const STATES: [(&str, &str, Tone); 3] = [
    ("active", "Active", Tone::Good),
    ("excluded", "Excluded", Tone::Warn),
    ("removed", "Removed", Tone::Idle),
];

/// Titles for the peaks that are sizes, which come first among [`PEAK_NAMES`].
const PEAK_SIZES: [&str; 16] = [
    "JVM heap",
    "JVM off heap",
    "Execution",
    "Execution off heap",
    "Storage",
    "Storage off heap",
    "Unified",
    "Unified off heap",
    "Direct pool",
    "Mapped pool",
    "JVM virtual",
    "JVM resident",
    "Python virtual",
    "Python resident",
    "Other virtual",
    "Other resident",
];

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let app = &*opened.app;
    let mut executors: Vec<_> = app.executors.iter().collect();
    executors.sort_by(|a, b| order(a).total_cmp(&order(b)));
    let filters = filter_by_status(request, ("executor", "status"), &STATES, &mut executors, |executor| {
        state(executor)
    });
    let with_peaks: Vec<_> =
        executors.iter().copied().filter(|it| (0..PEAK_SIZES.len()).any(|at| peak(it, at) > 0)).collect();
    let body = html! {
        (heading("Executors", html! {}, html! {}))
        (totals(&executors))
        @if !executors.is_empty() { (timeline(request, app, &executors)?) }
        (table(request, app, executors).filters(filters).render(request)?)
        @if !with_peaks.is_empty() { (peaks(request, with_peaks)?) }
        @if !app.processes.is_empty() { (processes(request, app)?) }
    };
    Ok(frame::application(request, opened, Tab::Executors, "Executors", body))
}

/// An index into [`STATES`].
fn state(executor: &Executor) -> usize {
    if executor.removed.is_some() { 2 } else { executor.excluded.into() }
}

/// The driver, then the others by number.
fn order(executor: &Executor) -> f64 {
    executor.id.parse::<u64>().map_or(-1.0, |number| number as f64)
}

fn peak(executor: &Executor, index: usize) -> i64 {
    executor.peaks.as_ref().map_or(0, |peaks| peaks[index].max(0))
}

fn totals(executors: &[&Executor]) -> Facts {
    let sum = |read: fn(&Executor) -> i64| executors.iter().map(|it| read(it)).fold(0, i64::saturating_add);
    let some = |read, show: fn(i64) -> String| Some(sum(read)).filter(|&sum| sum != 0).map(show);
    let storage =
        html! { (bytes(sum(|it| it.memory_used))) " " small { "of " (bytes(sum(|it| it.max_memory))) } };
    Facts::default()
        .with("Cores", count(sum(|it| it.cores)))
        .with("Tasks done", count(sum(|it| it.counts.completed)))
        .with_some("Tasks failed", some(|it| it.counts.failed, count))
        .with("Task time", duration(sum(|it| it.task_time)))
        .with("GC time", duration(sum(|it| it.gc_time)))
        .with_some("Input", some(|it| it.input_bytes, bytes))
        .with_some("Shuffle read", some(|it| it.shuffle_read_bytes, bytes))
        .with_some("Shuffle write", some(|it| it.shuffle_write_bytes, bytes))
        .with("Storage memory", storage)
}

fn timeline(request: &Request, app: &Application, executors: &[&Executor]) -> Result<Markup> {
    let end = last_moment(app);
    let first = executors.iter().map(|executor| executor.added).filter(|&added| added > 0).min();
    let start = Some(app.summary.started).filter(|&time| time > 0).or(first).unwrap_or(0);
    let lifetime = |executor: &Executor| Span { start: executor.added, end: executor.removed.unwrap_or(end) };
    let mut timeline = Timeline::new(request, Span { start, end })?;
    timeline.add("Executors", executors.iter().map(|&executor| (lifetime(executor), executor)), |executor| {
        let label =
            format!("{} {}", shorten(&executor.id, 20), shorten(executor.address().unwrap_or(""), 80));
        let reason = shorten(executor.removal_reason.as_deref().unwrap_or(""), 200);
        let tooltip = format!("Executor {label}\n{reason}");
        Bar { tone: STATES[state(executor)].2, tooltip, label, link: None, phases: Vec::new() }
    });
    timeline.add_count(
        "Stages",
        Tone::Busy,
        app.stages
            .iter()
            .filter_map(|stage| Some(Span { start: stage.submitted?, end: stage.completed.unwrap_or(end) })),
    );
    Ok(timeline.render(html! { @for (_, name, tone) in STATES { (swatch(tone, name)) } }))
}

fn id_column<'a>() -> Column<'a, &'a Executor> {
    Column::new("Executor", |executor: &Executor| html! { (shorten(&executor.id, 20)) })
        .sorted_by(|it| Some(order(it)))
}

fn table<'a>(
    request: &'a Request,
    app: &'a Application,
    executors: Vec<&'a Executor>,
) -> Table<'a, &'a Executor> {
    let has_profiles = executors.iter().any(|executor| executor.resource_profile_id != 0);
    let address = move |executor: &Executor| {
        let resources =
            executor.resources.iter().map(|(name, units)| format!("{} {}", units.len(), shorten(name, 20)));
        html! {
            (clipped(executor.address().unwrap_or("")))
            @if let Some(reason) = &executor.removal_reason { small.clip title=(shorten(reason, 500)) { (shorten(reason, 200)) } }
            @if !executor.resources.is_empty() { small { (some_of(resources, 3)) " " } }
            small { (log_links(request, app, executor)) }
        }
    };
    let status = |executor: &Executor| badge(STATES[state(executor)].2, STATES[state(executor)].1);
    let gc = |executor: &Executor| {
        // Spark's own page marks a tenth of the task time too.
        let is_high = executor.gc_time >= 1000 && executor.gc_time > executor.task_time / 10;
        html! { @if executor.gc_time != 0 { span.outlier[is_high] { (duration(executor.gc_time)) } } }
    };
    let failed = |executor: &Executor| html! { @if executor.counts.failed != 0 { span.toned.bad { (count(executor.counts.failed)) } } };
    let amount = |title, read: fn(&Executor) -> i64, show| Column::amount(title, read, show);
    Table::new("executor", "Executors", executors)
        .column(id_column())
        .column(Column::text("Address", |it: &Executor| it.address().unwrap_or("")).shown(address).wide())
        .column(Column::text("Status", |it| STATES[state(it)].1).shown(status))
        .column(amount("Cores", |it| it.cores, count))
        .column_if(
            has_profiles,
            Column::number("Profile", |it: &Executor| Some(it.resource_profile_id.into()), count),
        )
        .column(amount("Running", |it| it.counts.active.max(0), count))
        .column(amount("Tasks done", |it| it.counts.completed, count))
        .column(amount("Failed", |it| it.counts.failed, count).shown(failed))
        .column(amount("Task time", |it| it.task_time, duration))
        .column(amount("GC time", |it| it.gc_time, duration).shown(gc))
        .column(amount("Input", |it| it.input_bytes, bytes))
        .column(amount("Shuffle read", |it| it.shuffle_read_bytes, bytes))
        .column(amount("Shuffle write", |it| it.shuffle_write_bytes, bytes))
        .column(amount("Blocks", |it| it.rdd_blocks, count))
        .column(amount("In memory", |it| it.memory_used, bytes))
        .column(amount("On disk", |it| it.disk_used, bytes))
        .column(Column::time("Added", |it: &Executor| Some(it.added).filter(|&added| added > 0)))
        .column(
            Column::number("Lived", |it: &Executor| Some(it.removed?.saturating_sub(it.added)), duration)
                .optional(),
        )
        .searching(|executor| &executor.id)
        .searching(|executor| executor.removal_reason.as_deref().unwrap_or(""))
        .when_empty("The log has no such executors.")
}

fn peaks(request: &Request, executors: Vec<&Executor>) -> Result<Markup> {
    let mut table =
        Table::new("peak", "Peak memory", executors).column(id_column()).searching(|it| &it.id).short();
    for (index, title) in PEAK_SIZES.into_iter().enumerate() {
        table = table.column(
            Column::amount(title, move |executor| peak(executor, index), bytes).hint(PEAK_NAMES[index]),
        );
    }
    table.render(request)
}

fn processes(request: &Request, app: &Application) -> Result<Markup> {
    Table::new("process", "Other processes", &app.processes)
        .column(Column::text("Process", |process: &Process| &process.id))
        .column(Column::text("Address", |process: &Process| &process.host_port).wide())
        .column(Column::amount("Cores", |process: &Process| process.cores, count))
        .column(Column::time("Added", |process: &Process| Some(process.added)))
        .column(Column::new("Logs", |process: &Process| web_links(&process.logs)).optional())
        .short()
        .render(request)
}
