//! The framings of the Java libraries behind Spark's lz4, lzf and snappy. None is the standard one.

use twox_hash::XxHash32;

use super::{Decoder, Step, seek};
use crate::limits::{BLOCK_BYTES, CORRUPT_BYTES};

pub struct Framing {
    name: &'static str,
    /// What a block begins with.
    marker: &'static [u8],
    has_end_block: bool,
    block: BlockReader,
}

/// Appends the text of the block that the input begins with, and gives the block's stored length.
/// Gives nothing if the block is not all there yet.
type BlockReader = fn(&[u8], &mut Vec<u8>) -> Result<Option<usize>, String>;

pub const LZ4: Framing = Framing { name: "lz4", marker: LZ4_MAGIC, has_end_block: true, block: lz4_block };
pub const LZF: Framing = Framing { name: "lzf", marker: b"ZV", has_end_block: false, block: lzf_block };
/// Its blocks have no marker, but at Spark's block size their lengths begin with two zeros.
pub const SNAPPY: Framing =
    Framing { name: "snappy", marker: b"\0\0", has_end_block: false, block: snappy_block };

pub struct Blocks {
    framing: &'static Framing,
    is_seeking: bool,
    awaits_end_block: bool,
    /// The text that blocks declared and then failed to give.
    wasted_bytes: usize,
}

impl Blocks {
    pub fn new(framing: &'static Framing, is_seeking: bool) -> Blocks {
        Blocks { framing, is_seeking, awaits_end_block: false, wasted_bytes: 0 }
    }
}

impl Decoder for Blocks {
    fn decode(&mut self, input: &[u8], out: &mut Vec<u8>) -> Step {
        if self.is_seeking {
            let (skipped, found) = seek(input, self.framing.marker);
            if skipped > 0 || !found {
                return Step::took(skipped);
            }
        }
        let start = out.len();
        match (self.framing.block)(input, out) {
            Ok(None) => Step::took(0),
            Ok(Some(length)) => {
                self.is_seeking = false;
                self.awaits_end_block = self.framing.has_end_block && out.len() > start;
                Step::took(length)
            }
            Err(damage) => {
                self.wasted_bytes += out.len() - start;
                self.is_seeking = true;
                out.truncate(start);
                Step::damaged(1, format!("{}: {damage}", self.framing.name))
            }
        }
    }

    fn is_open(&self, unread: &[u8]) -> bool {
        !self.is_seeking && (self.awaits_end_block || !unread.is_empty())
    }

    /// False headers may overlap, so a small file could otherwise cost terabytes of failed decoding.
    fn is_finished(&self) -> bool {
        self.wasted_bytes > CORRUPT_BYTES
    }
}

/// Makes room for a block's text, unless its declared length is more than `stored` bytes can give.
fn room(out: &mut Vec<u8>, declared: usize, stored: usize, best_ratio: usize) -> Result<&mut [u8], String> {
    if declared > BLOCK_BYTES.min(stored.saturating_mul(best_ratio)) {
        return Err(format!("a block of {stored} bytes declares {declared} bytes of text"));
    }
    let start = out.len();
    out.reserve_exact(declared);
    out.resize(start + declared, 0);
    Ok(&mut out[start..])
}

pub const LZ4_MAGIC: &[u8] = b"LZ4Block";

fn lz4_block(input: &[u8], out: &mut Vec<u8>) -> Result<Option<usize>, String> {
    const SEED: u32 = 0x9747_b28c;
    let Some((header, rest)) = input.split_first_chunk::<21>() else { return Ok(None) };
    if !header.starts_with(LZ4_MAGIC) {
        return Err("a block lacks its marker".to_owned());
    }
    let number = |at: usize| u32::from_le_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]]);
    let (method, largest) = (header[8] >> 4, 1024 << (header[8] & 0x0f));
    let (stored, declared, checksum) = (number(9) as usize, number(13) as usize, number(17));
    if declared > largest || stored > lz4_flex::block::get_maximum_output_size(declared) {
        return Err(format!("a block declares {} bytes, past its limit of {largest}", stored.max(declared)));
    }
    let Some(data) = rest.get(..stored) else { return Ok(None) };
    let text = room(out, declared, stored, 256)?;
    match method {
        1 if stored == declared => text.copy_from_slice(data),
        2 if lz4_flex::block::decompress_into(data, text).is_ok_and(|length| length == declared) => {}
        _ => return Err("a block does not decode".to_owned()),
    }
    // lz4-java keeps only 28 bits of the checksum.
    if declared > 0 && XxHash32::oneshot(SEED, text) & 0x0fff_ffff != checksum {
        return Err("a block has the wrong checksum".to_owned());
    }
    Ok(Some(header.len() + stored))
}

fn lzf_block(input: &[u8], out: &mut Vec<u8>) -> Result<Option<usize>, String> {
    let length = |high, low| usize::from(u16::from_be_bytes([high, low]));
    match *input {
        [b'Z', b'V', 0, a, b, ref rest @ ..] => {
            let Some(data) = rest.get(..length(a, b)) else { return Ok(None) };
            out.extend_from_slice(data);
            Ok(Some(5 + data.len()))
        }
        [b'Z', b'V', 1, a, b, c, d, ref rest @ ..] => {
            let Some(data) = rest.get(..length(a, b)) else { return Ok(None) };
            let text = room(out, length(c, d), data.len(), 256)?;
            let decoded =
                lzf::decompress(data, text.len()).ok().filter(|decoded| decoded.len() == text.len());
            text.copy_from_slice(&decoded.ok_or("a block does not decode")?);
            Ok(Some(7 + data.len()))
        }
        [] | [b'Z'] | [b'Z', b'V'] | [b'Z', b'V', 0 | 1, ..] => Ok(None),
        _ => Err("a block lacks its marker".to_owned()),
    }
}

pub const SNAPPY_MAGIC: &[u8] = b"\x82SNAPPY\0";

fn snappy_block(input: &[u8], out: &mut Vec<u8>) -> Result<Option<usize>, String> {
    const STREAM_HEADER_BYTES: usize = 16;
    const BEST_RATIO: usize = 32;
    const LONGEST_VARINT: usize = 5;
    let Some((length, rest)) = input.split_first_chunk::<4>() else { return Ok(None) };
    if SNAPPY_MAGIC.starts_with(length) {
        return Ok((input.len() >= STREAM_HEADER_BYTES).then_some(STREAM_HEADER_BYTES));
    }
    let stored = u32::from_be_bytes(*length) as usize;
    if stored == 0 || stored > BLOCK_BYTES {
        return Err(format!("a block declares {stored} bytes, outside the limits of 1 and {BLOCK_BYTES}"));
    }
    // Checking the two lengths against each other keeps a damaged one from swallowing the file's rest.
    let Some(varint) = rest.get(..stored.min(LONGEST_VARINT)) else { return Ok(None) };
    let declared = snap::raw::decompress_len(varint).map_err(|_| "a block does not decode")?;
    if !(1..=stored * BEST_RATIO).contains(&declared) || stored > snap::raw::max_compress_len(declared) {
        return Err(format!("a block of {stored} bytes declares {declared} bytes of text"));
    }
    let Some(data) = rest.get(..stored) else { return Ok(None) };
    let text = room(out, declared, stored, BEST_RATIO)?;
    snap::raw::Decoder::new().decompress(data, text).map_err(|_| "a block does not decode")?;
    Ok(Some(length.len() + stored))
}
