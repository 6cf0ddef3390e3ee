//! One job: why it failed, its DAG, and its stages.

use std::borrow::Cow;

use dag::{Dag, Part, Vertex, job_title};
use maud::{Markup, html};
use model::{Application, Job, Stage, StageStatus};
use web::{Opened, Reply, Request, Result};

use crate::failure::{Errors, root_notice};
use crate::frame::{self, Tab, last_moment};
use crate::links::Links;
use crate::retention::why::verdict;
use crate::ui::format::{duration, shorten, time};
use crate::ui::{Bar, Facts, Span, Timeline, Tone, heading, notice, some_of, swatch};
use crate::waiting::not_found;
use crate::{dags, jobs, spark_paging, stages};

/// How many tasks are read to group a job's errors. Each stage's own page groups all of its own.
const MOST_TASKS_READ: i64 = 500_000;

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let request = &spark_paging::translate(request);
    let (app, links) = (&*opened.app, Links::new(request, &opened.entry));
    let id: i64 = request.query.required_number("id")?;
    let job = dag::find_job(app, id).map_err(not_found)?;
    let dag = Dag::of_job(app, job);
    let unrun: Vec<_> =
        dag.stages.iter().filter(|vertex| vertex.attempts.is_empty()).map(unrun_row).collect();
    let ran = dag.stages.iter().flat_map(|vertex| vertex.attempts.iter().copied());
    let stages: Vec<_> = ran.chain(unrun.iter().map(|row| &**row)).collect();

    let title = format!("Job {id}");
    let under = html! {
        (shorten(job_title(app, job), 300))
        @if job_title(app, job) != app.text(job.name) { " · " (shorten(app.text(job.name), 200)) }
    };
    let body = html! {
        (heading(&title, html! { (jobs::status_badge(app, job)) (neighbours(app, &links, job)) }, under))
        @if let Some(failure) = job.failure { (root_notice(app.text(failure))) }
        (facts(app, &links, job, &dag))
        (errors(app, &links, &stages)?)
        @if dag.stages.is_empty() {
            (notice(Tone::Idle, html! { p { strong { "No stages." } " The job had no partitions to compute, so it has no DAG." } }))
        } @else {
            (verdict(request, opened, retention::Subject::Job(job.id))?)
            (dags::panel(request, opened, &dag, &format!("jobs/{id}/dag"))?)
            (timeline(request, app, &links, job, &dag)?)
            (stages::table(request, app, &links, stages)?)
        }
    };
    Ok(frame::application(request, opened, Tab::Jobs, &title, body))
}

/// A stage that ran only for other jobs is a skipped one here, with none of their figures.
fn unrun_row<'a>(vertex: &Vertex<'a>) -> Cow<'a, Stage> {
    match (vertex.part, vertex.stage) {
        (Part::Skipped(done_by), &Stage { key, name, status, .. }) if status.was_submitted() => {
            Cow::Owned(Stage { key, name, status: StageStatus::Skipped, done_by, ..Stage::default() })
        }
        _ => Cow::Borrowed(vertex.stage),
    }
}

fn neighbours(app: &Application, links: &Links, job: &Job) -> Markup {
    let at = app.jobs.partition_point(|other| other.id < job.id);
    html! {
        .actions.chips {
            @if let Some(before) = app.jobs[..at].last() { a href=(links.job(before.id)) rel="prev" { "← Job " (before.id) } }
            @if let Some(after) = app.jobs.get(at + 1) { a href=(links.job(after.id)) rel="next" { "Job " (after.id) " →" } }
        }
    }
}

fn facts(app: &Application, links: &Links, job: &Job, dag: &Dag) -> Facts {
    let critical: Vec<_> =
        dag.stages.iter().filter(|vertex| vertex.critical).map(|vertex| vertex.stage).collect();
    let path = html! {
        @if !critical.is_empty() {
            "Stages " (some_of(critical.iter().map(|stage| html! { a href=(links.stage(stage.key)) { (stage.key.id) } }), 6))
        }
    };
    let query = job.execution_id.and_then(|id| app.execution(id)).map(|execution| {
        let link = links.execution(execution.id);
        html! {
            a href=(link) { (execution.id) }
            @if execution.jobs.len() > 1 { " " small { a href={ (link) "#dag" } { "one DAG of its " (execution.jobs.len()) " jobs" } } }
        }
    });
    Facts::default()
        .with_some("Submitted", job.submitted.map(time))
        .with_some("Duration", job.duration().map(duration))
        .with("Stages", jobs::stage_counts(app, job))
        .with("Tasks", jobs::task_progress(job))
        .with("Critical path", path)
        .with_some("SQL query", query)
        .with_some("Group", job.group.map(|group| shorten(app.text(group), 60)))
        .with("Tags", some_of(job.tags.iter().map(|&tag| shorten(app.text(tag), 30)), 2))
}

fn errors(app: &Application, links: &Links, stages: &[&Stage]) -> Result<Markup> {
    let mut troubled: Vec<_> = stages.iter().filter(|stage| stage.work().counts.failed > 0).collect();
    troubled.sort_by_key(|stage| stage.status != StageStatus::Failed);
    let mut errors = Errors::new(app);
    let mut read = 0;
    for stage in &troubled {
        if read < MOST_TASKS_READ {
            let tasks = app.tasks(stage)?;
            errors.add(stage, &tasks);
            // However few its tasks, a stage costs a read from the store.
            read += tasks.len().max(2000) as i64;
        }
    }
    Ok(errors.render(links, troubled.iter().map(|stage| stage.work().counts.failed).sum()))
}

fn timeline(request: &Request, app: &Application, links: &Links, job: &Job, dag: &Dag) -> Result<Markup> {
    let end = job.completed.unwrap_or_else(|| last_moment(app));
    let Some(start) = job.submitted else { return Ok(html! {}) };
    let mut timeline = Timeline::new(request, Span { start, end })?;

    let attempts =
        dag.stages.iter().flat_map(|vertex| vertex.attempts.iter().map(|&stage| (stage, vertex.critical)));
    let spans = attempts.filter_map(|(stage, critical)| {
        Some((Span { start: stage.submitted?, end: stage.completed.unwrap_or(end) }, (stage, critical)))
    });
    timeline.add("Stages", spans, |(stage, critical)| {
        let label = format!("{} {}", stages::number(stage), shorten(app.text(stage.name), 100));
        Bar {
            tone: if critical && stage.status == StageStatus::Complete {
                Tone::Warn
            } else {
                stages::tone(stage)
            },
            tooltip: format!(
                "Stage {label}\n{}",
                stage.duration().map_or("Not finished".to_owned(), duration)
            ),
            label,
            link: Some(links.stage(stage.key)),
            phases: Vec::new(),
        }
    });
    let key = [
        (Tone::Warn, "Critical path"),
        (Tone::Good, "Complete"),
        (Tone::Bad, "Failed"),
        (Tone::Busy, "Running"),
    ];
    Ok(timeline.render(html! { @for (tone, name) in key { (swatch(tone, name)) } }))
}
