//! The addresses of one application's pages.

use maud::{Markup, html};
use model::{Application, Executor, Pairs, StageKey};
use web::{Entry, Request, encode};

use crate::frame::Tab;
use crate::ui::format::shorten;

pub struct Links {
    /// `/history/{app}[/{attempt}]`, behind the proxy's prefix.
    base: String,
}

impl Links {
    pub fn new(request: &Request, entry: &Entry) -> Self {
        Self { base: request.history_link(entry) }
    }

    pub fn tab(&self, tab: Tab) -> String {
        format!("{}/{}/", self.base, tab.segment())
    }

    pub fn job(&self, id: u32) -> String {
        format!("{}/jobs/job/?id={id}", self.base)
    }

    pub fn stage(&self, key: StageKey) -> String {
        format!("{}/stages/stage/?id={}&attempt={}", self.base, key.id, key.attempt)
    }

    pub fn pool(&self, name: &str) -> String {
        format!("{}/stages/pool/?poolname={}", self.base, encode(name))
    }

    pub fn execution(&self, id: i64) -> String {
        format!("{}/SQL/execution/?id={id}", self.base)
    }
}

/// Links to an executor's logs.
pub fn log_links(request: &Request, app: &Application, executor: &Executor) -> Markup {
    web_links(&executor.logs_under(request.site.log_template(app)))
}

/// A log can name any address, so only those on the web become links.
pub fn web_links(logs: &Pairs) -> Markup {
    let is_web = |address: &str| {
        address.len() < 1000 && ["http://", "https://"].iter().any(|scheme| address.starts_with(scheme))
    };
    html! {
        @for (name, address) in logs.iter().filter(|(_, address)| is_web(address)).take(4) {
            a href=(address) rel="noreferrer" { (shorten(name, 20)) } " "
        }
    }
}
