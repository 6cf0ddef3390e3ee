//! Writes events as JSON lines, in the files and under the names that Spark would.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use events::Event;

const BUFFER_BYTES: usize = 1 << 16;
/// Spark's own default.
const ZSTD_LEVEL: i32 = 1;

/// The default is one plain file, which every version of Spark reads.
#[derive(Clone, Copy, Debug, Default)]
pub struct LogOptions {
    /// Read by Spark 2.3 and later.
    pub zstd: bool,
    /// Makes the log a folder of files, each of at most this many bytes of text unless a single line is
    /// longer. Read by Spark 3.0 and later.
    pub roll_at: Option<u64>,
    /// Whether to replace a log of the same name, which is otherwise an error.
    pub overwrite: bool,
}

/// An event log being written. It holds one line in memory, however long the log grows.
///
/// Until [`close`](Self::close) the log is marked `.inprogress`, and a writer that is dropped leaves it so,
/// as a driver that dies does. Job, stage and application events reach the file at once, so that a history
/// server can follow the log.
pub struct LogWriter {
    options: LogOptions,
    name: String,
    /// The finished log: a file, or the folder of a rolling log.
    path: PathBuf,
    /// The name that is `.inprogress` until the end: the log's own, or that of a rolling log's status file.
    status: PathBuf,
    part: Part,
    part_number: u32,
    part_bytes: u64,
    line: Vec<u8>,
}

impl LogWriter {
    /// Starts the log of one application in `folder`, which is made if need be.
    pub fn create(folder: &Path, application_id: &str, options: LogOptions) -> io::Result<Self> {
        let name = file_name_of(application_id);
        let path = match options.roll_at {
            None => folder.join(with_codec(name.clone(), options)),
            Some(_) => folder.join(format!("eventlog_v2_{name}")),
        };
        if !options.overwrite && (path.exists() || in_progress(&path).exists()) {
            return Err(io::Error::new(ErrorKind::AlreadyExists, format!("{} exists", path.display())));
        }
        fs::create_dir_all(folder)?;
        let (status, first) = if options.roll_at.is_some() {
            if path.exists() {
                fs::remove_dir_all(&path)?;
            }
            fs::create_dir(&path)?;
            let status = path.join(format!("appstatus_{name}"));
            File::create(in_progress(&status))?;
            (status, part_path(&path, 1, &name, options))
        } else {
            (path.clone(), in_progress(&path))
        };
        let part = Part::create(&first, options)?;
        Ok(Self { options, name, path, status, part, part_number: 1, part_bytes: 0, line: Vec::new() })
    }

    pub fn write(&mut self, event: &Event) -> io::Result<()> {
        self.line.clear();
        write_line(&mut self.line, event)?;
        let length = self.line.len() as u64;
        if self.part_bytes > 0 && self.options.roll_at.is_some_and(|limit| self.part_bytes + length > limit) {
            self.roll()?;
        }
        self.part_bytes += length;
        self.part.out().write_all(&self.line)?;
        match event {
            Event::TaskStart(_) | Event::TaskEnd(_) => Ok(()),
            _ => self.part.out().flush(),
        }
    }

    /// Marks the log as complete, and gives its file or folder.
    pub fn close(mut self) -> io::Result<PathBuf> {
        self.part.finish()?;
        fs::rename(in_progress(&self.status), &self.status)?;
        Ok(self.path)
    }

    /// A part is whole before the next appears, since readers take that as its end.
    fn roll(&mut self) -> io::Result<()> {
        self.part.finish()?;
        (self.part_number, self.part_bytes) = (self.part_number + 1, 0);
        let path = part_path(&self.path, self.part_number, &self.name, self.options);
        self.part = Part::create(&path, self.options)?;
        Ok(())
    }
}

pub(crate) fn write_line(out: &mut Vec<u8>, event: &Event) -> io::Result<()> {
    serde_json::to_writer(&mut *out, event)?;
    out.push(b'\n');
    Ok(())
}

/// One file of a log.
pub(crate) enum Part {
    Plain(BufWriter<File>),
    Zstd(zstd::Encoder<'static, File>),
}

impl Part {
    pub fn create(path: &Path, options: LogOptions) -> io::Result<Self> {
        let file = File::create(path)?;
        if options.zstd {
            zstd::Encoder::new(file, ZSTD_LEVEL).map(Self::Zstd)
        } else {
            Ok(Self::Plain(BufWriter::with_capacity(BUFFER_BYTES, file)))
        }
    }

    pub fn out(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(file) => file,
            Self::Zstd(encoder) => encoder,
        }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(file) => file.flush(),
            Self::Zstd(encoder) => encoder.do_finish(),
        }
    }
}

/// Spark's rule. It leaves no dot, since readers take what follows one for a codec.
fn file_name_of(application_id: &str) -> String {
    application_id.to_lowercase().replace([' ', ':', '/'], "-").replace(['.', '$', '{', '}', '\'', '"'], "_")
}

fn with_codec(name: String, options: LogOptions) -> String {
    if options.zstd { name + ".zstd" } else { name }
}

fn part_path(folder: &Path, number: u32, name: &str, options: LogOptions) -> PathBuf {
    folder.join(with_codec(format!("events_{number}_{name}"), options))
}

fn in_progress(path: &Path) -> PathBuf {
    path.with_added_extension("inprogress")
}
