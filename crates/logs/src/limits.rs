//! What is refused, so that no file can take unbounded time or memory. docs/logs.md lists these.

/// The longest line, in bytes. It is also the default of Spark's own history server.
pub const LINE_BYTES: usize = 256 << 20;

/// How many lines in a row may hold no event before they are no longer judged one by one.
pub(crate) const EVENTLESS_LINES: usize = 100_000;

/// The largest block that lz4 or snappy may declare. lz4-java cannot write a larger one.
pub(crate) const BLOCK_BYTES: usize = 32 << 20;

/// How much text a file's corrupt blocks may declare before the search for good ones is given up.
pub(crate) const CORRUPT_BYTES: usize = 256 << 20;

/// How many archives and codecs may wrap one log.
pub(crate) const LAYERS: usize = 8;

/// How many entries an archive may hold, with those of the archives inside it.
pub(crate) const ARCHIVE_ENTRIES: usize = 100_000;

/// How far below a location its folders are listed.
pub(crate) const FOLDER_DEPTH: usize = 16;

/// The most that `stored` bytes may expand to. Deflate cannot reach far back, so real logs gain
/// under 100 times from it, while zstd with a long window gains far more on an iterative program's.
pub(crate) fn expanded_bytes(stored: u64, by_zstd: bool) -> u64 {
    stored.saturating_mul(if by_zstd { 10_000 } else { 500 }).saturating_add(1 << 30)
}
