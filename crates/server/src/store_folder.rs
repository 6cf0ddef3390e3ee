//! Chooses the store's folder, which must lie in no log directory and not in Spark's own store.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use store::{OpenError, Store};
use tempfile::TempDir;
use twox_hash::XxHash3_64;

use crate::settings::Settings;

/// How many servers of one user may serve the same paths, each with a default store of its own.
const MOST_DEFAULTS: usize = 16;

/// The store, where it is, and the folder to delete at the end if it is only temporary.
pub fn open(settings: &Settings) -> Result<(Store, PathBuf, Option<TempDir>)> {
    let pattern = settings.catalog.replay.redactor.pattern();
    let open = |path: &Path| Store::open(path, pattern, settings.disk_budget);
    if let Some(path) = &settings.store {
        if let Some(what) = forbidden_by(path, settings) {
            bail!(
                "the store {} is inside {what}, where dagback never writes: give another --store DIR",
                path.display()
            );
        }
        return Ok((open(path)?, path.clone(), None));
    }
    for path in defaults(settings).take_while(|path| forbidden_by(path, settings).is_none()) {
        match open(&path) {
            Ok(store) => return Ok((store, path, None)),
            Err(OpenError::Locked(_)) => {}
            Err(OpenError::Unusable(..)) => break,
        }
    }
    let advice = "found no place for a store: give a folder that you can write to with --store DIR";
    anyhow::ensure!(forbidden_by(&env::temp_dir().join("dagback"), settings).is_none(), advice);
    let temporary = TempDir::with_prefix("dagback-store-").context(advice)?;
    Ok((open(temporary.path())?, temporary.path().to_owned(), Some(temporary)))
}

/// Named after what is served, so that a restart finds its store again on any port.
fn defaults(settings: &Settings) -> impl Iterator<Item = PathBuf> {
    let mut served: Vec<&str> =
        settings.catalog.locations.iter().map(|(location, _)| location.address()).collect();
    served.sort_unstable();
    let name = XxHash3_64::oneshot(served.join("\n").as_bytes());
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = cache.or(env::home_dir().map(|home| home.join(".cache")));
    (1..=MOST_DEFAULTS)
        .filter_map(move |number| Some(cache.as_ref()?.join(format!("dagback/{name:016x}-{number}"))))
}

fn forbidden_by(path: &Path, settings: &Settings) -> Option<String> {
    let path = resolved(path);
    let local = settings.catalog.locations.iter().filter(|(location, _)| location.is_local());
    let of_logs = local.map(|(location, _)| ("the log directory", Path::new(location.address())));
    let of_spark = settings.spark_store.as_deref().map(|folder| ("Spark's own store", folder));
    let (what, folder) = of_logs.chain(of_spark).find(|(_, folder)| path.starts_with(resolved(folder)))?;
    Some(format!("{what} {}", folder.display()))
}

/// With links followed, as far as the path exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or(path.to_owned());
    let real = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(real).unwrap_or(path.clone())
}
