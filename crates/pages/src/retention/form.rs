//! A scenario as the fields of a form, and as the query of an address.

use maud::{Markup, html};
use retention::{Limit, Scenario, Ui, Version};
use web::{Query, Request};

/// Fields whose names start with `prefix`, filled from the request. `blank` says what an empty one means.
pub fn fields(request: &Request, prefix: &str, scenario: &Scenario, blank: impl Fn(Limit) -> u32) -> Markup {
    let mut versions: Vec<_> = Version::CHECKED.into_iter().chain(scenario.version).collect();
    versions.sort_unstable();
    versions.dedup();
    let given = |limit: Limit| {
        let named = request.query.text(&format!("{prefix}{}", limit.short_name())).is_some();
        scenario.given_limits().get(&limit).filter(|&&value| named || value != blank(limit))
    };
    html! {
        .fields.limits {
            label { "Spark"
                select name={ (prefix) "spark" } {
                    option value="" { @if prefix.is_empty() { "The log's own" } @else { "As in A" } }
                    @for version in versions {
                        @let chosen = scenario.version == Some(version) && request.query.text(&format!("{prefix}spark")).is_some();
                        option selected[chosen] { (version) }
                    }
                }
            }
            label { "UI"
                select name={ (prefix) "ui" } {
                    @if !prefix.is_empty() { option value="" { "As in A" } }
                    @for (ui, value, name) in [(Ui::History, "history", "History server"), (Ui::Live, "live", "Live UI")] {
                        @let chosen = scenario.ui == ui && request.query.text(&format!("{prefix}ui")).is_some();
                        option value=(value) selected[chosen] { (name) }
                    }
                }
            }
            @for limit in Limit::ALL {
                label title=(limit.key()) { (limit.short_name())
                    input type="number" min="0" max=(i32::MAX) name={ (prefix) (limit.short_name()) }
                        value=[given(limit)] placeholder=(blank(limit));
                }
            }
        }
    }
}

/// The query that asks for a scenario, to which `Query::with` adds the rest of a question.
pub fn query_of(scenario: &Scenario) -> Query {
    let version = scenario.version.map(|version| format!("spark={version}"));
    let ui = (scenario.ui == Ui::Live).then(|| "ui=live".to_owned());
    let limits =
        scenario.given_limits().iter().map(|(limit, value)| format!("{}={value}", limit.short_name()));
    Query::parse(&version.into_iter().chain(ui).chain(limits).collect::<Vec<_>>().join("&"))
}
