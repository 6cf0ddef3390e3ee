//! DAGs, for which Spark has no endpoint: as JSON, SVG, DOT or text.

use dag::{Dag, Subject, View};
use web::{Error, Opened, Reply, Request, Result};

pub fn job(request: &Request, opened: &Opened) -> Result<Reply> {
    let id = request.id("job")?;
    answer(request, opened, Subject::Job(id), &format!("job-{id}"))
}

pub fn stage(request: &Request, opened: &Opened) -> Result<Reply> {
    let id = request.id("stage")?;
    let attempt = Some(request.id("stage_attempt")?);
    answer(request, opened, Subject::Stage { id, attempt }, &format!("stage-{id}"))
}

pub fn query(request: &Request, opened: &Opened) -> Result<Reply> {
    let id = request.id("execution")?;
    answer(request, opened, Subject::Query(id), &format!("query-{id}"))
}

fn answer(request: &Request, opened: &Opened, subject: Subject, name: &str) -> Result<Reply> {
    let dag = Dag::of(&opened.app, subject).map_err(|unknown| Error::not_found(unknown.to_string()))?;
    let parse_view = |text: &str| if text == "whole" { Some(View::whole()) } else { View::parse(text) };
    let view =
        request.query.get_with("view", "whole, or a list like o3,s10-90", parse_view)?.unwrap_or_default();
    let known = |text: &str| {
        ["json", "svg", "dot", "text"].into_iter().find(|format| text.eq_ignore_ascii_case(format))
    };
    let file = |content_type, extension, text: String| {
        Reply::bytes(content_type, text.into_bytes())
            .as_file(&format!("{}-{name}.{extension}", opened.entry.id))
    };
    Ok(match request.query.get_with("format", "json, svg, dot or text", known)? {
        Some("svg") => file("image/svg+xml", "svg", dag.graph(&view, None).svg_file()),
        Some("dot") => file("text/vnd.graphviz; charset=utf-8", "dot", dag.graph(&view, None).dot()),
        Some("text") => Reply::text(dag.text(&view)),
        _ => Reply::json(&dag.json())?,
    })
}
