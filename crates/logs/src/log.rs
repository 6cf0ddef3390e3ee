//! One attempt of one application, in one file or several.

use std::hash::Hasher;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::codec::{Codec, Layer};
use crate::layout;
use crate::source::Source;
use crate::storage::split;

#[derive(Clone, Debug)]
pub struct Log {
    pub(crate) key: Arc<str>,
    pub(crate) address: Arc<str>,
    pub(crate) layout: Layout,
    pub(crate) in_progress: bool,
    /// Never empty.
    pub(crate) parts: Vec<Part>,
    /// What wraps the first part's text, outermost first. Known once the log is expanded.
    pub(crate) layers: Vec<Layer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Single,
    Rolled { has_status: bool },
    Databricks,
}

/// One file of a log.
#[derive(Clone, Debug)]
pub struct Part {
    pub(crate) address: Arc<str>,
    pub(crate) source: Source,
    /// How many parts are missing just before this one.
    pub(crate) missing_before: u64,
}

/// Changes whenever a log's lines may have: it covers the names, sizes, times and ETags of its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint(pub u64);

/// A reason why Spark's own history server would not read a log as it lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Zip,
    Gzip,
    DatabricksParts,
    /// Spark takes the codec from what follows the name's last dot.
    MisleadingName,
    MissingPart,
    NoStatusFile,
    /// UTF-16, a byte order mark, or events spread over several lines.
    Reformatted,
}

impl Log {
    /// Names this log for as long as it exists, through the rename that ends it.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The file or folder, for people. Inside an archive it is `archive.zip!/entry`.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// The last name of the address.
    pub fn name(&self) -> &str {
        split(&self.address).1
    }

    /// The files that are read, in order.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Spark's rule: the file's name, or a rolled log's status file's, ends in `.inprogress`.
    pub fn in_progress(&self) -> bool {
        self.in_progress
    }

    pub fn is_rolled(&self) -> bool {
        matches!(self.layout, Layout::Rolled { .. })
    }

    /// Whether Spark's history server has rewritten the first parts, dropping finished jobs for good.
    pub fn compacted(&self) -> bool {
        self.is_rolled() && self.parts[0].address.ends_with(layout::COMPACT)
    }

    /// When its newest file changed, in milliseconds since 1970.
    pub fn modified(&self) -> i64 {
        self.parts.iter().map(|part| part.source.file.modified).max().unwrap_or_default()
    }

    /// The bytes that it takes as stored.
    pub fn size(&self) -> u64 {
        self.parts.iter().map(|part| part.source.stored_size()).sum()
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let of_part = |part: &Part| {
            let file = &part.source.file;
            let mut hasher = XxHash3_64::new();
            hasher.write(part.address.as_bytes());
            for number in [file.size, file.modified as u64, file.version] {
                hasher.write(&number.to_le_bytes());
            }
            hasher.finish()
        };
        // A sum, since expanding may put the parts in another order.
        let flags = u64::from(self.in_progress) + 2 * u64::from(self.lacks_status_file());
        Fingerprint(self.parts.iter().map(of_part).fold(flags, u64::wrapping_add))
    }

    /// The codec nearest to the text, by content. Known once the log is expanded.
    pub fn codec(&self) -> Option<Codec> {
        self.layers.iter().rev().find_map(|layer| layer.codec())
    }

    /// What would keep Spark from reading it. Complete once the log is expanded.
    pub fn obstacles(&self) -> Vec<Obstacle> {
        let has = |layer| self.layers.contains(&layer);
        let is_zipped = !self.parts[0].source.members.is_empty();
        let is_gzipped = has(Layer::Codec(Codec::Gzip));
        let codecs: Vec<&str> = self.layers.iter().filter_map(|layer| Some(layer.codec()?.name())).collect();
        let is_misnamed = codecs != Vec::from_iter(layout::codec_suffix(self.parts[0].name()));
        [
            (is_zipped, Obstacle::Zip),
            (is_gzipped, Obstacle::Gzip),
            (self.layout == Layout::Databricks, Obstacle::DatabricksParts),
            (is_misnamed && !is_gzipped, Obstacle::MisleadingName),
            (self.parts[1..].iter().any(|part| part.missing_before > 0), Obstacle::MissingPart),
            (self.lacks_status_file(), Obstacle::NoStatusFile),
            (self.layers.iter().any(|layer| layer.codec().is_none()), Obstacle::Reformatted),
        ]
        .into_iter()
        .filter_map(|(applies, obstacle)| applies.then_some(obstacle))
        .collect()
    }

    pub(crate) fn lacks_status_file(&self) -> bool {
        self.layout == Layout::Rolled { has_status: false }
    }
}

impl Part {
    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn name(&self) -> &str {
        split(&self.address).1
    }

    /// The address that it has once its application has ended.
    pub(crate) fn final_address(&self) -> &str {
        self.address.strip_suffix(layout::IN_PROGRESS).unwrap_or(&self.address)
    }
}
