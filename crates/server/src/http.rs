//! Takes requests off the sockets, on one thread, and hands each to a blocking thread.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{ConnectInfo, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, header};
use axum::response::Response;
use axum::routing::get;
use catalog::Catalog;
use listing::Viewer;
use tokio::sync::Semaphore;
use web::{Query, Request, Site};

use crate::answer::{Call, Target};
use crate::identity::Identity;
use crate::metrics::Metrics;
use crate::routes::Table;
use crate::settings::prefix;
use crate::transport::{self, Outlet};

pub struct Server {
    pub catalog: Arc<Catalog>,
    pub site: Arc<Site>,
    /// `spark.ui.proxyBase`, which as in Spark wins over a request's header.
    pub proxy_base: Option<String>,
    pub identity: Option<Identity>,
    pub table: Table,
    pub metrics: Metrics,
    /// How many handlers compute at once, which bounds the memory that they take.
    pub turns: Semaphore,
}

pub fn router(server: Server) -> Router {
    Router::new()
        // Answered here, so that it is not behind a queue of slow requests.
        .route("/healthz", get(async || transport::plain(200, "ok\n")))
        .fallback(handle)
        .with_state(Arc::new(server))
}

async fn handle(
    State(server): State<Arc<Server>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    parts: Parts,
) -> Response {
    if !matches!(parts.method, Method::GET | Method::HEAD) {
        let mut refusal =
            transport::plain(405, "This server is read-only: only GET and HEAD are answered.\n");
        refusal.headers_mut().insert(header::ALLOW, HeaderValue::from_static("GET, HEAD"));
        return refusal;
    }
    let began = Instant::now();
    let call = server.call(peer, &parts);
    let label = call.target.label();
    let (outlet, response) = Outlet::new(&parts.headers);
    tokio::task::spawn_blocking({
        let server = server.clone();
        move || call.answer(&server, outlet)
    });
    let response =
        response.await.unwrap_or_else(|_| transport::plain(500, "This request met a bug in dagback.\n"));

    let (status, duration) = (response.status().as_u16(), began.elapsed());
    server.metrics.note_request(label, status, duration);
    let user = || parts.headers.get(&server.identity.as_ref()?.user_header)?.to_str().ok();
    tracing::debug!(path = parts.uri.path(), status, microseconds = duration.as_micros() as u64, user = user(), %peer, "request");
    response
}

impl Server {
    fn call(&self, peer: SocketAddr, parts: &Parts) -> Call {
        let forwarded = || prefix(parts.headers.get("x-forwarded-context")?.to_str().ok()?);
        let prefix = self.proxy_base.clone().or_else(forwarded).unwrap_or_default();
        // Some proxies take the prefix off, and some leave it on.
        let sent = parts.uri.path();
        let stripped = sent.strip_prefix(&prefix).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let found = [stripped, Some(sent)].into_iter().flatten().find_map(|path| {
            let own = Target::own(path).map(|target| (target, Vec::new()));
            Some((
                path,
                own.or_else(|| self.table.find(path).map(|(route, found)| (Target::Route(route), found)))?,
            ))
        });
        let (path, (target, captures)) =
            found.unwrap_or((stripped.unwrap_or(sent), (Target::Unknown, Vec::new())));
        let says = |name, word| {
            parts
                .headers
                .get(name)
                .and_then(|value| value.to_str().ok())
                .is_some_and(|value| value.contains(word))
        };
        Call {
            target,
            viewer: self
                .identity
                .as_ref()
                .map_or(Ok(Viewer::Unrestricted), |by| by.viewer(peer.ip(), &parts.headers)),
            is_from_browser: says(header::ACCEPT, "text/html") || says(header::USER_AGENT, "Mozilla/"),
            request: Request {
                site: self.site.clone(),
                // One leading slash, so that no link made from the path can name another host.
                path: format!("/{}", path.trim_start_matches('/')),
                prefix,
                captures,
                query: Query::parse(parts.uri.query().unwrap_or_default()),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use web::{Reply, Route};
    use xtask::net::get;

    use super::*;

    const ROUTES: &[Route] = &[
        Route::listing("/api/panics", |_, _| panic!("planted")),
        Route::listing("/api/panics-midway", |_, _| {
            Ok(Reply::json_stream(|out| out.write_all(&[b' '; 1 << 20]).map(|()| panic!("planted"))?))
        }),
        Route::listing("/api/works", |_, _| Ok(Reply::text("fine"))),
    ];

    #[test]
    fn a_panic_costs_one_request_and_a_part_is_never_taken_for_the_whole() {
        let folder = tempfile::TempDir::new().unwrap();
        let config = catalog::Config {
            locations: vec![(logs::Location::local(&folder.path().join("none")).unwrap(), None)],
            scan_interval: Duration::from_secs(3600),
            index_in_background: false,
            memory_budget: 0,
            replay: replay::Options::default(),
            scenario: retention::Scenario::default(),
        };
        let catalog = Catalog::start(config, store::Store::open(folder.path(), "", 1 << 20).unwrap());
        let server = Server {
            metrics: Metrics::new(catalog.clone()),
            catalog,
            site: Arc::default(),
            proxy_base: None,
            identity: None,
            table: Table::new(ROUTES.iter()),
            turns: Semaphore::new(1),
        };
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/api", listener.local_addr().unwrap());
        let service = router(server).into_make_service_with_connect_info::<SocketAddr>();
        runtime.spawn(axum::serve(listener, service).into_future());

        assert_eq!(get(&format!("{url}/panics")).unwrap().status, 500);
        assert!(get(&format!("{url}/panics-midway")).is_err());
        assert_eq!(get(&format!("{url}/works")).unwrap().body, "fine");
    }
}
