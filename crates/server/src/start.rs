//! Starts the server, and stops it on a signal.

use std::io::{self, ErrorKind, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use axum::serve::ListenerExt;
use catalog::Catalog;
use logs::Location;
use tokio::sync::{Semaphore, oneshot};

use crate::http::{self, Server};
use crate::metrics::Metrics;
use crate::routes::{Table, routes};
use crate::settings::{Flags, Settings};
use crate::store_folder;

/// After a signal, requests get this long to end, and then so does the store.
const GRACE: Duration = Duration::from_secs(3);
const FEWEST_TURNS: usize = 4;

/// Serves the logs at `paths`, or else those that the settings name, until SIGTERM or Ctrl-C.
/// Whatever keeps it from starting is an error of one line, and nothing is printed before it.
pub fn serve(paths: &[String], flags: Flags) -> Result<()> {
    let settings = Settings::new(paths, flags)?;
    settings.catalog.locations.iter().try_for_each(|(location, _)| check(location))?;
    let listener = bind(&settings.host, settings.port)?;
    let address = listener.local_addr()?;
    prepare_process();
    let (store, store_path, _temporary) = store_folder::open(&settings)?;

    for (key, reason) in &settings.ignored {
        tracing::warn!(key, reason, "a setting is ignored");
    }
    if !address.ip().is_loopback() && settings.identity.is_none() {
        tracing::warn!("whoever can reach {address} can read every log: see --user-header");
    }
    tracing::debug!(store = ?store_path, "started");
    let turns = Semaphore::new(settings.catalog.replay.threads.max(FEWEST_TURNS));
    let catalog = Catalog::start(settings.catalog, store);
    let server = Server {
        catalog: catalog.clone(),
        site: Arc::new(settings.site),
        proxy_base: settings.proxy_base,
        identity: settings.identity,
        table: Table::new(routes()),
        metrics: Metrics::new(catalog.clone()),
        turns,
    };

    // The allocator keeps memory for each thread, so a handler's thread ends with its request. Otherwise
    // each of them would come to hold as much as the largest answer took.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .thread_keep_alive(Duration::ZERO)
        .enable_all()
        .build()?;
    let served = runtime.block_on(listen(listener, server));
    runtime.shutdown_background();
    catalog.stop(GRACE);
    Ok(served?)
}

/// A folder may be empty for now, and remote storage may be back soon. A slip in a path is caught here.
fn check(location: &Location) -> Result<(), logs::Error> {
    if !location.is_local() || Path::new(location.address()).is_dir() {
        return Ok(());
    }
    logs::find_logs(location)?.require_a_log()
}

fn bind(host: &str, port: u16) -> Result<TcpListener> {
    TcpListener::bind((host.trim_matches(['[', ']']), port)).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!("port {port} is in use: stop what listens there, or give another with --port")
        }
        ErrorKind::PermissionDenied => {
            anyhow!("you may not listen on port {port}: give one above 1023 with --port")
        }
        _ => anyhow!("cannot listen on {host} ({error}): give an address of this machine with --host"),
    })
}

fn prepare_process() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit, umask};
        // sled creates the store's files, and has no setting for their mode.
        umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);
        // Each client, each followed log and each open database takes a file descriptor.
        let maximum = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
    }
    // A panic is contained where it happens, and belongs in the log like any other error.
    std::panic::set_hook(Box::new(|panic| tracing::error!(panic = panic.to_string(), "a bug was met")));
}

async fn listen(listener: TcpListener, server: Server) -> io::Result<()> {
    let signal = stop_signal()?;
    listener.set_nonblocking(true)?;
    let mut address = listener.local_addr()?;
    let listener =
        tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
    if address.ip().is_unspecified() {
        address.set_ip([127, 0, 0, 1].into());
    }
    // Nobody may be reading, and serving goes on all the same.
    writeln!(io::stdout(), "Serving at http://{address}/").ok();

    let (stop, stopped) = oneshot::channel::<()>();
    let service = http::router(server).into_make_service_with_connect_info::<SocketAddr>();
    let serving = axum::serve(listener, service).with_graceful_shutdown(async { drop(stopped.await) });
    let deadline = async {
        signal.await;
        tracing::info!("stopping");
        drop(stop);
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        served = serving => served,
        () = deadline => Ok(()),
    }
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
