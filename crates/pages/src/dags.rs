//! The panel that shows a DAG, on the page of a job, a stage or a query.

use dag::{Dag, View};
use maud::{Markup, html};
use model::StageKey;
use web::{Opened, Request, Result};

use crate::links::Links;
use crate::ui::format::counted;
use crate::ui::{Tone, graph_panel, swatch};

struct PageLinks<'a> {
    request: &'a Request,
    pages: Links,
}

impl dag::Links for PageLinks<'_> {
    fn stage(&self, key: StageKey) -> String {
        self.pages.stage(key)
    }

    fn view(&self, view: &View, card: &str) -> String {
        format!("{}#{card}", self.request.link_with(&[("dag", &view.to_string())]))
    }
}

/// `endpoint` is the DAG's path in the application's API, such as `jobs/3/dag`.
pub fn panel(request: &Request, opened: &Opened, dag: &Dag, endpoint: &str) -> Result<Markup> {
    let view = request.query.get_with("dag", "a list like o3,s10-90", View::parse)?.unwrap_or_default();
    let links = PageLinks { request, pages: Links::new(request, &opened.entry) };
    let download =
        |format: &str| format!("{}/{endpoint}?format={format}&view={view}", request.api_link(&opened.entry));
    let tools = html! {
        .chips {
            @if view == View::default() {
                a href={ (request.link_with(&[("dag", &View::unfolded().to_string())])) "#dag" } { "Unfold all" }
            } @else {
                a href={ (request.link_with(&[("dag", "")])) "#dag" } { "Reset" }
            }
            a href=(download("svg")) { "SVG" }
            a href=(download("dot")) { "DOT" }
        }
    };
    let key = html! {
        @if dag.stages.len() > 12 { strong { (counted(dag.stages.len(), "stage")) } }
        (swatch(Tone::Idle, "Narrow dependency"))
        (swatch("shuffle", "Shuffle"))
        @if dag.stages.iter().any(|vertex| vertex.critical) { (swatch(Tone::Warn, "Critical path")) }
        (swatch(Tone::Good, "Cached RDD"))
        span { "Dashed: skipped, pending or folded" }
    };
    Ok(graph_panel("dag", "DAG", &dag.graph(&view, Some(&links)), &dag.focus(), tools, key))
}
