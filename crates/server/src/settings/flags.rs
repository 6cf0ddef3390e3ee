//! The flags of `dagback serve`.

use std::net::IpAddr;
use std::path::PathBuf;

use axum::http::HeaderName;
use ipnet::IpNet;

use super::{parse_pair, values};

#[derive(Clone, clap::Args)]
pub struct Flags {
    /// The port to listen on; 0 takes a free one [default: spark.history.ui.port, or 18080]
    #[arg(long)]
    pub port: Option<u16>,
    /// The address to listen on; 0.0.0.0 opens the server to other machines
    #[arg(long, default_value = "127.0.0.1")]
    pub host: String,
    /// Where replayed applications are kept [default: a folder in ~/.cache/dagback]
    #[arg(long, value_name = "DIR")]
    pub store: Option<PathBuf>,
    /// Spark's settings, such as spark-defaults.conf; SPARK_HISTORY_OPTS overrides them
    #[arg(long, value_name = "FILE")]
    pub properties_file: Option<PathBuf>,
    /// One Spark setting, which overrides both
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_pair)]
    pub conf: Vec<(String, String)>,
    /// When logs are replayed
    #[arg(long, value_name = "WHEN", default_value = "background")]
    pub index: Indexing,
    /// Memory for the applications that are held open
    #[arg(long, value_name = "SIZE", default_value = "256m", value_parser = size)]
    pub memory: u64,
    /// The header in which an authenticating proxy names the user; a request without it is refused
    #[arg(long, value_name = "NAME", help_heading = "Access")]
    pub user_header: Option<HeaderName>,
    /// The header in which it lists the user's groups, with commas between them
    #[arg(long, value_name = "NAME", requires = "user_header", help_heading = "Access")]
    pub groups_header: Option<HeaderName>,
    /// An address or network whose headers are believed; may be repeated [default: this machine]
    #[arg(long, value_name = "CIDR", requires = "user_header", value_parser = network, help_heading = "Access")]
    pub trusted_proxy: Vec<IpNet>,
    /// The form of the server's own log, which goes to stderr
    #[arg(long, value_name = "FORMAT", default_value = "text", help_heading = "Logging")]
    pub log_format: LogFormat,
    /// error, warn, info or debug, which adds a line for each request and each replay
    #[arg(long, value_name = "LEVEL", default_value = "info", help_heading = "Logging")]
    pub log_level: tracing::Level,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Indexing {
    /// All of them, newest first, and any that is opened at once
    Background,
    /// Only when they are opened
    OnDemand,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

fn size(text: &str) -> Result<u64, &'static str> {
    values::bytes(text).ok_or("give a size, such as 512m or 2g")
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let parsed = text.parse().ok().or(text.parse::<IpAddr>().ok().map(IpNet::from));
    parsed.ok_or("give an address or a network, such as 10.0.0.5 or 10.0.0.0/24")
}
