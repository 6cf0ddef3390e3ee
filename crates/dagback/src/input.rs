//! From the paths on a command line to logs and applications.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use logs::{Listing, Location, Log, StorageSettings};
use model::Application;
use server::settings::{parse_pair, server_conf};

#[derive(clap::Args)]
pub struct InputFlags {
    /// A setting for remote storage, such as spark.hadoop.fs.s3a.endpoint=HOST
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_pair)]
    conf: Vec<(String, String)>,
    /// A spark-defaults.conf with such settings; --conf overrides it
    #[arg(long, value_name = "FILE")]
    properties_file: Option<PathBuf>,
}

impl InputFlags {
    pub fn input(&self) -> Result<Input> {
        let conf = server_conf(self.properties_file.as_deref(), &self.conf)?;
        Input::from_properties(conf.iter().map(|(key, value)| (key.as_str(), value.as_str())))
    }
}

/// How to read logs: the credentials of remote storage, and what to redact.
#[derive(Clone)]
pub struct Input {
    storage: StorageSettings,
    pub options: replay::Options,
}

impl Input {
    /// Takes what concerns reading from Spark properties, such as those of `--conf`.
    pub fn from_properties<'a>(properties: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self> {
        let properties: Vec<_> = properties.into_iter().collect();
        let mut options = replay::Options::default();
        if let Some((key, pattern)) = properties.iter().rev().find(|(key, _)| *key == "spark.redaction.regex")
        {
            options.redactor =
                replay::Redactor::new(pattern).with_context(|| format!("{key} is not a pattern"))?;
        }
        Ok(Self { storage: StorageSettings::from_properties(properties), options })
    }

    /// Everything at a path: a file, a rolled folder, an archive or a directory. It may hold no log.
    pub fn list(&self, path: &str) -> Result<Listing> {
        Ok(logs::find_logs(&Location::parse(path, &self.storage)?)?)
    }

    /// Every log at the paths, of which each must hold one.
    pub fn logs(&self, paths: &[String]) -> Result<Vec<Log>> {
        let mut found = Vec::new();
        for path in paths {
            let listing = self.list(path)?;
            listing.require_a_log()?;
            found.extend(listing.logs);
        }
        Ok(found)
    }

    /// The one log that a LOG argument names. Of several attempts of one application, as in Spark's
    /// download, that is the latest.
    pub fn log(&self, path: &str) -> Result<Log> {
        let mut logs = self.logs(&[path.to_owned()])?;
        if logs.len() == 1 {
            return Ok(logs.remove(0));
        }
        let first = replay::summarize(&logs[0])?;
        let mut attempts = vec![(first.started, first.attempt, 0)];
        for (at, log) in logs.iter().enumerate().skip(1) {
            let summary = replay::summarize(log)?;
            if summary.id != first.id || attempts.iter().any(|(_, attempt, _)| *attempt == summary.attempt) {
                bail!("{path} holds {} logs; name one of them, such as {}", logs.len(), logs[0].address());
            }
            attempts.push((summary.started, summary.attempt, at));
        }
        let latest = logs.swap_remove(attempts.iter().max().map_or(0, |&(_, _, at)| at));
        let address = model::text::for_terminal(latest.address());
        eprintln!("dagback: reading the latest of {} attempts: {address}", attempts.len());
        Ok(latest)
    }

    /// The log of one application, among those at `path`. With no attempt given, the latest, as in Spark.
    pub fn log_of(&self, path: &str, id: &str, attempt: Option<&str>) -> Result<Log> {
        let latest = |logs: Vec<Log>| {
            let summaries = logs::map_together(&logs, replay::summarize).into_iter().zip(logs);
            let attempts = summaries
                .filter_map(|(summary, log)| Some((summary.ok()?, log)))
                .filter(|(it, _)| it.id == id && (attempt.is_none() || it.attempt.as_deref() == attempt));
            attempts.max_by_key(|(summary, _)| summary.started).map(|(_, log)| log)
        };
        // Spark names a log after its application, so the others are opened only if it was renamed.
        let plain = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
        let listed = logs::discover(&Location::parse(path, &self.storage)?).unwrap_or_default().logs;
        let named = listed.iter().filter(|log| plain(log.name()).contains(&plain(id)));
        if let Some(log) = latest(named.flat_map(Log::expand).flat_map(|inside| inside.logs).collect()) {
            return Ok(log);
        }
        latest(self.logs(&[path.to_owned()])?).with_context(|| {
            let attempt = attempt.map_or_else(String::new, |attempt| format!(", attempt {attempt}"));
            format!(
                "{path} holds no log of application {id}{attempt}: give the history server's \
                 spark.history.fs.logDirectory"
            )
        })
    }

    pub fn replay(&self, log: &Log) -> Result<Application> {
        Ok(replay::replay(log, self.options.clone())?)
    }

    /// Replays the log that a LOG argument names.
    pub fn application(&self, path: &str) -> Result<Application> {
        self.replay(&self.log(path)?)
    }
}
