//! The list of jobs, which is an application's first page.

use dag::job_title;
use maud::{Markup, html};
use model::{Application, Executor, Job, JobStatus, StageStatus};
use web::{Opened, Reply, Request, Result};

use crate::applications::Outcome;
use crate::frame::{self, Tab, last_moment};
use crate::links::Links;
use crate::ui::format::{count, duration, shorten, time};
use crate::ui::{
    Bar, Column, Facts, Span, Table, Timeline, Tone, badge, clipped, filter_by_status, heading, progress,
    swatch,
};
use crate::{failure, spark_paging};

/// In the order of [`JobStatus`]: its value in an address, its name and its tone.
const STATUSES: [(&str, &str, Tone); 3] = [
    ("running", "Running", Tone::Busy),
    ("succeeded", "Succeeded", Tone::Good),
    ("failed", "Failed", Tone::Bad),
];

pub fn redirect(request: &Request, opened: &Opened) -> Result<Reply> {
    Ok(Reply::redirect(Links::new(request, &opened.entry).tab(Tab::Jobs)))
}

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let request = &spark_paging::translate(request);
    let (app, links) = (&*opened.app, Links::new(request, &opened.entry));
    let summary = &app.summary;
    let end = last_moment(app);
    let executors = || app.executors.iter().filter(|executor| executor.id != Executor::DRIVER);
    let facts = Facts::default()
        .with("Application", Outcome::badge(summary))
        .with("User", shorten(&summary.user, 60))
        .with("Started", time(summary.started))
        .with("Duration", duration(end.saturating_sub(summary.started)))
        .with("Spark", shorten(&summary.spark_version, 40))
        .with("Scheduling", shorten(app.property("spark.scheduler.mode").unwrap_or("FIFO"), 20))
        .with_some("Executors", Some(executors().count()).filter(|&executors| executors > 0).map(count))
        .with_some("Tasks", summary.totals.as_ref().map(|totals| count(totals.tasks)));

    let first = app.jobs.iter().filter_map(|job| job.submitted).min();
    let start = Some(summary.started).filter(|&time| time > 0).or(first).unwrap_or(0);
    let mut timeline = Timeline::new(request, Span { start, end })?;
    add_to_timeline(&mut timeline, app, &links, &app.jobs);
    let lifetime = |executor: &Executor| Span { start: executor.added, end: executor.removed.unwrap_or(end) };
    timeline.add_count("Executors", Tone::Idle, executors().map(lifetime));

    let body = html! {
        (heading("Jobs", html! {}, html! {}))
        (facts)
        @if !app.jobs.is_empty() { (timeline.render(html! { @for (_, name, tone) in STATUSES { (swatch(tone, name)) } })) }
        (table(request, app, &links, app.jobs.iter().collect())?)
    };
    Ok(frame::application(request, opened, Tab::Jobs, "Jobs", body))
}

pub fn add_to_timeline<'a>(
    timeline: &mut Timeline,
    app: &Application,
    links: &Links,
    jobs: impl IntoIterator<Item = &'a Job>,
) {
    let end = last_moment(app);
    let spans = jobs
        .into_iter()
        .filter_map(|job| Some((Span { start: job.submitted?, end: job.completed.unwrap_or(end) }, job)));
    timeline.add("Jobs", spans, |job| {
        let label = format!("{} {}", job.id, shorten(job_title(app, job), 100));
        Bar {
            tone: STATUSES[job.status as usize].2,
            tooltip: format!("Job {label}\n{}", job.duration().map_or("Not finished".to_owned(), duration)),
            label,
            link: Some(links.job(job.id)),
            phases: Vec::new(),
        }
    });
}

pub fn status_badge(app: &Application, job: &Job) -> Markup {
    match STATUSES[job.status as usize] {
        _ if job.status == JobStatus::Running && app.summary.ended.is_some() => {
            badge(Tone::Idle, "Never ended")
        }
        (_, name, tone) => badge(tone, name),
    }
}

pub fn task_progress(job: &Job) -> Markup {
    let counts = &job.counts;
    let needed = if job.status == JobStatus::Succeeded {
        0
    } else {
        counts.tasks.saturating_sub(counts.skipped_tasks)
    };
    progress(counts.completed_indices, needed, counts.failed_tasks)
}

/// Spark's own counts go wrong where jobs share stages, so these are counted afresh.
pub fn stage_counts(app: &Application, job: &Job) -> Markup {
    let (mut complete, mut failed, mut skipped, mut unfinished) = (0, 0, 0, 0);
    for vertex in dag::stages_of_job(app, job) {
        match vertex.stage.status {
            _ if vertex.is_skipped() => skipped += 1,
            StageStatus::Complete => complete += 1,
            StageStatus::Failed => failed += 1,
            _ => unfinished += 1,
        }
    }
    html! {
        (count(complete))
        @if unfinished > 0 { span.quiet { " / " (count(complete + unfinished)) } }
        @if failed > 0 { " " small.toned.bad { "+ " (count(failed)) " failed" } }
        @if skipped > 0 { " " small { "+ " (count(skipped)) " skipped" } }
    }
}

/// A table of these jobs, under the name `job`, with a filter by `status`.
pub fn table(request: &Request, app: &Application, links: &Links, mut jobs: Vec<&Job>) -> Result<Markup> {
    let filters =
        filter_by_status(request, ("job", "status"), &STATUSES, &mut jobs, |job| job.status as usize);
    let description = |job: &Job| {
        let title = job_title(app, job);
        html! {
            a href=(links.job(job.id)) { (clipped(if title.is_empty() { "(no stages)" } else { title })) }
            @if title != app.text(job.name) { small { (clipped(app.text(job.name))) } }
            @if let Some(failure) = job.failure { (failure::root_line(app.text(failure))) }
        }
    };
    let query =
        |job: &Job| html! { @if let Some(id) = job.execution_id { a href=(links.execution(id)) { (id) } } };
    let optional_text = |text: Option<_>| text.map_or("", |text| app.text(text));
    let group = |job: &Job| html! { (shorten(optional_text(job.group), 20)) };
    Table::new("job", "Jobs", jobs)
        .column(Column::id("Job", |job: &Job| job.id.into()))
        .column(Column::text("Description", |job| job_title(app, job)).shown(description).wide())
        .column(Column::text("Group", |job: &Job| optional_text(job.group)).shown(group).optional())
        .column(Column::number("Query", |job: &Job| job.execution_id, count).shown(query).optional())
        .column(Column::text("Status", |job: &Job| job.status.name()).shown(|job| status_badge(app, job)))
        .column(Column::time("Submitted", |job: &Job| job.submitted))
        .column(Column::number("Duration", Job::duration, duration))
        .column(
            Column::new("Stages", |job| stage_counts(app, job))
                .sorted_by(|job| Some(job.stage_ids.len() as f64)),
        )
        .column(Column::new("Tasks", task_progress).sorted_by(|job| Some(job.counts.completed_tasks as f64)))
        .searching(|job| app.text(job.name))
        .searching(|job| optional_text(job.failure))
        .descending("Job")
        .filters(filters)
        .when_empty("The log has no such jobs.")
        .render(request)
}
