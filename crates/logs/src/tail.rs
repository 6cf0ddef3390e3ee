//! Reads the end of a log without what comes before it.

use crate::codec::{Codec, Layer};
use crate::lines::{Lines, Start};
use crate::unpack::Unpacker;
use crate::{Error, Log, Part};

/// The most stored bytes of a part that are decoded to reach its end.
const MOST_STORED_BYTES: u64 = 4 << 20;
const PIECE_BYTES: usize = 64 << 10;

/// The last whole lines of an expanded log: about `wanted` bytes of them, or all if there are fewer.
/// Gives nothing if that would take decoding the log, or a large part of it, from its start, as gzip, zip
/// and a single zstd frame do.
pub fn tail(log: &Log, wanted: usize) -> Result<Option<Vec<u8>>, Error> {
    let mut lines = Vec::new();
    for part in log.parts.iter().rev() {
        let Some((mut earlier, is_whole)) = tail_of(log, part, wanted - lines.len())? else {
            return Ok(Some(lines).filter(|lines| !lines.is_empty()));
        };
        earlier.append(&mut lines);
        lines = earlier;
        if !is_whole || lines.len() >= wanted {
            break;
        }
    }
    Ok(Some(lines))
}

/// Also says whether the lines are all of the part's.
fn tail_of(log: &Log, part: &Part, wanted: usize) -> Result<Option<(Vec<u8>, bool)>, Error> {
    let size = part.source.stored_size();
    // Parts may differ: a .compact file has the codec of the server that wrote it.
    let layers = if log.parts.len() == 1 { log.layers.clone() } else { layers_of(part)? };
    let entry = match layers[..] {
        _ if !part.source.members.is_empty() => None,
        [] => Some((None, wanted as u64)),
        [Layer::Codec(codec)] if codec != Codec::Gzip => Some((Some(codec), wanted as u64 / 4)),
        _ => None,
    };
    if let Some((codec, first_reach)) = entry {
        let reaches = std::iter::successors(Some(first_reach.max(1 << 10)), |reach| Some(reach * 4));
        for reach in reaches.take_while(|reach| *reach < size && *reach <= MOST_STORED_BYTES.max(first_reach))
        {
            let text = Unpacker::midway(&part.source, codec, size - reach);
            let (lines, _) = last_lines(Lines::new(text, Start::Gap), wanted)?;
            // How far back a block reaches is a guess, which plain text does not need.
            if !lines.is_empty() && (codec.is_none() || lines.len() >= wanted / 2) {
                return Ok(Some((lines, false)));
            }
        }
    }
    if size > MOST_STORED_BYTES || log.parts.len() == 1 {
        return Ok(None);
    }
    last_lines(Lines::new(Unpacker::new(&part.source), Start::Newline), wanted).map(Some)
}

fn layers_of(part: &Part) -> Result<Vec<Layer>, Error> {
    let mut text = Unpacker::new(&part.source);
    text.fill(&mut Vec::new(), 64)?;
    Ok(text.layers)
}

fn last_lines(mut lines: Lines, wanted: usize) -> Result<(Vec<u8>, bool), Error> {
    let (mut kept, mut buffer, mut is_whole) = (Vec::new(), Vec::new(), true);
    while lines.next(&mut buffer, PIECE_BYTES)?.is_some() {
        kept.extend_from_slice(&buffer);
        if let Some(newline) = memchr::memrchr(b'\n', &kept[..kept.len().saturating_sub(wanted.max(1))]) {
            kept.drain(..=newline);
            is_whole = false;
        }
    }
    Ok((kept, is_whole))
}
