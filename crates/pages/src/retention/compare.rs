//! Many settings for one application, a row for each.

use maud::html;
use retention::Limit;
use web::{Opened, Query, Reply, Request, Result};

use crate::frame::{self, Tab};
use crate::ui;

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let mut request = request.clone();
    if request.query.pairs().next().is_none() {
        let safe = retention::figures(&opened.app, &request.default_scenario()?)?.safe_stages;
        let first = (safe / 10).max(1);
        request.query =
            Query::parse(&format!("{}={first}..{}:{first}", Limit::Stages.short_name(), safe.max(first)));
    }
    let request = &request;
    let (header, rows) = retention::comparison_table(&request.comparison(opened)?, false);
    let is_number =
        |at: usize| rows.iter().all(|row| row[at].chars().all(|c| c.is_ascii_digit() || c == ','));
    let numeric: Vec<_> = (0..header.len()).map(is_number).collect();
    let endpoint = format!("{}/retention/compare", request.api_link(&opened.entry));
    let actions = html! {
        .actions {
            a.button href={ (endpoint) (request.query.with(&[("format", "csv")])) } { "CSV" }
            a.button href={ (endpoint) (request.query.with(&[])) } { "JSON" }
        }
    };
    let under = html! {
        "Give lists such as " code { "1000,5000" } " or ranges such as " code { "1000..9000:500" } ". Each combination is a row."
    };
    let body = html! {
        (ui::heading("Compare settings", actions, under))
        form.fields.limits action=(request.link(&request.path)) {
            label { "Spark" input name="spark" value=[request.query.text("spark")] placeholder="2.4,4.3"; }
            @for limit in Limit::ALL {
                @let name = limit.short_name();
                label title=(limit.key()) { (name) input name=(name) value=[request.query.text(name)]; }
            }
            button.primary { "Compare" }
        }
        section.panel { .scroll { table.bare {
            thead { tr { @for (title, &numeric) in header.iter().zip(&numeric) { th.number[numeric] scope="col" { (title) } } } }
            tbody { @for row in &rows { tr { @for (cell, &numeric) in row.iter().zip(&numeric) { td.number[numeric] { (cell) } } } } }
        } } }
    };
    Ok(frame::application(request, opened, Tab::Retention, "Compare settings", body))
}
