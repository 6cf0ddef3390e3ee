//! Tells formats by their first bytes, and decodes them as the bytes arrive.

mod blocks;
mod deflate;
mod text;
mod zstandard;

pub use deflate::{Member, Unzip};
pub use text::is_complete_object;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Zstd,
    Lz4,
    Lzf,
    Snappy,
    Gzip,
}

impl Codec {
    /// As Spark's settings and file names spell it.
    pub fn name(self) -> &'static str {
        match self {
            Codec::Zstd => "zstd",
            Codec::Lz4 => "lz4",
            Codec::Lzf => "lzf",
            Codec::Snappy => "snappy",
            Codec::Gzip => "gzip",
        }
    }

    /// With `is_midway`, the decoder passes over bytes until a block begins.
    pub(crate) fn decoder(self, is_midway: bool) -> Box<dyn Decoder> {
        match self {
            Codec::Zstd => Box::new(zstandard::Zstd::new(is_midway)),
            Codec::Gzip => Box::new(deflate::Gzip::new(is_midway)),
            Codec::Lz4 => Box::new(blocks::Blocks::new(&blocks::LZ4, is_midway)),
            Codec::Lzf => Box::new(blocks::Blocks::new(&blocks::LZF, is_midway)),
            Codec::Snappy => Box::new(blocks::Blocks::new(&blocks::SNAPPY, is_midway)),
        }
    }
}

/// Something that stands between stored bytes and lines of UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    Codec(Codec),
    ByteOrderMark,
    Utf16 {
        big_endian: bool,
    },
    /// Events that a JSON tool has indented, or gathered in an array.
    Indented,
}

impl Layer {
    pub fn codec(self) -> Option<Codec> {
        match self {
            Layer::Codec(codec) => Some(codec),
            _ => None,
        }
    }

    pub fn decoder(self) -> Box<dyn Decoder> {
        match self {
            Layer::Codec(codec) => codec.decoder(false),
            Layer::ByteOrderMark => Box::new(text::Skip(3)),
            Layer::Utf16 { big_endian } => Box::new(text::Utf16 { big_endian }),
            Layer::Indented => Box::<text::Unindent>::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Layer(Layer),
    Zip,
    /// A format that is known but not read, by name.
    Foreign(&'static str),
    Text,
}

const fn codec(codec: Codec) -> Format {
    Format::Layer(Layer::Codec(codec))
}

const SIGNATURES: &[(&[u8], Format)] = &[
    (zstandard::MAGIC, codec(Codec::Zstd)),
    // A skippable frame, with which pzstd begins.
    (b"\x50\x2a\x4d\x18", codec(Codec::Zstd)),
    (blocks::LZ4_MAGIC, codec(Codec::Lz4)),
    (b"ZV\0", codec(Codec::Lzf)),
    (b"ZV\x01", codec(Codec::Lzf)),
    (blocks::SNAPPY_MAGIC, codec(Codec::Snappy)),
    (deflate::GZIP_MAGIC, codec(Codec::Gzip)),
    (b"PK\x03\x04", Format::Zip),
    (b"PK\x05\x06", Format::Zip),
    (b"\xef\xbb\xbf", Format::Layer(Layer::ByteOrderMark)),
    (b"\xff\xfe", Format::Layer(Layer::Utf16 { big_endian: false })),
    (b"\xfe\xff", Format::Layer(Layer::Utf16 { big_endian: true })),
    (b"{\n", Format::Layer(Layer::Indented)),
    (b"{\r", Format::Layer(Layer::Indented)),
    (b"[\n", Format::Layer(Layer::Indented)),
    (b"[\r", Format::Layer(Layer::Indented)),
    (b"[{", Format::Layer(Layer::Indented)),
    (b"\x04\x22\x4d\x18", Format::Foreign("the lz4 command's format")),
    (b"\xff\x06\0\0sNaPpY", Format::Foreign("snappy's framed format")),
    (b"BZh", Format::Foreign("bzip2")),
    (b"\xfd7zXZ\0", Format::Foreign("xz")),
    (b"7z\xbc\xaf\x27\x1c", Format::Foreign("7z")),
    (b"Rar!\x1a\x07", Format::Foreign("rar")),
];

/// The format of a stream that begins so, or nothing if these are too few bytes to tell.
pub fn sniff(start: &[u8]) -> Option<Format> {
    match SIGNATURES.iter().find(|(magic, _)| start.starts_with(magic)) {
        Some((_, format)) => Some(*format),
        None if SIGNATURES.iter().any(|(magic, _)| magic.starts_with(start)) => None,
        None => Some(Format::Text),
    }
}

/// Takes input in any pieces, so it can stop where a file now ends and go on when the file has grown.
pub trait Decoder: Send {
    /// Appends to `out`, which has room to spare. A step that takes and gives nothing asks for more input.
    fn decode(&mut self, input: &[u8], out: &mut Vec<u8>) -> Step;

    /// Whether a stream that ended here, with `unread` left over, would have been cut.
    fn is_open(&self, unread: &[u8]) -> bool {
        !unread.is_empty()
    }

    /// Whether it wants no more input.
    fn is_finished(&self) -> bool {
        false
    }
}

pub struct Step {
    pub taken: usize,
    /// Something is lost after this step's output. The decoder goes on at the next block that it finds.
    pub damage: Option<String>,
}

impl Step {
    fn took(taken: usize) -> Step {
        Step { taken, damage: None }
    }

    fn damaged(taken: usize, damage: String) -> Step {
        Step { taken, damage: Some(damage) }
    }
}

/// How many bytes can be passed over in search of `magic`, and whether it follows them.
fn seek(input: &[u8], magic: &[u8]) -> (usize, bool) {
    match memchr::memmem::find(input, magic) {
        Some(offset) => (offset, true),
        None => (input.len().saturating_sub(magic.len() - 1), false),
    }
}
