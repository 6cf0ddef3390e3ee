use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use logs::{Change, Watcher};

use crate::support::{Folder, Read, events};

/// The names that are reported up to and with `name`.
fn changes_until(changes: &Receiver<Change>, folder: &Folder, name: &str) -> Vec<String> {
    let mut names = Vec::new();
    while names.last().is_none_or(|last| last != name) {
        match changes.recv_timeout(Duration::from_secs(30)).unwrap() {
            Change::At(address) => names.push(folder.relative(&address).to_owned()),
            Change::Anywhere => panic!("events were lost"),
        }
    }
    names
}

#[test]
fn writes_are_reported_in_old_and_new_folders_and_reads_are_not() {
    let folder = Folder::new();
    folder.write("old", events(0..1));
    let (sender, changes) = channel();
    let mut watcher = Watcher::new(move |change| drop(sender.send(change))).unwrap();
    watcher.watch(&folder.location());

    assert_eq!(Read::of(&folder.only_log()), Read::clean(&events(0..1)));
    folder.write("eventlog_v2_a/appstatus_a.inprogress", "");
    assert_eq!(changes_until(&changes, &folder, "eventlog_v2_a"), ["eventlog_v2_a"]);

    watcher.update(&folder.listing());
    folder.write("eventlog_v2_a/events_1_a", events(0..1));
    assert!(!changes_until(&changes, &folder, "eventlog_v2_a/events_1_a").contains(&"old".to_owned()));
}
