//! Reads a workload file: TOML settings around a small program. docs/workloads.md describes it.

mod actions;
mod arguments;
mod builder;
mod interpreter;
mod syntax;
mod transformations;

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::num::NonZeroU16;

use rustc_hash::FxBuildHasher;
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::program::{Cluster, Program, major_and_minor};

const DEFAULT_SPARK: &str = "4.3.0";
const MAX_CORES: u32 = 1_000_000;

/// What is wrong with a workload file, and where.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Mistake {
    pub line: usize,
    pub cause: String,
}

fn mistake(line: usize, cause: impl Into<String>) -> Mistake {
    Mistake { line, cause: cause.into() }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    name: Option<String>,
    spark: Option<Spanned<String>>,
    executors: Option<Spanned<NonZeroU16>>,
    cores: Option<NonZeroU16>,
    program: Spanned<String>,
    #[serde(default)]
    conf: toml::Table,
}

/// Checks the whole of a workload, and gives the program it describes. `file_name` is used in call sites.
pub fn parse_workload(text: &str, file_name: &str) -> Result<Program, Mistake> {
    let line_at = |offset: usize| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    let file: File = toml::from_str(text)
        .map_err(|error| mistake(line_at(error.span().map_or(0, |span| span.start)), error.message()))?;

    let spark_version = match file.spark {
        None => DEFAULT_SPARK.to_owned(),
        Some(given) if major_and_minor(given.get_ref()).is_some() => given.into_inner(),
        Some(given) => {
            return Err(mistake(
                line_at(given.span().start),
                "`spark` must be a version, such as \"3.5.10\"",
            ));
        }
    };
    let cores = file.cores.map_or(4, NonZeroU16::get);
    let executors = file.executors.as_ref().map_or(2, |given| given.get_ref().get());
    if let Some(given) = file.executors.filter(|_| u32::from(executors) * u32::from(cores) > MAX_CORES) {
        return Err(mistake(line_at(given.span().start), format!("the cluster has over {MAX_CORES} cores")));
    }

    let conf = properties(file.conf);
    let count = |key: &str| {
        let parse = |value: &String| {
            let count = value.parse().ok().filter(|count| (1..=builder::MAX_PARTITIONS).contains(count));
            let name = key.rsplit('.').next().unwrap_or(key);
            let cause = format!("{key} must be a whole number from 1 to {}", builder::MAX_PARTITIONS);
            count.ok_or_else(|| mistake(line_at(text.rfind(name).unwrap_or(0)), cause))
        };
        conf.get(key).map(parse).transpose()
    };
    let cluster = Cluster { executors, cores, max_failures: count("spark.task.maxFailures")?.unwrap_or(4) };

    // TOML drops a line break that follows the opening quotes.
    let start = file.program.span().start;
    let first_line = line_at(start) + usize::from(text[start..].get(3..).is_some_and(starts_with_line_break));
    let statements = syntax::parse(file.program.get_ref(), first_line)?;
    let builder = builder::Builder::new(file_name, cluster, count("spark.default.parallelism")?);
    let (lineage, steps) = interpreter::interpret(&statements, builder)?;

    let name = file.name.unwrap_or_else(|| file_name.trim_end_matches(".toml").to_owned());
    // Line ends and a byte order mark do not make it another workload.
    let words = text.trim_start_matches('\u{feff}').split_whitespace();
    let fingerprint = FxBuildHasher.hash_one(words.collect::<Vec<_>>()) as u32;
    Ok(Program { name, fingerprint, spark_version, cluster, conf, lineage, steps })
}

fn starts_with_line_break(text: &str) -> bool {
    text.starts_with('\n') || text.starts_with("\r\n")
}

/// TOML reads the unquoted key `spark.ui.retainedStages` as nested tables; this joins them again.
fn properties(table: toml::Table) -> BTreeMap<String, String> {
    let mut properties = BTreeMap::new();
    let mut stack: Vec<_> = table.into_iter().collect();
    while let Some((key, value)) = stack.pop() {
        match value {
            Value::Table(inner) => {
                stack.extend(inner.into_iter().map(|(name, value)| (format!("{key}.{name}"), value)));
            }
            Value::String(text) => properties.extend([(key, text)]),
            other => properties.extend([(key, other.to_string())]),
        }
    }
    properties
}
