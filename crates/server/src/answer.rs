//! Answers one request. The access check is here, before every handler, and nowhere else.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};
use std::time::Duration;

use catalog::{NotOpen, Open};
use listing::{Attempts, Entry, Viewer};
use tokio::runtime::Handle;
use tokio::sync::SemaphorePermit;
use web::{Error, Handler, Listing, Opened, Reply, Request, Result, Route, encode};

use crate::http::Server;
use crate::routes::segments;
use crate::transport::Outlet;

/// How long a page waits for indexing before it shows the progress. The API waits as long as it takes.
const BROWSER_PATIENCE: Duration = Duration::from_secs(1);
const SCRIPT_PATIENCE: Duration = Duration::from_secs(20);
/// The second try may still be given a state that another request has not yet found damaged.
const TRIES: usize = 3;

#[derive(Clone, Copy)]
pub enum Target {
    Route(&'static Route),
    Health,
    Readiness,
    Metrics,
    Unknown,
}

impl Target {
    const OWN: [Self; 3] = [Self::Health, Self::Readiness, Self::Metrics];

    /// What the server answers itself, to anybody.
    pub fn own(path: &str) -> Option<Self> {
        Self::OWN.into_iter().find(|target| target.label() == path.trim_end_matches('/'))
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Route(route) => route.path,
            Self::Health => "/healthz",
            Self::Readiness => "/readyz",
            Self::Metrics => "/metrics",
            Self::Unknown => "unknown",
        }
    }
}

pub struct Call {
    pub target: Target,
    pub request: Request,
    pub viewer: Result<Viewer>,
    pub is_from_browser: bool,
}

/// One try at an answer.
struct Try<'a> {
    server: &'a Server,
    call: &'a Call,
    turn: Cell<Option<SemaphorePermit<'a>>>,
    /// The application of an application's route, and those that a listing's handler opened.
    open: RefCell<Option<Arc<Open>>>,
    others: RefCell<Vec<Weak<Open>>>,
}

impl Call {
    pub fn answer(self, server: &Server, mut outlet: Outlet) {
        let mut result = Ok(());
        // Damage in the store may show only once a handler reads. Opening again then replays the log.
        for _ in 0..TRIES {
            if outlet.client_is_gone() {
                return;
            }
            let (turn, open, others) = Default::default();
            let this = Try { server, call: &self, turn, open, others };
            let write = || outlet.write(this.reply()?, &|| drop(this.turn.take()));
            result = catch_unwind(AssertUnwindSafe(write)).unwrap_or_else(|_| {
                Err(Error::internal("This request met a bug in dagback, which you may report."))
            });
            if !this.met_damage() {
                break;
            }
        }
        if let Err(error) = result {
            if outlet.client_is_gone() {
                return;
            }
            if error.status == 500 {
                tracing::error!(path = self.request.path, error = error.message, "a request failed");
            }
            let reply =
                if self.is_api() { Reply::text(&error.message) } else { pages::error(&self.request, &error) };
            if outlet.has_started() || outlet.write(reply.with_status(error.status), &|| ()).is_err() {
                return;
            }
        }
        // This fails only if the client has gone.
        outlet.finish().ok();
    }

    fn is_api(&self) -> bool {
        self.request.path.starts_with("/api/")
    }

    fn patience(&self) -> Option<Duration> {
        (!self.is_api()).then_some(if self.is_from_browser { BROWSER_PATIENCE } else { SCRIPT_PATIENCE })
    }
}

impl Try<'_> {
    fn reply(&self) -> Result<Reply> {
        let (request, catalog) = (&self.call.request, &self.server.catalog);
        let route = match self.call.target {
            Target::Route(route) => route,
            Target::Health => return Ok(Reply::text("ok\n")),
            Target::Readiness if catalog.is_ready() => return Ok(Reply::text("ok\n")),
            Target::Readiness => return Ok(Reply::text("the first scan is under way\n").with_status(503)),
            Target::Metrics => return self.server.metrics.reply(),
            Target::Unknown => return self.viewer().and(Err(self.unknown_path())),
        };
        match route.handler {
            // Assets stay open, so that a refusal is styled like any other page.
            Handler::Public(handler) if !self.call.is_api() => handler(request),
            Handler::Public(handler) => self.viewer().and_then(|_| handler(request)),
            Handler::Listing(handler) => {
                let snapshot = self.viewer()?.share_of(catalog.snapshot(self.call.patience()));
                self.take_turn();
                handler(request, &Listing { snapshot, opener: &|entry| self.open_other(entry) })
            }
            Handler::Attempts(handler) => handler(request, &*self.named_attempts(route)?),
            Handler::Application(handler) => self.on_application(route, handler),
        }
    }

    fn on_application(
        &self,
        route: &Route,
        handler: fn(&Request, &Opened) -> Result<Reply>,
    ) -> Result<Reply> {
        let (request, attempt) = (&self.call.request, self.call.request.capture("attempt"));
        let all = self.all_attempts(route)?;
        let attempts = self.visible(&all)?;
        let entry = match all.entries.iter().find(|entry| entry.summary.attempt.as_deref() == attempt) {
            Some(entry) => entry.clone(),
            None if attempt.is_none() && !self.call.is_api() => {
                return Ok(self.redirect(route, attempts.newest()));
            }
            None => return Err(self.unknown_application(route, Some(&attempts))),
        };
        self.check(&entry.summary)?;
        let open = match self.server.catalog.open(&entry, self.call.patience()) {
            Ok(open) => open,
            Err(NotOpen::Indexing(progress)) => {
                return Ok(pages::indexing(request, &entry, progress)
                    .with_status(202)
                    .with_header("retry-after", "1"));
            }
            Err(NotOpen::Deleted) => return Err(self.unknown_application(route, None)),
            Err(failure) => return Err(not_open(&entry, failure)),
        };
        // The log may have been replaced by somebody else's since it was listed.
        self.check(&open.app.summary)?;
        let app = self.open.borrow_mut().insert(open).app.clone();
        self.take_turn();
        handler(request, &Opened { app, entry, attempts })
    }

    fn open_other(&self, entry: &Entry) -> Result<Arc<model::Application>> {
        self.check(&entry.summary)?;
        self.turn.take();
        let open = self.server.catalog.open(entry, None);
        self.take_turn();
        let open = open.map_err(|failure| not_open(entry, failure))?;
        self.check(&open.app.summary)?;
        self.others.borrow_mut().push(Arc::downgrade(&open));
        Ok(open.app.clone())
    }

    fn met_damage(&self) -> bool {
        let others = self.others.borrow();
        self.open
            .take()
            .into_iter()
            .chain(others.iter().filter_map(Weak::upgrade))
            .any(|open| open.is_damaged())
    }

    fn viewer(&self) -> Result<&Viewer> {
        self.call.viewer.as_ref().map_err(Error::clone)
    }

    fn check(&self, summary: &model::Summary) -> Result<()> {
        if self.viewer()?.may_view(summary) { Ok(()) } else { Err(forbidden()) }
    }

    fn visible(&self, attempts: &Arc<Attempts>) -> Result<Arc<Attempts>> {
        let viewer = self.viewer()?;
        attempts.filter(|entry| viewer.may_view(&entry.summary)).ok_or_else(forbidden)
    }

    fn all_attempts(&self, route: &Route) -> Result<Arc<Attempts>> {
        self.viewer()?;
        let request = &self.call.request;
        let found =
            self.server.catalog.find(request.capture("app").unwrap_or_default(), request.capture("attempt"));
        found.ok_or_else(|| self.unknown_application(route, None))
    }

    fn named_attempts(&self, route: &Route) -> Result<Arc<Attempts>> {
        let (all, attempt) = (self.all_attempts(route)?, self.call.request.capture("attempt"));
        let visible = self.visible(&all)?;
        let named = all.filter(|entry| attempt.is_none() || entry.summary.attempt.as_deref() == attempt);
        self.visible(&named.ok_or_else(|| self.unknown_application(route, Some(&visible)))?)
    }

    /// Waits until few enough handlers are computing. A long stream gives its turn up.
    fn take_turn(&self) {
        let turns = &self.server.turns;
        self.turn.set(turns.try_acquire().ok().or_else(|| Handle::current().block_on(turns.acquire()).ok()));
    }

    /// To the same page of an attempt.
    fn redirect(&self, route: &Route, entry: &Entry) -> Reply {
        let request = &self.call.request;
        let attempt = encode(entry.summary.attempt.as_deref().unwrap_or_default());
        let mut parts: Vec<&str> = segments(&request.path).collect();
        parts.insert(segments(route.path).take_while(|&part| part != "{app}").count() + 1, &attempt);
        let slash = if request.path.ends_with('/') { "/" } else { "" };
        let query = request.query.with(&[]);
        Reply::redirect(request.link(&format!("/{}{slash}{}", parts.join("/"), query.trim_end_matches('?'))))
    }

    fn unknown_path(&self) -> Error {
        let path = &self.call.request.path;
        Error::not_found(if self.call.is_api() {
            path.clone()
        } else {
            format!("There is no page at {path}.")
        })
    }

    /// The API's words are Spark's, which clients match.
    fn unknown_application(&self, route: &Route, known: Option<&Attempts>) -> Error {
        let request = &self.call.request;
        let (id, attempt) = (request.capture("app").unwrap_or_default(), request.capture("attempt"));
        Error::not_found(match (attempt, known) {
            (Some(attempt), Some(known)) if !self.call.is_api() => {
                let names: Vec<_> =
                    known.entries.iter().rev().filter_map(|e| e.summary.attempt.as_deref()).collect();
                let names = if names.is_empty() { "none that is named".to_owned() } else { names.join(", ") };
                format!("Application {id} has no attempt or page called {attempt}. Its attempts: {names}.")
            }
            _ if !self.call.is_api() => {
                format!(
                    "No log of application {id} is in the log directories. Spark's cleaner may have deleted it."
                )
            }
            (None, _) if route.path.ends_with("{app}") => format!("unknown app: {id}"),
            (Some(attempt), _) if route.path.ends_with("{app}") => {
                format!("unknown app {id}, attempt {attempt}")
            }
            (None, _) if route.path.ends_with("{app}/logs") => format!("no such app: {id}/1"),
            (None, _) => format!("no such app: {id}"),
            (Some(attempt), _) => format!("no such app: {id}/{attempt}"),
        })
    }
}

fn forbidden() -> Error {
    Error::new(403, "You may not view this application. Its owner can add you to spark.ui.view.acls.")
}

fn not_open(entry: &Entry, failure: NotOpen) -> Error {
    let address = &entry.log.address;
    match failure {
        NotOpen::Changed(error) | NotOpen::Unreachable(error) => Error::new(503, error),
        NotOpen::Indexing(_) => Error::new(503, format!("{address} is still being indexed")),
        NotOpen::Deleted => Error::not_found(format!("{address} has been deleted")),
        NotOpen::Bug(reason) => Error::internal(format!("{address} {reason}")),
    }
}
