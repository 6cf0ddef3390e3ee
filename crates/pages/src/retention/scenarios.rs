//! The Retention page: two scenarios side by side.

use maud::{Markup, html};
use model::{Application, Job};
use retention::{Charter, Charts, Limit, Limits, Report, Scenario, Shown};
use web::{Opened, Query, Reply, Request, Result};

use super::{form, plots};
use crate::frame::{self, Tab};
use crate::ui::format::{count, counted};
use crate::ui::{self, Column, Table, Tone};

struct Side {
    name: &'static str,
    prefix: &'static str,
    scenario: Scenario,
    /// What the form's empty fields stand for.
    blanks: Limits,
    query: Query,
    report: Report,
    charts: Charts,
}

impl Side {
    fn new(
        request: &Request,
        app: &Application,
        charter: &mut Charter,
        name: &'static str,
        base: &Scenario,
    ) -> Result<Self> {
        let prefix = if name == "A" { "" } else { "b." };
        let scenario = request.scenarios(base, prefix)?.only()?;
        let (report, charts) = charter.chart(&scenario);
        let blanks = base.for_ui(scenario.ui).limits(app);
        Ok(Self { name, prefix, query: form::query_of(&scenario), scenario, blanks, report, charts })
    }

    fn why_link(&self, root: &str, job: u32) -> String {
        format!("{root}/retention/why/{}", self.query.with(&[("job", &job.to_string())]))
    }

    fn loses(&self, job: u32) -> bool {
        self.report.lost_dags.binary_search(&job).is_ok()
    }
}

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let (app, trace) = (&*opened.app, opened.app.trace()?);
    let mut charter = Charter::new(app, &trace);
    let a = Side::new(request, app, &mut charter, "A", &request.default_scenario()?)?;
    // Until it is changed, B is A with just enough raised to lose nothing.
    let mut cured = a.scenario.clone();
    for (limit, safe) in a.report.safe.iter().filter(|&(&limit, &safe)| safe > a.report.settings[limit]) {
        cured.set(limit.key(), &safe.to_string())?;
    }
    let sides = [a, Side::new(request, app, &mut charter, "B", &cured)?];

    let root = request.history_link(&opened.entry);
    let counts = sides.iter().flat_map(|side| {
        let held = side.charts.retained_stages.iter().map(|change| change.1);
        held.chain(side.charts.evictions.iter().map(|eviction| eviction.count))
    });
    let top = counts.max().unwrap_or(0);
    let [a, b] = &sides;
    let actions = html! {
        .actions {
            a.button href={ (root) "/retention/compare/" } { "Compare many settings" }
            a.button href={ (request.api_link(&opened.entry)) "/retention" (a.query.with(&[])) } { "JSON" }
        }
    };
    let under = html! { "What Spark's own UI would keep of this application. dagback keeps all of it." };
    let body = html! {
        (ui::heading("Retention", actions, under))
        form.sides action=(request.link(&request.path)) { @for side in &sides { (column(request, &root, side, top)) } }
        @if a.report.totals.loses_anything() {
            (ui::panel("safe", "Settings that lose nothing", html! {
                p.quiet { "The least values at and above which scenario A keeps everything, for spark-defaults.conf." }
                pre tabindex="0" { (a.report.safe_properties()) }
            }))
        }
        @if !(a.report.lost_dags.is_empty() && b.report.lost_dags.is_empty()) { (lost_jobs(request, opened, &sides)?) }
    };
    Ok(frame::application(request, opened, Tab::Retention, "Retention", body))
}

/// Every column has the same seven parts, so that their rows line up.
fn column(request: &Request, root: &str, side: &Side, top: u32) -> Markup {
    let Side { report, charts, prefix, .. } = side;
    let tone = match report.totals.dags.lost {
        0 if report.totals.loses_anything() => Tone::Warn,
        0 => Tone::Good,
        _ => Tone::Bad,
    };
    let parameter = format!("{prefix}{}", Limit::Stages.short_name());
    html! {
        section.panel.side {
            header {
                h2 { "Scenario " (side.name) }
                @if !prefix.is_empty() { small { "An empty field is as in A, raised to lose nothing." } }
                .tools { button.primary { "Simulate" } }
            }
            div { (form::fields(request, prefix, &side.scenario, |limit| side.blanks[limit])) }
            div {
                (ui::notice(tone, html! { strong { (report.headline()) } @for note in &report.notes { small { (note) } } }))
            }
            div { h3 { "Jobs" } (plots::strip(charts, |job| side.why_link(root, job))) }
            div { h3 { "Stages held over time" } (plots::stages_over_time(report, charts, top)) }
            div {
                h3 { "DAGs kept against retainedStages alone" }
                (plots::curve(report, charts, |value| request.link_with(&[(&parameter, &value.to_string())])))
            }
            (totals(report))
        }
    }
}

fn totals(report: &Report) -> Markup {
    let totals = &report.totals;
    html! {
        table {
            thead { tr { td {} th.number scope="col" { "Kept" } th.number scope="col" { "Lost" } } }
            tbody {
                @for (name, _, rows) in totals.counts() {
                    @if rows.kept + rows.lost > 0 {
                        tr {
                            th scope="row" { (name) }
                            td.number { (count(rows.kept)) }
                            td.number.bad.toned[rows.lost > 0].quiet[rows.lost == 0] { (count(rows.lost)) }
                        }
                    }
                }
                tr {
                    th scope="row" title="The jobs, stages, tasks, executors and queries that Spark holds: the cost" { "Rows held" }
                    td.number { (count(totals.rows)) }
                    td.number { @if totals.pruned_graphs > 0 { (counted(totals.pruned_graphs, "graph")) " pruned" } }
                }
            }
        }
    }
}

fn lost_jobs(request: &Request, opened: &Opened, sides: &[Side; 2]) -> Result<Markup> {
    let (app, root) = (&*opened.app, &request.history_link(&opened.entry));
    let jobs = app.jobs.iter().filter(|job| sides.iter().any(|side| side.loses(job.id)));
    let fate = |side: &Side, job: &Job| {
        let words = match side.report.jobs.get(&job.id) {
            _ if !side.loses(job.id) => return ui::badge(Tone::Good, "Kept"),
            None => "Job lost",
            Some(Shown::PartialDag) => "Partly lost",
            Some(_) => "DAG lost",
        };
        html! { (ui::badge(Tone::Bad, words)) " " a href=(side.why_link(root, job.id)) { "Why?" } }
    };
    let mut table = Table::new("lost", "Jobs that lose their DAG", jobs)
        .column(Column::id("Job", |job: &Job| job.id.into()))
        .column(Column::text("Description", |job: &Job| app.text(job.description.unwrap_or(job.name))).wide())
        .column(Column::number("Stages", |job: &Job| Some(job.stage_ids.len() as i64), count));
    for (title, side) in ["Scenario A", "Scenario B"].into_iter().zip(sides) {
        let column = Column::new(title, move |job| fate(side, job));
        table = table.column(column.sorted_by(|job| Some(f64::from(side.loses(job.id)))));
    }
    let dag = |job: &Job| html! { a href={ (root) "/jobs/job/?id=" (job.id) } { "Rebuilt DAG" } };
    table.column(Column::new("In dagback", dag)).ascending("Job").short().render(request)
}
