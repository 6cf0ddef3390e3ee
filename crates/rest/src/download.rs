//! The log download. Spark hands out the files as they are; these are written anew, with secrets
//! redacted, under names and in a codec that Spark loads.

use std::collections::HashSet;
use std::io::{self, Write};

use logs::{Codec, Content, Log, Reader};
use model::Summary;
use replay::Redactor;
use web::{Attempts, Error, Reply, Request, Result};
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, DateTime, ZipWriter};

/// A log stored in fewer bytes is taken to need no Zip64, which old Java cannot read from a stream.
const SMALL_LOG_BYTES: u64 = 16 << 20;

pub fn logs(request: &Request, attempts: &Attempts) -> Result<Reply> {
    let redactor = match &request.site.redaction {
        Some(pattern) => Redactor::new(pattern).map_err(Error::internal)?,
        None => Redactor::default(),
    };
    let mut downloads = Vec::new();
    let mut taken = HashSet::new();
    for entry in &attempts.entries {
        let log = entry.log.expanded()?;
        downloads.push(Download { base: base_name(&log, &entry.summary, &mut taken), log });
    }
    let attempt = request.capture("attempt").map(|attempt| format!("-{attempt}")).unwrap_or_default();
    let reply = Reply::stream("application/octet-stream", move |out| {
        let mut zip = ZipWriter::new_stream(Client { out, is_gone: false });
        let mut left_out = 0;
        for download in &downloads {
            left_out += download.write(&mut zip, redactor.clone())?;
        }
        if left_out > 0 {
            zip.set_comment(format!("Broken lines or blocks left out: {left_out}"))
                .map_err(Error::internal)?;
        }
        zip.finish().map(drop).map_err(Error::internal)
    });
    Ok(reply.as_file(&format!("eventLogs-{}{attempt}.zip", attempts.id())))
}

/// What a log's files are named after: its own name if Spark can use that, or else the application's id.
fn base_name(log: &Log, summary: &Summary, taken: &mut HashSet<String>) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let own = log.name().trim_end_matches(".inprogress");
    let own = if log.is_rolled() {
        own.strip_prefix("eventlog_v2_").filter(|base| base.chars().all(is_plain))
    } else if log.codec() == Some(Codec::Zstd) {
        own.strip_suffix(".zstd").filter(|base| base.chars().all(|c| is_plain(c) || c == '.'))
    } else {
        Some(own).filter(|base| base.chars().all(is_plain) && log.parts().len() == 1)
    };
    let mut name = own.filter(|own| own.starts_with(is_plain) && !taken.contains(*own)).map_or_else(
        || {
            let attempt = summary.attempt.as_ref().map(|attempt| format!("_{attempt}")).unwrap_or_default();
            let id = summary.id.chars().take(150).chain(attempt.chars().take(50));
            id.map(|c| if is_plain(c) { c.to_ascii_lowercase() } else { '_' }).collect()
        },
        str::to_owned,
    );
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

struct Download {
    log: Log,
    base: String,
}

type Zip<'a> = ZipWriter<StreamWriter<Client<'a>>>;

/// Fails only once. A `ZipWriter` that is dropped tries to finish, and prints to stderr if it cannot.
struct Client<'a> {
    out: &'a mut dyn Write,
    is_gone: bool,
}

impl Write for Client<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_gone {
            Ok(bytes.len())
        } else {
            self.out.write(bytes).inspect_err(|_| self.is_gone = true)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Download {
    /// Says how many lines and blocks were left out.
    fn write(&self, zip: &mut Zip, mut redactor: Redactor) -> Result<u64> {
        let Self { log, base } = self;
        let state = if log.in_progress() { ".inprogress" } else { "" };
        // Only a log that was zstd stays so, since the Spark that wrote another may not read zstd.
        let mut compressor =
            (log.codec() == Some(Codec::Zstd)).then(|| zstd::bulk::Compressor::new(1)).transpose()?;
        let codec = if compressor.is_some() { ".zstd" } else { "" };
        if log.is_rolled() {
            self.start_file(zip, format!("eventlog_v2_{base}/appstatus_{base}{state}"))?;
        } else {
            self.start_file(zip, format!("{base}{codec}{state}"))?;
        }
        // Spark refuses a gap in the indexes, so they are counted on from the first.
        let mut index =
            log.parts()[0].name().split('_').nth(1).and_then(|index| index.parse().ok()).unwrap_or(1u64);

        let (mut reader, mut current_part) = (Reader::new(log), None);
        let (mut lines, mut redacted, mut left_out) = (Vec::new(), Vec::new(), 0);
        while let Some(piece) = reader.next(&mut lines)? {
            if let Content::Notice(notice) = piece.content {
                left_out += u64::from(notice != logs::Notice::NoStatusFile);
                continue;
            }
            if log.is_rolled() && current_part.replace(piece.part) != Some(piece.part) {
                let compact = if piece.part == 0 && log.compacted() { ".compact" } else { "" };
                self.start_file(zip, format!("eventlog_v2_{base}/events_{index}_{base}{codec}{compact}"))?;
                index = index.wrapping_add(1);
            }
            redacted.clear();
            left_out += redact(&lines, &mut redactor, &mut redacted);
            match &mut compressor {
                Some(compressor) => zip.write_all(&compressor.compress(&redacted)?)?,
                None => zip.write_all(&redacted)?,
            }
        }
        Ok(left_out)
    }

    fn start_file(&self, zip: &mut Zip, name: String) -> io::Result<()> {
        // Even zstd is deflated: Java reads a stored entry from a stream only if its size comes first.
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::DEFLATE)
            .compression_level(Some(2))
            .large_file(self.log.size() > SMALL_LOG_BYTES)
            .last_modified_time(zip_time(self.log.modified()).unwrap_or_default());
        Ok(zip.start_file(name, options)?)
    }
}

fn zip_time(milliseconds: i64) -> Option<DateTime> {
    let time = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::from_millisecond(milliseconds).ok()?);
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i8::cast_unsigned);
    DateTime::from_date_and_time(time.year().cast_unsigned(), month, day, hour, minute, second).ok()
}

/// Appends the lines to `out`, less those that are not JSON: one of them makes Spark refuse a whole log.
fn redact(lines: &[u8], redactor: &mut Redactor, out: &mut Vec<u8>) -> u64 {
    let is_json = |text: &str| !matches!(events::decode(text), Err(events::Error::NotJson(_)));
    let mut left_out = 0;
    for line in logs::lines(lines).filter(|line| !line.is_empty()) {
        let repaired = (!str::from_utf8(line).is_ok_and(is_json)).then(|| events::repair(line));
        let readable =
            repaired.as_deref().map_or(Some(line), |text| is_json(text).then_some(text.as_bytes()));
        match readable.and_then(|line| redactor.line(line)) {
            Some(line) => {
                out.extend_from_slice(&line);
                out.push(b'\n');
            }
            None => left_out += 1,
        }
    }
    left_out
}
