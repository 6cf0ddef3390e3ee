//! One attempt of a stage.

mod measures;
mod tables;
mod tasks;

use dag::{Dag, Ending, describe_rdd};
use maud::{Markup, html};
use model::{Application, Metric, Stage, StageKey, StageStatus};
use web::{Opened, Reply, Request, Result};

use crate::failure::{Errors, root_notice};
use crate::frame::{self, Tab};
use crate::links::Links;
use crate::retention::why::verdict;
use crate::stages::{self, Symptom};
use crate::ui::format::{bytes, count, counted, duration, shorten, time};
use crate::ui::{Facts, Tone, heading, notice, panel, preformatted, some_of, swatch};
use crate::waiting::not_found;
use crate::{dags, spark_paging};

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let request = &spark_paging::translate(request);
    let (app, links) = (&*opened.app, Links::new(request, &opened.entry));
    let (id, attempt) = (request.query.required_number("id")?, request.query.number("attempt")?);
    let stage = dag::find_stage(app, id, attempt).map_err(not_found)?;
    let StageKey { id, attempt } = stage.key;
    let tasks = app.tasks(stage)?;
    let mut errors = Errors::new(app);
    if stage.work().counts.failed > 0 {
        errors.add(stage, &tasks);
    }

    let title = if attempt == 0 { format!("Stage {id}") } else { format!("Stage {id}, attempt {attempt}") };
    let under = html! {
        (shorten(app.text(stage.name), 200))
        @if let Some(description) = stage.description { " · " (shorten(app.text(description), 300)) }
    };
    let body = html! {
        (heading(&title, html! { (stages::status_badge(app, stage)) (attempts(app, &links, stage)) }, under))
        @if let Some(failure) = stage.failure { (root_notice(app.text(failure))) }
        (facts(app, &links, stage))
        (why_it_ends(app, &links, stage))
        (errors.render(&links, stage.work().counts.failed))
        (verdict(request, opened, retention::Subject::Stage { id, attempt: Some(attempt) })?)
        (dags::panel(request, opened, &Dag::of_stage(app, stage), &format!("stages/{id}/{attempt}/dag"))?)
        @if !tasks.is_empty() {
            (tables::quantiles(request, stage, &tasks))
            (tasks::timeline(request, app, &tasks)?)
            (tables::executors(request, app, stage)?)
            (tables::accumulators(request, stage)?)
            (tasks::table(request, app, stage, &tasks)?)
        }
        @if !app.text(stage.details).is_empty() { (panel("call-site", "Call site", preformatted(app.text(stage.details), 10_000))) }
    };
    Ok(frame::application(request, opened, Tab::Stages, &title, body))
}

fn attempts(app: &Application, links: &Links, stage: &Stage) -> Markup {
    let attempts = app.attempts(stage.key.id);
    html! {
        @if attempts.len() > 1 {
            .chips {
                @for other in attempts.iter().filter(|other| other.key.attempt.abs_diff(stage.key.attempt) < 5) {
                    a href=(links.stage(other.key)) aria-current=[(other.key == stage.key).then_some("true")] {
                        (swatch(stages::tone(other), &format!("Attempt {}", other.key.attempt)))
                    }
                }
            }
        }
        @if stage.work.is_some() {
            nav.actions.chips aria-label="On this page" {
                a href="#timeline" { "Timeline" } a href="#executor" { "Executors" } a href="#task" { "Tasks" }
            }
        }
    }
}

fn facts(app: &Application, links: &Links, stage: &Stage) -> Facts {
    let work = stage.work();
    let metrics = &work.metrics;
    let data = |size: i64, records: Metric| {
        html! { @if size > 0 { (bytes(size)) @if metrics[records] > 0 { " " small { (counted(metrics[records], "record")) } } } }
    };
    let jobs = stage.job_ids.iter().map(|&id| html! { a href=(links.job(id)) { (id) } });
    let localities = work
        .localities
        .iter()
        .map(|&(level, tasks)| format!("{} {}", count(tasks), tasks::locality(app.text(level))));
    let pool = Some(app.text(stage.pool)).filter(|pool| !["", "default"].contains(pool));
    Facts::default()
        .with(if stage.job_ids.len() > 1 { "Jobs" } else { "Job" }, some_of(jobs, 6))
        .with_some("Submitted", stage.submitted.map(time))
        .with_some("Duration", stage.duration().map(duration))
        .with("Tasks", stages::task_progress(stage))
        .with_some("Time in tasks", stage.work.as_ref().map(|_| duration(metrics[Metric::RunTime])))
        .with_some("Skew", Symptom::skew(stage))
        .with_some("GC", Symptom::gc(stage))
        .with_some("Spill to disk", Symptom::spill(stage))
        .with("Input", data(metrics[Metric::InputBytes], Metric::InputRecords))
        .with("Output", data(metrics[Metric::OutputBytes], Metric::OutputRecords))
        .with("Shuffle read", data(metrics.shuffle_read_bytes(), Metric::ShuffleReadRecords))
        .with("Shuffle write", data(metrics[Metric::ShuffleWriteBytes], Metric::ShuffleWriteRecords))
        .with("Locality", some_of(localities, 5))
        .with_some("Pool", pool.map(|pool| html! { a href=(links.pool(pool)) { (shorten(pool, 40)) } }))
        .with_some("Resource profile", Some(stage.resource_profile_id).filter(|&id| id > 0))
}

fn why_it_ends(app: &Application, links: &Links, stage: &Stage) -> Markup {
    let ending = Ending::of(app, stage);
    let sentence = ending.to_string();
    let (lead, reason) = sentence.split_once(':').unwrap_or_default();
    let reader = |reader: &dag::Reader| {
        html! {
            @if let Some(rdd) = reader.rdd { code { (describe_rdd(app, rdd)) } " in " }
            a href=(links.stage(reader.stage.key)) { "stage " (reader.stage.key.id) }
        }
    };
    notice(
        Tone::Idle,
        html! {
            @if stage.status == StageStatus::Skipped {
                p {
                    strong { "Skipped." } " "
                    @if let Some(key) = stage.done_by {
                        "Its output was there already: " a href=(links.stage(key)) { "stage " (key.id) } " did the work."
                    } @else { "This attempt never ran, and no earlier stage in the log wrote its output." }
                }
            }
            p {
                strong { (lead) ":" } (reason)
                @if ending.readers.len() > 1 { " Also read by " (some_of(ending.readers[1..].iter().map(reader), 5)) "." }
            }
        },
    )
}
