//! Finds event logs and gives their lines. It does not know what an event means, and only ever reads.
//!
//! - A [`Location`] is a path or URL. [`discover`] lists the logs there by name alone, opening nothing.
//! - [`Log::expand`] looks inside one: it unpacks an archive's logs, and passes over what is no log.
//!   [`find_logs`] does both steps, for commands that run once. [`map_together`] reads many at a time.
//! - A [`Reader`] gives a log's lines in large pieces, names damage in stream order, and follows growth.
//!   [`Reader::for_head`] and [`tail`] read just enough to list an application.
//! - A [`Watcher`] hints at what to list again, with [`rediscover`].
//!
//! Damage is a [`Notice`], and is true of the log. An [`Error`] says only that it could not be read now.

mod archive;
mod codec;
mod discover;
mod error;
mod expand;
mod layout;
pub mod limits;
mod lines;
mod listing;
mod location;
mod log;
mod reader;
mod source;
mod storage;
mod tail;
mod together;
mod unpack;
mod watch;

pub use codec::Codec;
pub use discover::{discover, find_logs, rediscover};
pub use error::Error;
pub use listing::{Listing, PassedOver, Reason};
pub use location::{Location, StorageSettings};
pub use log::{Fingerprint, Log, Obstacle, Part};
pub use reader::{Content, Notice, Piece, Reader, lines};
pub use tail::tail;
pub use together::{REMOTE_READERS, all_cores, map_together};
pub use watch::{Change, Watcher};
