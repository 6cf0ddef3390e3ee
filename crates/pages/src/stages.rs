//! Lists of stages: all of them, a pool's, or a job's. Skew, spill and GC show without opening each.

use std::collections::BTreeMap;

use maud::{Markup, Render, html};
use model::{Application, Metric, Stage, StageStatus};
use web::{Error, Opened, Reply, Request, Result};

use crate::frame::{self, Tab};
use crate::links::Links;
use crate::ui::format::{bytes, count, duration, shorten};
use crate::ui::{
    Column, Facts, Table, Tone, badge, chips, clipped, heading, progress, some_of, status_choices,
};
use crate::{failure, spark_paging};

/// In the order of [`StageStatus`]: its value in an address, its name and its tone.
const STATUSES: [(&str, &str, Tone); 5] = [
    ("pending", "Pending", Tone::Idle),
    ("active", "Running", Tone::Busy),
    ("complete", "Complete", Tone::Good),
    ("failed", "Failed", Tone::Bad),
    ("skipped", "Skipped", Tone::Idle),
];

/// Skew or GC that costs less than this many milliseconds is noise, whatever its ratio.
const NOTICEABLE: i64 = 1000;

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let request = &spark_paging::translate(request);
    let (app, links) = (&*opened.app, Links::new(request, &opened.entry));
    let pools = pools(app);
    let pool_links = pools.iter().map(|(name, stages)| html! { a href=(links.pool(name)) { (shorten(name, 40)) } " " small { (count(stages)) } });
    let has_pools = pools.len() > 1
        || app.property("spark.scheduler.mode").is_some_and(|mode| mode.eq_ignore_ascii_case("fair"));
    let stages: Vec<_> = app.stages.iter().collect();
    let body = html! {
        (heading("Stages", html! {}, html! {}))
        (totals(&stages).with_some("Pools", has_pools.then(|| some_of(pool_links, 8))))
        (table(request, app, &links, stages)?)
    };
    Ok(frame::application(request, opened, Tab::Stages, "Stages", body))
}

pub fn pool(request: &Request, opened: &Opened) -> Result<Reply> {
    let request = &spark_paging::translate(request);
    let (app, links) = (&*opened.app, Links::new(request, &opened.entry));
    let name = request.query.required_text("poolname")?;
    let stages: Vec<_> = app.stages.iter().filter(|stage| pool_of(app, stage) == name).collect();
    if stages.is_empty() {
        let known: Vec<_> = pools(app).into_keys().take(30).map(|name| shorten(name, 60)).collect();
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        return Err(Error::not_found(format!("No stage ran in a pool named {name}. The log has: {known}.")));
    }
    let title = format!("Pool {name}");
    let body = html! { (heading(&title, html! {}, html! {})) (totals(&stages)) (table(request, app, &links, stages)?) };
    Ok(frame::application(request, opened, Tab::Stages, &title, body))
}

/// Empty for a stage that was never handed to a pool.
fn pool_of<'a>(app: &'a Application, stage: &Stage) -> &'a str {
    if stage.status.was_submitted() { app.text(stage.pool) } else { "" }
}

/// How many stages each pool ran.
fn pools(app: &Application) -> BTreeMap<&str, usize> {
    let mut pools = BTreeMap::new();
    for name in app.stages.iter().map(|stage| pool_of(app, stage)).filter(|name| !name.is_empty()) {
        *pools.entry(name).or_default() += 1;
    }
    pools
}

fn totals(stages: &[&Stage]) -> Facts {
    let mut sum = model::Metrics::default();
    stages.iter().filter_map(|stage| stage.work.as_ref()).for_each(|work| sum += &work.metrics);
    let size = |size: i64| (size > 0).then(|| bytes(size));
    Facts::default()
        .with("Time in tasks", duration(sum[Metric::RunTime]))
        .with("Time in GC", duration(sum[Metric::GcTime]))
        .with_some("Input", size(sum[Metric::InputBytes]))
        .with_some("Output", size(sum[Metric::OutputBytes]))
        .with_some("Shuffle read", size(sum.shuffle_read_bytes()))
        .with_some("Shuffle write", size(sum[Metric::ShuffleWriteBytes]))
        .with_some("Spill to disk", size(sum[Metric::DiskSpilled]))
}

pub fn tone(stage: &Stage) -> Tone {
    STATUSES[stage.status as usize].2
}

/// `7`, or `7.1` for a retry.
pub fn number(stage: &Stage) -> String {
    if stage.key.attempt == 0 { stage.key.id.to_string() } else { stage.key.to_string() }
}

pub fn status_badge(app: &Application, stage: &Stage) -> Markup {
    match STATUSES[stage.status as usize] {
        _ if stage.status == StageStatus::Active && app.summary.ended.is_some() => {
            badge(Tone::Idle, "Never ended")
        }
        (_, name, tone) => badge(tone, name),
    }
}

pub fn task_progress(stage: &Stage) -> Markup {
    let work = stage.work();
    html! { @if stage.status != StageStatus::Skipped { (progress(work.completed_indices, stage.task_count.into(), work.counts.failed)) } }
}

/// A sign of trouble in a stage, and whether it is bad enough to mark.
#[derive(Clone, Copy)]
pub struct Symptom {
    value: f64,
    is_outlier: bool,
    word: fn(f64) -> String,
}

impl Symptom {
    /// The longest task's duration over the median's.
    pub fn skew(stage: &Stage) -> Option<Self> {
        let work = stage.work();
        let value = work.longest_duration as f64 / work.median_duration.max(1) as f64;
        let is_outlier =
            value >= 5.0 && work.longest_duration.saturating_sub(work.median_duration) >= NOTICEABLE;
        let word = |ratio: f64| format!("{ratio:.*}×", usize::from(ratio < 9.95));
        (work.counts.completed > 1 && work.longest_duration > 0).then_some(Self { value, is_outlier, word })
    }

    /// The part of the tasks' time that went to garbage collection.
    pub fn gc(stage: &Stage) -> Option<Self> {
        let [gc, run] = [Metric::GcTime, Metric::RunTime].map(|metric| stage.work().metrics[metric]);
        let value = (gc as f64 / run as f64).min(1.0);
        let word = |share: f64| format!("{:.0}%", 100.0 * share);
        (run > 0).then_some(Self { value, is_outlier: value >= 0.1 && gc >= NOTICEABLE, word })
    }

    /// Bytes spilled to disk.
    pub fn spill(stage: &Stage) -> Option<Self> {
        let spilled = stage.work().metrics[Metric::DiskSpilled];
        (spilled > 0).then_some(Self {
            value: spilled as f64,
            is_outlier: true,
            word: |size| bytes(size as i64),
        })
    }
}

impl Render for Symptom {
    fn render(&self) -> Markup {
        html! { span.outlier[self.is_outlier] { ((self.word)(self.value)) } }
    }
}

fn is_outlier(stage: &Stage) -> bool {
    let symptoms = [Symptom::skew, Symptom::gc, Symptom::spill];
    stage.work.is_some()
        && symptoms.iter().any(|symptom| symptom(stage).is_some_and(|symptom| symptom.is_outlier))
}

fn symptom_column<'a>(title: &'a str, of: fn(&Stage) -> Option<Symptom>) -> Column<'a, &'a Stage> {
    let cell = move |stage| html! { @if let Some(symptom) = of(stage) { (symptom) } };
    Column::new(title, cell).sorted_by(move |stage| Some(of(stage)?.value)).on_the_right().optional()
}

/// A table of these stages, under the name `stage`, with a filter by `status`.
pub fn table(request: &Request, app: &Application, links: &Links, mut stages: Vec<&Stage>) -> Result<Markup> {
    let mut choices = status_choices(&STATUSES, &stages, |stage| stage.status as usize);
    choices.push(("outlier", "Outliers", stages.iter().filter(|stage| is_outlier(stage)).count()));
    match request.query.text("status") {
        Some("outlier") => stages.retain(|stage| is_outlier(stage)),
        Some(chosen) => stages.retain(|stage| STATUSES[stage.status as usize].0.eq_ignore_ascii_case(chosen)),
        None => {}
    }

    let optional_text = |text: Option<_>| text.map_or("", |text| app.text(text));
    let description = |stage: &Stage| {
        html! {
            a href=(links.stage(stage.key)) { (clipped(app.text(stage.name))) }
            @if let Some(description) = stage.description { small { (clipped(app.text(description))) } }
            @if let Some(failure) = stage.failure { (failure::root_line(app.text(failure))) }
        }
    };
    let tasks = |stage: &Stage| match stage.done_by {
        Some(key) if stage.status == StageStatus::Skipped => {
            html! { small { "done by " a href=(links.stage(key)) { "stage " (key.id) } } }
        }
        None if stage.status == StageStatus::Skipped => html! { small { "never ran" } },
        _ => task_progress(stage),
    };
    let mut pools = stages.iter().filter(|stage| stage.status.was_submitted()).map(|stage| stage.pool);
    let several_pools = pools.next().is_some_and(|first| pools.any(|pool| pool != first));
    let size = |title, metric: Metric| {
        Column::amount(title, move |stage: &Stage| stage.work().metrics[metric], bytes)
    };
    Table::new("stage", "Stages", stages)
        .column(
            Column::id("Stage", |stage: &Stage| stage.key.id.into()).shown(|stage| html! { (number(stage)) }),
        )
        .column(Column::text("Description", |stage: &Stage| app.text(stage.name)).shown(description).wide())
        .column_if(several_pools, Column::text("Pool", |stage| pool_of(app, stage)))
        .column(
            Column::text("Status", |stage: &Stage| stage.status.name())
                .shown(|stage| status_badge(app, stage)),
        )
        .column(Column::time("Submitted", |stage: &Stage| stage.submitted))
        .column(Column::number("Duration", Stage::duration, duration))
        .column(
            Column::new("Tasks", tasks)
                .sorted_by(|stage| stage.status.was_submitted().then_some(stage.task_count.into())),
        )
        .column(size("Input", Metric::InputBytes))
        .column(size("Output", Metric::OutputBytes))
        .column(Column::amount(
            "Shuffle read",
            |stage: &Stage| stage.work().metrics.shuffle_read_bytes(),
            bytes,
        ))
        .column(size("Shuffle write", Metric::ShuffleWriteBytes))
        .column(symptom_column("Spill", Symptom::spill).hint("Spilled to disk"))
        .column(
            symptom_column("Skew", Symptom::skew)
                .hint("The longest task over the median. Marked from 5×, if that is a second or more"),
        )
        .column(
            symptom_column("GC", Symptom::gc)
                .hint("The share of task time. Marked from 10%, if that is a second or more"),
        )
        .searching(|stage| optional_text(stage.description))
        .searching(|stage| optional_text(stage.failure))
        .descending("Stage")
        .filters(chips(request, "stage", "status", &choices))
        .when_empty("The log has no such stages.")
        .render(request)
}
