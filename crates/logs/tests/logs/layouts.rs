use std::fs;

use logs::{Location, Notice, Obstacle, StorageSettings, discover, find_logs, rediscover, tail};

use crate::support::{Folder, Read, events, fixture, gzip, only_log, zip};

#[test]
fn reads_sparks_rolled_and_compacted_folders() {
    let rolled = only_log(&fixture("layouts/rolled"));
    let read = Read::of(&rolled);
    assert_eq!((rolled.parts().len(), rolled.compacted(), rolled.in_progress()), (3, false, false));
    assert_eq!((read.text.matches("\"SparkListenerJobEnd\"").count(), read.notices), (50, vec![]));
    assert_eq!(rolled.obstacles(), []);

    let compacted = only_log(&fixture("layouts/compacted"));
    let read = Read::of(&compacted);
    assert_eq!((compacted.parts().len(), compacted.compacted(), read.notices), (2, true, vec![]));
    assert!(read.text.contains("SparkListenerApplicationStart") && !read.text.contains("\"Job ID\":0,"));
}

#[test]
fn rolled_parts_are_in_numeric_order_from_zero_or_one() {
    let folder = Folder::new();
    folder.write("eventlog_v2_a/appstatus_a", "{}").write("eventlog_v2_a/.appstatus_a.crc", "crc");
    for index in 0..12 {
        folder.write(&format!("eventlog_v2_a/events_{index}_a"), events(index..index + 1));
    }
    assert_eq!(Read::of(&folder.only_log()), Read::clean(&events(0..12)));
    assert_eq!(tail(&folder.only_log(), 1 << 20).unwrap().unwrap(), events(0..12).as_bytes());
    assert_eq!(folder.passed_over(), [""; 0]);
}

#[test]
fn what_a_rolled_log_lacks_is_named() {
    let folder = Folder::new();
    folder.write("eventlog_v2_a/events_2_a", events(0..1)).write("eventlog_v2_a/events_5_a", events(1..2));
    folder.write("eventlog_v2_b/appstatus_b", "");
    fs::create_dir(folder.path("eventlog_v2_c")).unwrap();
    let log = folder.only_log();
    let notices =
        vec![Notice::NoStatusFile, Notice::MissingParts { count: 1 }, Notice::MissingParts { count: 2 }];
    assert_eq!(Read::of(&log), Read { text: events(0..2), notices });
    assert_eq!(log.obstacles(), [Obstacle::MissingPart, Obstacle::NoStatusFile]);
    let reasons = folder.listing().passed_over.into_iter().map(|file| file.reason.slug());
    assert_eq!(Vec::from_iter(reasons), ["no-event-files"; 2]);
}

#[test]
fn reading_starts_at_the_last_compact_file() {
    let folder = Folder::new();
    for (name, text) in [("2_a.compact", 0), ("3_a", 1), ("3_a.compact", 2), ("4_a", 3), ("4_a._COPYING_", 4)]
    {
        folder.write(&format!("copy/events_{name}"), events(text..text + 1)).write("copy/appstatus_a", "");
    }
    assert_eq!(Read::of(&folder.only_log()), Read::clean(&events(2..4)));
    assert_eq!(folder.passed_over().len(), 3);
}

#[test]
fn databricks_parts_follow_their_rollover_numbers_and_no_clock() {
    let part = |number: usize| {
        format!("{{\"Event\":\"DBCEventLoggingListenerMetadata\",\"Rollover Number\":{number}}}\n")
    };
    let folder = Folder::new();
    folder.write("eventlog", part(3)).write("eventlog-2999-01-01--10-00.gz", gzip(part(1).as_bytes()));
    folder.write("eventlog-2999-01-01--11-00.gz", gzip(part(0).as_bytes()));
    assert_eq!(Read::of(&only_log(&folder.path("eventlog"))).notices, [Notice::MissingParts { count: 3 }]);
    let text = [0, 1, 3].map(part).concat();
    assert_eq!(Read::of(&folder.only_log()), Read { text, notices: vec![Notice::MissingParts { count: 1 }] });
    assert_eq!(folder.only_log().fingerprint(), discover(&folder.location()).unwrap().logs[0].fingerprint());
}

#[test]
fn a_logs_address_names_that_log() {
    let (folder, text) = (Folder::new(), events(0..1));
    folder.write("two.zip", zip(&[("a", text.as_bytes()), ("ab", text.as_bytes())]));
    for name in
        ["events_1_app-1", "events_2_app-1", "events_1_app-2", "db/eventlog", "db/eventlog-2026-01-01--10-00"]
    {
        folder.write(name, &text);
    }
    assert_eq!(folder.log_names(), ["db", "events_*_app-1", "events_*_app-2", "two.zip!/a", "two.zip!/ab"]);
    for log in folder.listing().logs {
        assert_eq!(only_log(log.address().as_ref()).fingerprint(), log.fingerprint());
    }
}

#[test]
fn an_untidy_folder_gives_its_logs_and_a_reason_for_each_other_file() {
    let folder = Folder::new();
    for name in ["a", "a.inprogress", "events_1_monday", "events_2_monday", "team/2026/b c.txt", ".trash/d"] {
        folder.write(name, events(0..1));
    }
    folder
        .write("empty", "")
        .write("notes.json", "{\"Event\":\"party\"}\n")
        .write("old.xz", b"\xfd7zXZ\0...");
    assert_eq!(
        folder.log_names(),
        ["a", "a.inprogress", "events_1_monday", "events_2_monday", "team/2026/b c.txt"]
    );
    assert_eq!(
        folder.passed_over(),
        [
            ".trash is hidden",
            "empty is empty",
            "notes.json is not a Spark event log",
            "old.xz is packed in xz: unpack it"
        ]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn links_and_odd_names_are_listed_once() {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::symlink;
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    fs::write(folder.path("").join(std::ffi::OsStr::from_bytes(b"caf\xe9")), events(0..1)).unwrap();
    symlink(elsewhere.write("log", events(0..1)).path(""), folder.path("linked")).unwrap();
    symlink(folder.path(""), folder.path("loop")).unwrap();
    symlink(elsewhere.path("unmounted"), folder.path("mount")).unwrap();
    assert_eq!(folder.log_names(), ["caf\u{fffd}e9", "linked/log"]);

    let listing = folder.listing();
    let covers = |name: &str| listing.covers(folder.path(name).to_str().unwrap());
    assert!(covers("deleted") && covers("mounted/log") && !covers("mount/log"));
}

#[test]
fn one_entry_is_listed_again_without_the_rest() {
    let folder = Folder::new();
    folder.write("a", events(0..1)).write("ab", events(0..1));
    folder.write("eventlog_v2_c/events_1_c", events(0..1)).write("eventlog_v2_c/appstatus_c", "");
    let address = |name: &str| folder.path(name).to_str().unwrap().to_owned();
    let again = |name: &str| rediscover(&folder.location(), &address(name)).unwrap().unwrap();
    let names = |name: &str| Vec::from_iter(again(name).logs.iter().map(|log| log.name().to_owned()));
    assert_eq!(names("a.inprogress"), ["a"]);
    assert!(again("a").covers(&address("a")) && !again("a").covers(&address("ab")));
    assert_eq!(names("eventlog_v2_c/events_1_c"), ["eventlog_v2_c"]);
    assert!(again("deleted.zip").covers(&address("deleted.zip!/log")) && names("deleted.zip").is_empty());

    fs::remove_dir_all(folder.path("")).unwrap();
    assert!(rediscover(&folder.location(), &address("a")).is_err());
}

#[test]
fn a_location_with_no_log_says_what_to_do() {
    let folder = Folder::new();
    fs::create_dir(folder.write("notes", "hello").path("empty")).unwrap();
    let advice = "give an event log, or the folder that spark.eventLog.dir names";
    for (name, problem) in
        [("absent", "does not exist"), ("empty", "is empty"), ("notes", "is not a Spark event log")]
    {
        let path = folder.path(name).display().to_string();
        let location = Location::parse(&format!("file://{path}"), &StorageSettings::default()).unwrap();
        let error = find_logs(&location).and_then(|listing| listing.require_a_log()).unwrap_err();
        assert_eq!(error.to_string(), format!("{path} {problem}: {advice}"));
    }
}
