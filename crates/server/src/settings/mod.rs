//! Spark's settings and the flags of `dagback serve`, and what they mean together.

mod conf;
mod flags;
mod ignored;
mod values;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
pub use conf::{Conf, parse_pair, read_properties, server_conf};
use flags::Indexing;
pub use flags::{Flags, LogFormat};
use listing::Admins;
use logs::{Location, StorageSettings};
use replay::Redactor;
use retention::{Limit, Scenario};
use values::Reader;
pub(crate) use values::{list, prefix};
use web::Site;

use crate::identity::Identity;

const LOG_DIRECTORY: &str = "spark.history.fs.logDirectory";
const ACLS: &str = "spark.history.ui.acls.enable";
const SPARK_STORE: &str = "spark.history.store.path";
const REDACTION: &str = "spark.redaction.regex";

pub(crate) struct Settings {
    pub host: String,
    pub port: u16,
    pub store: Option<PathBuf>,
    /// Never written to.
    pub spark_store: Option<PathBuf>,
    pub disk_budget: u64,
    pub catalog: catalog::Config,
    pub site: Site,
    pub proxy_base: Option<String>,
    pub identity: Option<Identity>,
    /// Keys that were given and mean nothing here, with the reason.
    pub ignored: Vec<(String, &'static str)>,
}

impl Settings {
    pub fn new(paths: &[String], flags: Flags) -> Result<Self> {
        let conf = server_conf(flags.properties_file.as_deref(), &flags.conf)?;
        let read = Reader::new(&conf);
        let redaction = read.text(REDACTION);
        let redactor = redaction.map_or(Ok(Redactor::default()), Redactor::new).map_err(|error| {
            let cause = error.to_string();
            anyhow::anyhow!(
                "{REDACTION} is not a pattern that dagback can use ({})",
                cause.lines().last().unwrap_or("")
            )
        })?;
        let concerns_retention = |key: &str| {
            Limit::from_key(key).is_some()
                || [SPARK_STORE, "spark.history.fs.eventLog.maxLineLength"].contains(&key)
        };
        let proxy_base = read.text("spark.ui.proxyBase").map(str::to_owned);
        let proxy_base =
            proxy_base.or(std::env::var("APPLICATION_WEB_PROXY_BASE").ok().filter(|base| !base.is_empty()));
        let not_a_path = |base| format!("spark.ui.proxyBase is {base}: give a path, such as /spark/history");
        Ok(Self {
            port: flags.port.or(read.port("spark.history.ui.port")?).unwrap_or(18080),
            spark_store: conf.get(SPARK_STORE).filter(|path| !path.is_empty()).map(PathBuf::from),
            disk_budget: read.bytes("spark.history.store.maxDiskUsage")?.unwrap_or(10 << 30),
            catalog: catalog::Config {
                locations: locations(paths, &read, &StorageSettings::from_properties(&conf))?,
                scan_interval: read
                    .duration("spark.history.fs.update.interval")?
                    .unwrap_or(Duration::from_secs(10)),
                index_in_background: flags.index == Indexing::Background,
                memory_budget: flags.memory as usize,
                replay: replay::Options { redactor, ..replay::Options::default() },
                scenario: Scenario::from_settings(&conf)?,
            },
            site: Site {
                title: read.text("spark.history.ui.title").map(str::to_owned),
                executor_log_url: read.text("spark.history.custom.executor.log.url").map(str::to_owned),
                executor_log_url_while_running: read
                    .flag("spark.history.custom.executor.log.url.applyIncompleteApplication")?
                    .unwrap_or(true),
                retention: conf.clone().into_iter().filter(|(key, _)| concerns_retention(key)).collect(),
                redaction: redaction.map(str::to_owned),
            },
            proxy_base: proxy_base.map(|base| prefix(&base).with_context(|| not_a_path(base))).transpose()?,
            identity: identity(&flags, &read)?,
            ignored: read.unread().filter_map(|key| Some((key.to_owned(), ignored::reason(key)?))).collect(),
            host: flags.host,
            store: flags.store,
        })
    }
}

fn locations(
    paths: &[String],
    read: &Reader,
    storage: &StorageSettings,
) -> Result<Vec<(Location, Option<String>)>> {
    let configured = list(read.text(LOG_DIRECTORY).unwrap_or_default());
    let names = read.text("spark.history.fs.logDirectory.names").unwrap_or_default();
    // The names go with the configured directories by position, and some may be left blank.
    let (paths, names) = if paths.is_empty() { (&configured[..], names) } else { (paths, "") };
    ensure!(!paths.is_empty(), "no logs to serve: give their folder, or settings that hold {LOG_DIRECTORY}");
    let mut names = names.split(',').map(str::trim);
    let mut locations: Vec<(Location, _)> = Vec::new();
    for path in paths {
        let (location, name) =
            (Location::parse(path, storage)?, names.next().filter(|name| !name.is_empty()));
        if locations.iter().all(|(other, _)| other.address() != location.address()) {
            locations.push((location, name.map(str::to_owned)));
        }
    }
    Ok(locations)
}

fn identity(flags: &Flags, read: &Reader) -> Result<Option<Identity>> {
    const FILTERS: &str = "spark.ui.filters";
    let names = |key| list(read.text(key).unwrap_or_default());
    let admins = Admins {
        users: names("spark.history.ui.admin.acls"),
        groups: names("spark.history.ui.admin.acls.groups"),
    };
    let (has_acls, has_filters) = (read.flag(ACLS)?.unwrap_or(false), read.text(FILTERS).is_some());
    let Some(user_header) = flags.user_header.clone() else {
        if has_acls || has_filters {
            bail!(
                "{} is set, but nothing says who is asking: put an authenticating proxy in front, \
                 and name its header with --user-header",
                if has_acls { ACLS } else { FILTERS }
            );
        }
        return Ok(None);
    };
    let (groups_header, proxies) = (flags.groups_header.clone(), flags.trusted_proxy.clone());
    Ok(Some(Identity { user_header, groups_header, proxies, admins: has_acls.then_some(admins) }))
}
