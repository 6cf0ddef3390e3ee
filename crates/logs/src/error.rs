use std::io;

/// Why logs could not be listed or read. Each is one line that says what to do.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{address} does not exist: give an event log, or the folder that spark.eventLog.dir names")]
    NotFound { address: String },
    #[error("cannot read {address}: {cause}")]
    Unreachable { address: String, cause: io::Error },
    #[error("{address} was replaced or removed while it was being read: try again")]
    Changed { address: String },
    #[error("{address} {problem}")]
    Unusable { address: String, problem: String },
}

impl Error {
    pub(crate) fn unreachable(address: &str, cause: io::Error) -> Error {
        Error::Unreachable { address: address.to_owned(), cause }
    }

    /// For a file that was listed: its absence now is a change, and no mistake of the user's.
    pub(crate) fn reading(address: &str, cause: io::Error) -> Error {
        match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::UnexpectedEof => {
                Error::Changed { address: address.to_owned() }
            }
            _ => Error::unreachable(address, cause),
        }
    }
}
