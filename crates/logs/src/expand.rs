//! Looks inside what a listing took for a log.

use memchr::memmem;

use crate::archive::{self, Allowance};
use crate::codec::{Format, Layer};
use crate::log::Layout;
use crate::unpack::{Stop, Unpacker};
use crate::{Error, Listing, Log, Part, Reason};

/// A log shows an event in its first bytes, unless they are damaged or its keys were sorted.
const FIRST_LOOK_BYTES: usize = 4 << 10;
const LONGEST_LOOK_BYTES: usize = 1 << 20;

impl Log {
    /// Reads first bytes, and gives this log with its format known, or the logs of the archive that it
    /// is, or the reason why it is no log. The answer holds until the fingerprint changes.
    pub fn expand(&self) -> Result<Listing, Error> {
        expand(self.clone(), &mut Allowance::for_archive_of(self.size()))
    }
}

pub fn expand(mut log: Log, allowance: &mut Allowance) -> Result<Listing, Error> {
    let mut listing = Listing { scope: log.address().to_owned(), ..Listing::default() };
    if log.layout == Layout::Databricks {
        order_by_rollover_number(&mut log)?;
    }
    match look_at(&log.parts[0])? {
        Sight::Events { layers, start } => {
            // One of Databricks' parts, on its own.
            if log.layout == Layout::Single {
                log.parts[0].missing_before = rollover_number(&start).unwrap_or(0);
            }
            listing.logs.push(Log { layers, ..log });
        }
        // The other parts still count, and the reader names what is wrong with this one.
        _ if log.parts.len() > 1 => listing.logs.push(log),
        Sight::Zip { is_direct } => listing.append(archive::list(&log.parts[0], is_direct, allowance)?),
        Sight::Nothing(reason) => listing.pass_over(log.address(), reason),
    }
    Ok(listing)
}

enum Sight {
    Events { layers: Vec<Layer>, start: Vec<u8> },
    Zip { is_direct: bool },
    Nothing(Reason),
}

fn look_at(part: &Part) -> Result<Sight, Error> {
    let mut text = Unpacker::new(&part.source);
    let mut start = Vec::new();
    let mut damage = None;
    let mut wanted = FIRST_LOOK_BYTES;
    while start.len() < LONGEST_LOOK_BYTES {
        let stop = text.fill(&mut start, wanted)?;
        wanted = LONGEST_LOOK_BYTES / 4;
        if text.format == Some(Format::Zip) {
            return Ok(Sight::Zip { is_direct: text.is_direct() });
        }
        if holds_an_event(&start) {
            return Ok(Sight::Events { layers: text.layers, start });
        }
        match stop {
            None => {}
            Some(Stop::Damage(cause)) => damage = damage.or(Some(cause)),
            Some(Stop::Refused(problem)) => return Ok(Sight::Nothing(Reason::Refused(problem))),
            Some(Stop::End) => break,
        }
    }
    let is_long_first_line = start.len() >= LONGEST_LOOK_BYTES && !start.contains(&b'\n');
    if is_long_first_line && start.starts_with(b"{\"") {
        return Ok(Sight::Events { layers: text.layers, start });
    }
    let is_blank = start.trim_ascii().is_empty();
    let refused = |problem: &str| Reason::Refused(problem.to_owned());
    Ok(Sight::Nothing(match damage {
        Some(cause) => refused(&format!("is corrupt ({cause}): copy it again")),
        None if start.get(257..262) == Some(b"ustar") => refused("is a tar archive: unpack it"),
        None if is_blank && text.is_open() && part.address() == part.final_address() => {
            refused("is cut off before its first event: copy it again")
        }
        None if is_blank => Reason::Empty,
        None => Reason::NotALog,
    }))
}

fn holds_an_event(text: &[u8]) -> bool {
    const NAMES: [&[u8]; 3] = [b"\"SparkListener", b"\"org.apache.spark.", b"\"DBCEventLogging"];
    let mut objects =
        text.split(|byte| *byte == b'\n').filter(|line| line.trim_ascii_start().starts_with(b"{"));
    objects
        .any(|line| values(line, b"\"Event\"").any(|value| NAMES.iter().any(|name| value.starts_with(name))))
}

/// The text from each value of a key onwards.
fn values<'a>(text: &'a [u8], key: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let after_key = memmem::find_iter(text, key).map(move |offset| &text[offset + key.len()..]);
    after_key.filter_map(|rest| Some(rest.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start()))
}

/// Databricks numbers each part in its first event. If one lacks that, the order of the names stands.
fn order_by_rollover_number(log: &mut Log) -> Result<(), Error> {
    let mut numbered = Vec::new();
    for part in &log.parts {
        let Sight::Events { start, .. } = look_at(part)? else { return Ok(()) };
        let Some(number) = rollover_number(&start) else { return Ok(()) };
        numbered.push((number, part.clone()));
    }
    numbered.sort_by_key(|(number, _)| *number);
    let mut expected = 0;
    for (slot, (number, part)) in log.parts.iter_mut().zip(numbered) {
        *slot = Part { missing_before: number.saturating_sub(expected), ..part };
        expected = number.saturating_add(1);
    }
    Ok(())
}

fn rollover_number(start: &[u8]) -> Option<u64> {
    let first_line = &start[..memchr::memchr(b'\n', start)?];
    let value = values(first_line, b"\"Rollover Number\"").next()?;
    str::from_utf8(value.split(|byte| !byte.is_ascii_digit()).next()?).ok()?.parse().ok()
}
