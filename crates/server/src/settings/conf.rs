//! Spark's settings as text, from the places where Spark looks for them.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};
use java_properties::PropertiesIter;

pub type Conf = BTreeMap<String, String>;

/// Spark passes both to its history server's JVM, in this order.
const JAVA_OPTIONS: [&str; 2] = ["SPARK_DAEMON_JAVA_OPTS", "SPARK_HISTORY_OPTS"];

/// What a history server started here would see: the properties file, overridden by the `-D`
/// options in the environment, overridden by `pairs`.
pub fn server_conf(properties_file: Option<&Path>, pairs: &[(String, String)]) -> Result<Conf> {
    let mut conf = properties_file.map(read_properties).transpose()?.unwrap_or_default();
    for variable in JAVA_OPTIONS {
        let options = env::var(variable).unwrap_or_default();
        conf.extend(java_options(&options).with_context(|| format!("{variable} has an unclosed quote"))?);
    }
    conf.extend(pairs.iter().cloned());
    Ok(conf)
}

/// Reads a file like spark-defaults.conf.
pub fn read_properties(path: &Path) -> Result<Conf> {
    let context = || format!("cannot read the properties file {}", path.display());
    parse_properties(&fs::read(path).with_context(context)?).with_context(context)
}

/// Parses the value of `--conf`; made for clap's `value_parser`.
pub fn parse_pair(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => Ok((key.trim().to_owned(), value.trim().to_owned())),
        _ => Err("write it as KEY=VALUE, such as spark.ui.retainedStages=5000".to_owned()),
    }
}

fn parse_properties(bytes: &[u8]) -> Result<Conf> {
    let mut conf = Conf::new();
    // The decoder drops a byte order mark. Spark trims values, which Java alone would not.
    PropertiesIter::new_with_encoding(bytes, encoding_rs::UTF_8).read_into(|key, value| {
        conf.insert(key, value.trim().to_owned());
    })?;
    Ok(conf)
}

fn java_options(options: &str) -> Option<Conf> {
    let words = shlex::split(options)?;
    Some(words.iter().filter_map(|word| parse_pair(word.strip_prefix("-D")?).ok()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conf(pairs: &[(&str, &str)]) -> Conf {
        pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect()
    }

    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        let clean = "spark.a   Zürich\n# spark.b 1\n\nspark.c=x=y \n  spark.d : file:///l,\\\n  s3a://b\n";
        let expected = conf(&[("spark.a", "Zürich"), ("spark.c", "x=y"), ("spark.d", "file:///l,s3a://b")]);
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [clean.as_bytes(), windows.as_bytes(), windows.trim_end().as_bytes(), &utf16] {
            assert_eq!(parse_properties(bytes).unwrap(), expected);
        }
    }

    #[test]
    fn java_options_keep_quoted_spaces() {
        let options = "-Xmx4g -Dspark.a=1\n -Dspark.title=\"Our jobs\" '-Dspark.b=x y' -Dspark.a=2";
        let expected = conf(&[("spark.a", "2"), ("spark.title", "Our jobs"), ("spark.b", "x y")]);
        assert_eq!(java_options(options), Some(expected));
        assert_eq!(java_options("-Dspark.a='1"), None);
    }
}
