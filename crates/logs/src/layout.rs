//! Groups files into logs by their names, the same way in a folder and in an archive.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::log::Layout;
use crate::storage::{below, split};
use crate::{Listing, Log, Part, Reason};

pub const IN_PROGRESS: &str = ".inprogress";
pub const COMPACT: &str = ".compact";
pub const ROLLED_FOLDER: &str = "eventlog_v2_";
/// Begins the name of a rolled log whose parts are not in a folder of their own.
pub const LOOSE_PARTS: &str = "events_*_";
const DATABRICKS_CURRENT: &str = "eventlog";

/// What Hadoop and desktops leave beside every file. It is not worth a mention.
pub fn is_litter(name: &str) -> bool {
    matches!(name, ".DS_Store" | "__MACOSX" | "Thumbs.db" | "desktop.ini" | "_SUCCESS")
        || name.starts_with("._")
        || (name.starts_with('.') && name.ends_with(".crc"))
        || name.ends_with("_$folder$")
}

/// The codec that Spark takes a file to have.
pub fn codec_suffix(name: &str) -> Option<&str> {
    let name = name.strip_suffix(COMPACT).unwrap_or(name);
    Some(name.strip_suffix(IN_PROGRESS).unwrap_or(name).rsplit_once('.')?.1)
}

/// Whether the log that a file belongs to depends on the files beside it.
pub fn may_have_siblings(name: &str) -> bool {
    role(name) != Role::Whole
}

#[derive(PartialEq)]
enum Role<'a> {
    Whole,
    Events { index: u64, application: &'a str },
    Status { application: &'a str },
    Databricks,
}

fn role(name: &str) -> Role<'_> {
    // Spark writes no dot in an application's part of a name.
    let stem = name.split('.').next().unwrap_or(name);
    if let Some((index, application)) = stem.strip_prefix("events_").and_then(|rest| rest.split_once('_'))
        && let Ok(index) = index.parse()
    {
        return Role::Events { index, application };
    }
    if let Some(application) = stem.strip_prefix("appstatus_") {
        return Role::Status { application };
    }
    let is_dated = stem.strip_prefix("eventlog-").is_some_and(|date| {
        date.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).eq(*b"0000-00-00--00-00")
    });
    if is_dated || name == DATABRICKS_CURRENT || name == "eventlog.gz" {
        Role::Databricks
    } else {
        Role::Whole
    }
}

#[derive(Default)]
struct Rolled {
    events: Vec<(u64, Part)>,
    statuses: Vec<Part>,
}

/// Adds to the listing the logs that these files, which lie below `root`, make.
pub fn group(root: &str, mut files: Vec<Part>, listing: &mut Listing) {
    files.sort_unstable_by(|a, b| a.address.cmp(&b.address));
    files.dedup_by(|a, b| a.address == b.address);
    let mut whole = Vec::new();
    let mut rolled: BTreeMap<(String, String), Rolled> = BTreeMap::new();
    let mut databricks: BTreeMap<String, Vec<Part>> = BTreeMap::new();
    for file in files {
        let address = Arc::clone(&file.address);
        let mut names = below(root, &address).unwrap_or_default().split('/');
        if names.clone().any(is_litter) {
            continue;
        }
        if names.any(|name| name.starts_with('.') && name != "." && name != "..") {
            listing.pass_over(&address, Reason::Hidden);
            continue;
        }
        let (folder, name) = split(&address);
        let key = |application: &str| (folder.to_owned(), application.to_owned());
        match role(name) {
            Role::Whole => whole.push(file),
            Role::Events { index, application } => {
                rolled.entry(key(application)).or_default().events.push((index, file));
            }
            Role::Status { application } => rolled.entry(key(application)).or_default().statuses.push(file),
            Role::Databricks => databricks.entry(folder.to_owned()).or_default().push(file),
        }
    }
    for ((folder, application), files) in rolled {
        if is_rolled_log(&folder, &application, &files) {
            add_rolled(&folder, &application, files, listing);
        } else {
            whole.extend(files.events.into_iter().map(|(_, part)| part));
        }
    }
    for (folder, parts) in databricks {
        if matches!(&parts[..], [only] if only.name().len() <= "eventlog.gz".len()) {
            whole.extend(parts);
        } else {
            add_databricks(&folder, parts, listing);
        }
    }
    add_whole(whole, listing);
    listing.logs.sort_unstable_by(|a, b| a.key.cmp(&b.key));
}

pub fn add_whole(files: Vec<Part>, listing: &mut Listing) {
    let addresses: HashSet<Arc<str>> = files.iter().map(|file| Arc::clone(&file.address)).collect();
    listing.logs.extend(files.into_iter().map(|file| {
        // Both names exist while an object store renames by copying.
        let has_final_name = addresses.contains(file.final_address());
        Log {
            key: if has_final_name { Arc::clone(&file.address) } else { file.final_address().into() },
            address: Arc::clone(&file.address),
            layout: Layout::Single,
            in_progress: file.address.ends_with(IN_PROGRESS),
            parts: vec![file],
            layers: Vec::new(),
        }
    }));
}

/// Parts that were copied out of their folder still make one log, but `events_1_monday` and
/// `events_2_monday` are somebody's names for two.
fn is_rolled_log(folder: &str, application: &str, files: &Rolled) -> bool {
    split(folder).1.starts_with(ROLLED_FOLDER)
        || !files.statuses.is_empty()
        || ["app-", "application_", "local-", "spark-"].iter().any(|prefix| application.starts_with(prefix))
}

fn add_rolled(folder: &str, application: &str, files: Rolled, listing: &mut Listing) {
    let Rolled { mut events, statuses } = files;
    let has_own_folder = split(folder).1.starts_with(ROLLED_FOLDER);
    if events.is_empty() {
        return listing
            .pass_over(if has_own_folder { folder } else { &statuses[0].address }, Reason::NoEventFiles);
    }
    events.sort_by_key(|(index, part)| (*index, part.address.ends_with(COMPACT), part.address.len()));
    let last_compact = events.iter().rposition(|(_, part)| part.address.ends_with(COMPACT));
    for (_, part) in events.drain(..last_compact.unwrap_or(0)) {
        listing.pass_over(&part.address, Reason::Compacted);
    }
    // Spark counts from 1, and EMR Serverless from 0.
    let mut expected = if last_compact.is_some() { events[0].0 } else { events[0].0.min(1) };
    let mut parts = Vec::with_capacity(events.len());
    for (index, part) in events {
        match index.checked_sub(expected) {
            Some(missing_before) => parts.push(Part { missing_before, ..part }),
            None => listing.pass_over(&part.address, Reason::RepeatedPart),
        }
        expected = index.saturating_add(1);
    }
    listing.logs.push(Log {
        key: format!("{folder}/events_{application}").into(),
        address: if has_own_folder {
            folder.into()
        } else {
            format!("{folder}/{LOOSE_PARTS}{application}").into()
        },
        layout: Layout::Rolled { has_status: !statuses.is_empty() },
        in_progress: !statuses.is_empty() && statuses.iter().all(|file| file.address.ends_with(IN_PROGRESS)),
        parts,
        layers: Vec::new(),
    });
}

/// The dates in the names give a first order, with no clock. Expanding checks it against the contents.
fn add_databricks(folder: &str, files: Vec<Part>, listing: &mut Listing) {
    let mut by_date = BTreeMap::new();
    for file in files {
        let stem = file.name().split('.').next().unwrap_or_default().to_owned();
        let order = (stem == DATABRICKS_CURRENT, stem);
        match by_date.entry(order) {
            std::collections::btree_map::Entry::Vacant(slot) => drop(slot.insert(file)),
            _ => listing.pass_over(&file.address, Reason::RepeatedPart),
        }
    }
    let key = format!("{folder}/{DATABRICKS_CURRENT}");
    listing.logs.push(Log {
        // The top of an archive is no folder that could be named.
        address: if folder.ends_with('!') { key.as_str() } else { folder }.into(),
        key: key.into(),
        layout: Layout::Databricks,
        in_progress: false,
        parts: by_date.into_values().collect(),
        layers: Vec::new(),
    });
}
