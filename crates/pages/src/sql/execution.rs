//! One SQL execution: its plan, what each operator cost, and its jobs.

use dag::{Dag, Subject, UnknownId};
use maud::{Markup, html};
use model::{Application, Blob, Execution, Job, Plan};
use web::{Error, Opened, Reply, Request, Result};

use super::cost::Costed;
use super::drawing::{self, PART_SIZE, Targets, card_id};
use super::{failure, operators, status_badge};
use crate::failure::root_notice;
use crate::frame::{self, Tab, last_moment};
use crate::links::Links;
use crate::ui::format::{bytes, count, duration, shorten, time};
use crate::ui::{Facts, Span, Timeline, graph_panel, heading, panel_with, preformatted, swatch};
use crate::waiting::not_found;
use crate::{dags, environment, jobs};

/// The query and the one of its plans that a request asks for.
struct Asked<'a> {
    query: &'a Execution,
    is_initial: bool,
    plan: &'a Blob<Plan>,
    text: &'a Blob<String>,
}

impl<'a> Asked<'a> {
    fn new(request: &Request, app: &'a Application) -> Result<Self> {
        let id = request.query.required_number("id")?;
        let ids = app.executions.iter().map(|query| query.id);
        let query =
            app.execution(id).ok_or_else(|| not_found(UnknownId::new(format!("SQL query {id}"), ids)))?;
        let which = |text: &str| ["final", "initial"].iter().position(|&known| known == text);
        let wants_initial = request.query.get_with("plan", "initial or final", which)? == Some(1);
        Ok(match query.initial_plan.as_ref().filter(|_| wants_initial) {
            Some(plan) => {
                let text = query.initial_plan_text.as_ref().unwrap_or(&query.plan_text);
                Self { query, is_initial: true, plan, text }
            }
            None => Self { query, is_initial: false, plan: &query.plan, text: &query.plan_text },
        })
    }

    fn download_link(&self, links: &Links, format: &str) -> String {
        let plan = if self.is_initial { "initial" } else { "final" };
        format!("{}execution/plan/?id={}&plan={plan}&format={format}", links.tab(Tab::Sql), self.query.id)
    }
}

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let (app, links) = (&*opened.app, Links::new(request, &opened.entry));
    let asked = Asked::new(request, app)?;
    let (query, mut plan) = (asked.query, app.load(asked.plan)?);
    if !asked.is_initial {
        operators::place_silent_ones(app, query, &mut plan);
    }
    let costed = Costed::new(&plan);
    let selected = operator_in(request, "operator", &plan)?;
    let jobs: Vec<_> = query.jobs.iter().filter_map(|&(id, _)| app.job(id)).collect();
    let parts: Vec<_> =
        app.executions.iter().filter(|it| it.root_id == query.id && it.id != query.id).collect();

    let title = format!("Query {}", query.id);
    let beside = html! { (status_badge(app, query)) (neighbours(app, &links, query)) };
    let body = html! {
        (heading(&title, beside, html! { (shorten(app.text(query.description), 300)) }))
        @if let Some(failure) = failure(app, query) { (root_notice(failure)) }
        (facts(request, &links, query, &costed))
        @if !plan.operators.is_empty() {
            (plan_panel(request, app, &links, &asked, &costed, selected)?)
            @if let Some(id) = selected { (operators::metrics(request, app, &links, &costed, id)?) }
            (operators::table(request, app, &links, &costed)?)
        }
        @if !parts.is_empty() { (super::table(request, app, &links, "Its parts", parts)?) }
        @if !jobs.is_empty() { (job_panels(request, opened, &links, query, jobs)?) }
        (texts(app, &links, &asked)?)
        @if !query.modified_settings.is_empty() {
            (environment::pairs(request, "setting", "Modified settings", &query.modified_settings)?)
        }
    };
    Ok(frame::application(request, opened, Tab::Sql, &title, body))
}

/// The whole plan as a file, however large.
pub fn download(request: &Request, opened: &Opened) -> Result<Reply> {
    let asked = Asked::new(request, &opened.app)?;
    let graph = || -> Result<_> {
        let plan = opened.app.load(asked.plan)?;
        let targets = Targets { stage: &|_| None, operator: &|_| None, part: &|_| None };
        Ok(drawing::graph(&Costed::new(&plan), 0..plan.operators.len(), None, &targets))
    };
    let format = request.query.text("format").unwrap_or("txt");
    let reply = match format {
        "txt" => Reply::text(opened.app.load(asked.text)?),
        "svg" => Reply::bytes("image/svg+xml", graph()?.svg_file().into_bytes()),
        "dot" => Reply::text(graph()?.dot()),
        _ => return Err(Error::bad_request("The parameter \"format\" must be txt, svg or dot.")),
    };
    Ok(reply.as_file(&format!("{}-query-{}.{format}", opened.entry.id, asked.query.id)))
}

fn operator_in(request: &Request, parameter: &str, plan: &Plan) -> Result<Option<usize>> {
    match request.query.number::<usize>(parameter)? {
        Some(id) if id >= plan.operators.len() => Err(not_found(UnknownId::new(
            format!("operator {id} of this plan"),
            0..plan.operators.len() as i64,
        ))),
        id => Ok(id),
    }
}

fn neighbours(app: &Application, links: &Links, query: &Execution) -> Markup {
    let at = app.executions.partition_point(|other| other.id < query.id);
    let (before, after) = (app.executions[..at].last(), app.executions.get(at + 1));
    html! {
        .actions.chips {
            @if let Some(other) = before { a href=(links.execution(other.id)) rel="prev" { "← Query " (other.id) } }
            @if let Some(other) = after { a href=(links.execution(other.id)) rel="next" { "Query " (other.id) " →" } }
        }
    }
}

fn facts(request: &Request, links: &Links, query: &Execution, costed: &Costed) -> Facts {
    let costliest = costed.costliest.map(|(id, time)| {
        let name = shorten(&costed.plan.operators[id].name, 40);
        html! { a href=(operators::link(request, id, "metric")) { (name) } " " small { (duration(time)) " over all tasks" } }
    });
    let jobs = html! {
        @if query.jobs.is_empty() { "0" } @else { a href="#job" { (count(query.jobs.len())) } }
        @if query.jobs.len() > 1 { " " small { a href="#dag" { "as one DAG" } } }
    };
    let root = (query.root_id != query.id)
        .then(|| html! { a href=(links.execution(query.root_id)) { "Query " (query.root_id) } });
    let spill = costed.costs.iter().map(|cost| cost.spill).fold(0, i64::saturating_add);
    Facts::default()
        .with_some("Submitted", query.submitted.map(time))
        .with_some("Duration", query.duration().map(duration))
        .with("Jobs", jobs)
        .with("Operators", count(costed.plan.operators.len()))
        .with_some("Costliest operator", costliest)
        .with_some("Spill", (spill > 0).then(|| bytes(spill)))
        .with_some("Part of", root)
        .with_some("Query id", query.query_id.as_deref().map(|id| shorten(id, 40)))
}

fn plan_panel(
    request: &Request,
    app: &Application,
    links: &Links,
    asked: &Asked,
    costed: &Costed,
    selected: Option<usize>,
) -> Result<Markup> {
    let wanted = operator_in(request, "near", costed.plan)?.or(selected);
    let focus = wanted.or(costed.costliest.map(|(id, _)| id)).unwrap_or(0);
    let first = focus / PART_SIZE * PART_SIZE;
    let shown = first..costed.plan.operators.len().min(first + PART_SIZE);
    let targets = Targets {
        stage: &|id| operators::stage_link(app, links, id),
        operator: &|id| Some(operators::link(request, id, "metric")),
        part: &|id| Some(format!("{}#plan", request.link_with(&[("near", &id.to_string())]))),
    };
    // Operators' ids mean nothing in the other plan.
    let choice = |name: &str, value: &str, is_chosen: bool| {
        let link = request.link_with(&[("plan", value), ("operator", ""), ("near", "")]);
        html! { a href={ (link) "#plan" } aria-current=[is_chosen.then_some("true")] { (name) } }
    };
    let tools = html! {
        @if asked.query.initial_plan.is_some() {
            .chips { (choice("Final", "", !asked.is_initial)) (choice("Initial", "initial", asked.is_initial)) }
        }
        .chips {
            a href=(asked.download_link(links, "svg")) { "SVG" }
            a href=(asked.download_link(links, "dot")) { "DOT" }
        }
    };
    let key = html! {
        @if costed.costliest.is_some() {
            span { "Time over all tasks, against the costliest operator:" }
            @for (index, (least, _)) in drawing::HEAT.into_iter().enumerate() {
                (swatch(format!("heat-{index}"), &format!("{:.0}% or more", least * 100.0)))
            }
        }
        (swatch("shuffle", "Exchange"))
        @if asked.is_initial { span { "As first planned, before adaptive execution changed it" } }
        span { "An operator's name leads to its metrics" }
    };
    let graph = drawing::graph(costed, shown, selected, &targets);
    Ok(graph_panel("plan", "Plan", &graph, &card_id(focus), tools, key))
}

fn job_panels(
    request: &Request,
    opened: &Opened,
    links: &Links,
    query: &Execution,
    jobs: Vec<&Job>,
) -> Result<Markup> {
    let app = &*opened.app;
    let start = query.submitted.or(jobs[0].submitted).unwrap_or(0);
    let end = query.completed.unwrap_or_else(|| last_moment(app));
    let mut timeline = Timeline::new(request, Span { start, end })?;
    jobs::add_to_timeline(&mut timeline, app, links, jobs.iter().copied());
    let dag = Dag::of(app, Subject::Query(query.id)).map_err(not_found)?;
    Ok(html! {
        @if !dag.stages.is_empty() { (dags::panel(request, opened, &dag, &format!("sql/{}/dag", query.id))?) }
        (timeline.render(html! {}))
        (jobs::table(request, app, links, jobs)?)
    })
}

fn texts(app: &Application, links: &Links, asked: &Asked) -> Result<Markup> {
    let (description, call_site) = (app.text(asked.query.description), app.text(asked.query.details));
    let body = html! {
        (preformatted(&app.load(asked.text)?, 80_000))
        @if description.contains('\n') || description.len() > 300 {
            details { summary { "The whole description" } (preformatted(description, 20_000)) }
        }
        @if !call_site.is_empty() { details { summary { "Call site" } (preformatted(call_site, 10_000)) } }
    };
    let title = if asked.is_initial { "Initial plan as text" } else { "Plan as text" };
    Ok(panel_with(
        "text",
        title,
        html! { .chips { a href=(asked.download_link(links, "txt")) { "Download" } } },
        body,
    ))
}
