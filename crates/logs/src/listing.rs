//! What a look at a location found.

use std::fmt;

use crate::storage::below;
use crate::{Error, Log, layout, limits};

#[derive(Debug, Default)]
pub struct Listing {
    /// In the order of their keys.
    pub logs: Vec<Log>,
    pub passed_over: Vec<PassedOver>,
    /// The file or folder that was looked at.
    pub(crate) scope: String,
    /// What could not be listed within it.
    pub(crate) unreachable: Vec<String>,
    pub(crate) folders: Vec<String>,
}

impl Listing {
    /// Whether a log's key, or a file's address, lies in what was listed. If so and the listing lacks
    /// it, it is gone. Of one below an unreachable folder, nothing is known.
    pub fn covers(&self, key: &str) -> bool {
        is_within(&self.scope, key) && !self.unreachable.iter().any(|address| is_within(address, key))
    }

    /// Fails, saying what to do, if there is no log.
    pub fn require_a_log(&self) -> Result<(), Error> {
        if !self.logs.is_empty() {
            return Ok(());
        }
        let advice = "give an event log, or the folder that spark.eventLog.dir names";
        let telling = self.passed_over.iter().max_by_key(|file| file.reason.is_fault());
        let problem = match telling {
            None => format!("is empty: {advice}"),
            Some(file) if file.address == self.scope && file.reason.is_fault() => file.reason.to_string(),
            Some(file) if file.address == self.scope => format!("{}: {advice}", file.reason),
            Some(file) => {
                let name = file.address.strip_prefix(&self.scope).unwrap_or(&file.address);
                format!(
                    "holds no event log ({} {}): {advice}",
                    name.trim_start_matches(['!', '/']),
                    file.reason
                )
            }
        };
        Err(Error::Unusable { address: self.scope.clone(), problem })
    }

    pub(crate) fn pass_over(&mut self, address: &str, reason: Reason) {
        self.passed_over.push(PassedOver { address: address.to_owned(), reason });
    }

    pub(crate) fn append(&mut self, mut other: Listing) {
        self.logs.append(&mut other.logs);
        self.passed_over.append(&mut other.passed_over);
    }
}

/// Whether `address` is `scope` under either of its names, or lies in that folder or archive.
pub fn is_within(scope: &str, address: &str) -> bool {
    let finished = scope.strip_suffix(layout::IN_PROGRESS).unwrap_or(scope);
    below(scope, address).is_some()
        || address.strip_prefix(finished).is_some_and(|rest| {
            let rest = rest.strip_prefix(layout::IN_PROGRESS).unwrap_or(rest);
            rest.is_empty() || rest.starts_with("!/")
        })
}

/// A file or folder that gave no log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassedOver {
    pub address: String,
    pub reason: Reason,
}

/// It displays as the rest of a sentence that begins with the file's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It may be readable later, so what is known of it stays true.
    Unreachable(String),
    /// It may hold a log, but is damaged, past a limit, or in a form that is not read.
    Refused(String),
    NotALog,
    Empty,
    NoEventFiles,
    Compacted,
    RepeatedPart,
    Hidden,
    Special,
    TooDeep,
    LinkedTwice,
}

impl Reason {
    /// Whether a log may have been lost here, as opposed to something else lying beside the logs.
    pub fn is_fault(&self) -> bool {
        matches!(self, Reason::Unreachable(_) | Reason::Refused(_) | Reason::NoEventFiles)
    }

    /// A name for programs.
    pub fn slug(&self) -> &'static str {
        match self {
            Reason::Unreachable(_) => "unreachable",
            Reason::Refused(_) => "refused",
            Reason::NotALog => "not-a-log",
            Reason::Empty => "empty",
            Reason::NoEventFiles => "no-event-files",
            Reason::Compacted => "compacted",
            Reason::RepeatedPart => "repeated-part",
            Reason::Hidden => "hidden",
            Reason::Special => "special-file",
            Reason::TooDeep => "too-deep",
            Reason::LinkedTwice => "linked-twice",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Reason::Unreachable(cause) => return write!(f, "cannot be read: {cause}"),
            Reason::TooDeep => return write!(f, "lies more than {} folders deep", limits::FOLDER_DEPTH),
            Reason::Refused(problem) => problem,
            Reason::NotALog => "is not a Spark event log",
            Reason::Empty => "is empty",
            Reason::NoEventFiles => {
                "is a rolled log's folder with no events_ file: copy them in, or wait for Spark to write one"
            }
            Reason::Compacted => "is superseded by a later .compact file",
            Reason::RepeatedPart => "has the same index as another part of its log",
            Reason::Hidden => "is hidden",
            Reason::Special => "is a pipe or a device, not a file",
            Reason::LinkedTwice => "links to a folder that is already listed",
        })
    }
}
