//! A stage's tasks, as a table and on a timeline. There may be a million, so a column is decoded whole
//! only to sort or search by it, and a task only to show it.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use maud::{Markup, html};
use model::{Application, Column as Field, Metric, Stage, Task, TaskStatus, Tasks, TextId};
use web::{Request, Result};

use super::measures::MEASURES;
use crate::failure::root_cause;
use crate::frame::last_moment;
use crate::links::log_links;
use crate::ui::format::{duration, shorten, time};
use crate::ui::{Bar, Column, Span, Table, Timeline, Tone, badge, chips, preformatted, some_of, swatch};

/// In the order of [`TaskStatus`]: its value in an address, its name and its tone.
const STATUSES: [(&str, &str, Tone); 5] = [
    ("running", "Running", Tone::Busy),
    ("fetching", "Getting result", Tone::Busy),
    ("success", "Succeeded", Tone::Good),
    ("failed", "Failed", Tone::Bad),
    ("killed", "Killed", Tone::Idle),
];

/// The parts of a task's time, in their order, with the series that colours each.
const PHASES: [(&str, usize); 7] = [
    ("Scheduler delay", 6),
    ("Deserializing", 4),
    ("Shuffle read", 2),
    ("Computing", 0),
    ("Shuffle write", 3),
    ("Serializing", 1),
    ("Getting result", 5),
];

/// `PROCESS_LOCAL` as `process local`.
pub fn locality(level: &str) -> String {
    shorten(level, 30).to_lowercase().replace('_', " ")
}

/// One field of every task.
struct Values<'a> {
    tasks: &'a Tasks,
    field: Field,
    all: OnceCell<Vec<i64>>,
}

impl Values<'_> {
    fn at(&self, position: usize) -> i64 {
        self.all.get_or_init(|| self.tasks.column(self.field))[position]
    }
}

pub fn table(request: &Request, app: &Application, stage: &Stage, tasks: &Tasks) -> Result<Markup> {
    let values = |field| Values { tasks, field, all: OnceCell::new() };
    let [id, index, status, launched, executor, host, place, error] = &[
        Field::Id,
        Field::Index,
        Field::Status,
        Field::Launched,
        Field::Executor,
        Field::Host,
        Field::Locality,
        Field::Error,
    ]
    .map(values);
    let all_metrics = request.query.text("metrics").is_some();
    let measures = MEASURES
        .iter()
        .filter(|measure| (measure.is_main || all_metrics) && measure.occurs_in(&stage.work().metrics));
    let measures: Vec<_> = measures.map(|measure| (measure, values(measure.column))).collect();

    let mut counts = [0; STATUSES.len()];
    (0..tasks.len()).for_each(|at| counts[status.at(at) as usize] += 1);
    let mut choices = vec![("", "All", tasks.len())];
    choices.extend(STATUSES.iter().zip(counts).map(|(&(value, name, _), count)| (value, name, count)));
    let wanted = STATUSES.map(|(value, ..)| {
        request.query.text("status").is_none_or(|chosen| value.eq_ignore_ascii_case(chosen))
    });
    let rows = (0..tasks.len()).filter(|&at| wanted[status.at(at) as usize]);
    let filters = html! {
        (chips(request, "task", "status", &choices))
        .chips {
            a href={ (request.link_with(&[("metrics", if all_metrics { "" } else { "all" })])) "#task" }
                aria-current=[all_metrics.then_some("true")] { "Every metric" }
        }
    };

    let text = |id: i64| u32::try_from(id).map_or("", |id| app.text(TextId(id)));
    let index_cell = |at| {
        let task = tasks.get(at);
        html! {
            (task.index)
            @if task.attempt > 0 { " " small { "attempt " (task.attempt) } }
            @if task.speculative { " " small { "speculative" } }
        }
    };
    let status_cell = |at| {
        let (_, name, tone) = STATUSES[status.at(at) as usize];
        badge(tone, name)
    };
    let mut table = Table::new("task", "Tasks", rows)
        .column(Column::id("Task", |at| id.at(at)))
        .column(Column::new("Index", index_cell).sorted_by(|at| Some(index.at(at) as f64)))
        .column(Column::text("Status", |at| STATUSES[status.at(at) as usize].1).shown(status_cell))
        .column(
            Column::text("Executor", |at| text(executor.at(at)))
                .shown(|at| executor_cell(request, app, app.text(tasks.get(at).executor))),
        )
        .column(
            Column::text("Host", |at| text(host.at(at))).shown(|at| host_cell(app.text(tasks.get(at).host))),
        )
        .column_if(
            all_metrics,
            Column::text("Locality", |at| text(place.at(at)))
                .shown(|at| html! { (locality(app.text(tasks.get(at).locality))) }),
        )
        .column(
            Column::time("Launched", |at| Some(launched.at(at)))
                .shown(|at| html! { (time(tasks.get(at).launched)) }),
        );
    for (measure, values) in &measures {
        let cell = |at| {
            let task = tasks.get(at);
            html! { @if task.status.has_ended() { ((measure.show)(measure.of_task(&task))) } }
        };
        let key = |at| TaskStatus::ALL[status.at(at) as usize].has_ended().then(|| values.at(at));
        table = table.column(Column::number(measure.title, key, measure.show).shown(cell));
    }
    let has_errors = counts[TaskStatus::Failed as usize] + counts[TaskStatus::Killed as usize] > 0;
    let updates = Column::new("Accumulators", |at| accumulator_updates(&tasks.get(at))).wide();
    table
        .column_if(all_metrics && !stage.accumulators.is_empty(), updates)
        .column_if(
            has_errors,
            Column::text("Error", |at| text(error.at(at))).shown(|at| error_cell(text(error.at(at)))).wide(),
        )
        .ascending("Task")
        .filters(filters)
        .when_empty("The stage has no such tasks.")
        .render(request)
}

fn executor_cell(request: &Request, app: &Application, id: &str) -> Markup {
    html! {
        (shorten(id, 40))
        @if let Some(executor) = app.executor(id) { " " small { (log_links(request, app, executor)) } }
    }
}

fn host_cell(host: &str) -> Markup {
    html! { span title=[(host.len() > 20).then(|| shorten(host, 200))] { (shorten(host, 20)) } }
}

fn error_cell(error: &str) -> Markup {
    html! { @if !error.is_empty() { details { summary { (shorten(root_cause(error), 70)) } (preformatted(error, 1200)) } } }
}

fn accumulator_updates(task: &Task) -> Markup {
    let update = |accumulator: &model::Accumulator| {
        let [name, update] = [&accumulator.name, &accumulator.update]
            .map(|text| shorten(text.as_deref().unwrap_or_default(), 40));
        format!("{name}: {update}")
    };
    some_of(task.accumulators.iter().map(update), 4)
}

pub fn timeline(request: &Request, app: &Application, tasks: &Tasks) -> Result<Markup> {
    let [launched, mut durations, statuses] =
        [Field::Launched, Field::Duration, Field::Status].map(|field| tasks.column(field));
    let status = |at: usize| TaskStatus::ALL[statuses[at] as usize];
    // An unfinished task is timed to the date of its file, which may be that of a copy made years later.
    if (0..tasks.len()).any(|at| !status(at).has_ended()) {
        let known =
            |at: usize| launched[at].saturating_add(if status(at).has_ended() { durations[at] } else { 0 });
        let end = (0..tasks.len()).map(known).fold(last_moment(app), i64::max);
        for (duration, launched) in durations.iter_mut().zip(&launched) {
            *duration = end.saturating_sub(*launched).min(*duration);
        }
    }
    let span = |at: usize| Span { start: launched[at], end: launched[at].saturating_add(durations[at]) };
    let start = launched.iter().copied().min().unwrap_or(0);
    let end = (0..tasks.len()).map(|at| span(at).end).max().unwrap_or(start);
    let mut timeline = Timeline::new(request, Span { start, end })?;

    let shown = (0..tasks.len()).filter(|&at| timeline.shows(span(at)));
    if !Timeline::has_room_for(shown.clone().take(10_000).count()) {
        timeline.add("Tasks", (0..tasks.len()).map(|at| (span(at), at)), |at| bar(&tasks.get(at)));
        timeline.add_count(
            "Failed",
            Tone::Bad,
            (0..tasks.len()).filter(|&at| status(at) == TaskStatus::Failed).map(span),
        );
        return Ok(timeline.render(key()));
    }
    let mut by_executor: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (at, task) in shown.map(|at| (at, tasks.get(at))) {
        // Shorter ids first, which puts numbers in order.
        let executor = app.text(task.executor);
        by_executor.entry((executor.len(), executor)).or_default().push((span(at), task));
    }
    for ((_, executor), tasks) in by_executor {
        timeline.add(&format!("Executor {}", shorten(executor, 20)), tasks, |task| bar(&task));
    }
    Ok(timeline.render(key()))
}

fn key() -> Markup {
    html! { @for (name, series) in PHASES { (swatch(format!("series-{series}"), name)) } (swatch(Tone::Bad, "Failed")) }
}

fn bar(task: &Task) -> Bar {
    let metrics = &task.metrics;
    let (read, write) =
        (metrics[Metric::ShuffleFetchWaitTime], metrics[Metric::ShuffleWriteTime] / 1_000_000);
    let lengths = [
        task.scheduler_delay(),
        metrics[Metric::DeserializeTime],
        read,
        metrics[Metric::RunTime].saturating_sub(read).saturating_sub(write),
        write,
        metrics[Metric::ResultSerializationTime],
        task.getting_result_time(),
    ];
    let (_, status, tone) = STATUSES[task.status as usize];
    let took =
        if task.status.has_ended() { format!(" · {}", duration(task.duration)) } else { String::new() };
    let phases = PHASES.iter().map(|&(_, series)| series).zip(lengths);
    Bar {
        tone,
        label: String::new(),
        tooltip: format!("Task {} (index {})\n{status}{took}", task.id, task.index),
        link: None,
        phases: phases.filter(|_| task.status == TaskStatus::Success).collect(),
    }
}
