use logs::{Error, Notice, Reader, discover};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::support::{FORMS, Folder, Form, Read, encode, events, fixture};

/// Writes the log up to each cut in turn, following it, and then finishes it.
fn follow_through(bytes: &[u8], cuts: &[usize]) -> Read {
    let folder = Folder::new();
    let listed = || discover(&folder.location()).unwrap().logs.remove(0);
    folder.write("log.inprogress", "");
    let mut reader = Reader::new(&listed());
    let mut read = Read::default();
    for &cut in cuts {
        folder.write("log.inprogress", &bytes[..cut]);
        assert!(reader.follow(&listed()).unwrap());
        read.add(&mut reader);
    }
    folder.write("log.inprogress", bytes).rename("log.inprogress", "log");
    assert!(reader.follow(&listed()).unwrap());
    read.add(&mut reader);
    read
}

#[test]
fn a_log_that_grows_byte_by_byte_gives_each_line_once() {
    let text = events(0..5);
    for form in FORMS {
        let bytes = encode(form, &text, 150).bytes;
        assert_eq!(follow_through(&bytes, &Vec::from_iter(0..=bytes.len())), Read::clean(&text), "{form:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_log_cut_anywhere_and_resumed_gives_the_same_lines(
        form in select(&FORMS[..]), block in 40..3000usize, cuts in any::<[Index; 3]>(),
    ) {
        let text = events(0..100);
        let bytes = encode(form, &text, block).bytes;
        let mut cuts = cuts.map(|cut| cut.index(bytes.len() + 1));
        cuts.sort();
        prop_assert_eq!(follow_through(&bytes, &cuts), Read::clean(&text));
    }

    #[test]
    fn a_log_of_sparks_cut_anywhere_and_resumed_gives_the_same_lines(
        path in select(&["layouts/figure.lz4", "layouts/figure.lzf", "layouts/figure.snappy", "logs/figure-4.3.0.zstd"][..]),
        cut in any::<Index>(),
    ) {
        let bytes = std::fs::read(fixture(path)).unwrap();
        prop_assert!(follow_through(&bytes, &[cut.index(bytes.len())]) == Read::of_bytes(&bytes));
    }

    #[test]
    fn a_cut_log_gives_every_complete_line_and_names_the_cut(
        form in select(&FORMS[..7]), block in 200..3000usize, cut in any::<Index>(),
    ) {
        let text = events(0..100);
        let encoded = encode(form, &text, block);
        let first_block = encoded.blocks[0].0;
        let cut = first_block + cut.index(encoded.bytes.len() - first_block - 1);
        let (stored, decodable) = *encoded.blocks.iter().rfind(|(stored, _)| *stored <= cut).unwrap();
        let complete_lines = text.as_bytes()[..decodable].iter().filter(|byte| **byte == b'\n').count();

        let read = Read::of_bytes(&encoded.bytes[..cut]);
        prop_assert!(text.starts_with(&read.text) && read.text.lines().count() >= complete_lines);
        // Nothing shows a cut that falls between two lines and between two blocks.
        let shown = if form == Form::Plain { cut } else { decodable };
        if (form != Form::Plain && stored < cut) || read.text.len() < shown {
            prop_assert_eq!(read.notices, [Notice::CutTail]);
        }
    }
}

#[test]
fn the_cut_of_a_log_in_progress_is_not_yet_damage() {
    let folder = Folder::new();
    let mut reader = Reader::new(&folder.write("log.inprogress", events(0..2) + "{\"Ev").only_log());
    let mut read = Read::default();
    read.add(&mut reader);
    assert_eq!((read, reader.unfinished_tail()), (Read::clean(&events(0..2)), Some(Notice::CutTail)));
}

#[test]
fn a_rolled_log_is_followed_into_its_next_part_but_not_past_compaction() {
    let folder = Folder::new();
    folder.write("eventlog_v2_a/appstatus_a.inprogress", "").write("eventlog_v2_a/events_1_a", events(0..2));
    let first = folder.only_log();
    let (mut reader, mut read) = (Reader::new(&first), Read::default());
    read.add(&mut reader);

    folder.write("eventlog_v2_a/events_1_a", events(0..4)).write("eventlog_v2_a/events_2_a", events(4..6));
    folder.rename("eventlog_v2_a/appstatus_a.inprogress", "eventlog_v2_a/appstatus_a");
    assert!(reader.follow(&folder.only_log()).unwrap());
    read.add(&mut reader);
    assert_eq!(read, Read::clean(&events(0..6)));

    folder.write("eventlog_v2_a/events_1_a.compact", events(0..1));
    assert!(!reader.follow(&folder.only_log()).unwrap());
    assert_eq!(folder.only_log().key(), first.key());
}

#[test]
fn a_log_that_is_no_continuation_is_not_followed() {
    let half_uploaded = events(0..3) + "{\"Ev";
    for (name, before, after) in [
        ("log.inprogress", events(0..9), events(0..5)),
        ("log.inprogress", events(0..9), events(1..20)),
        ("log.inprogress", events(0..90), events(0..80) + &events(0..80)),
        ("log", events(0..90), events(0..90).replace(":45,", ":54,")),
        ("log", half_uploaded, events(0..9)),
    ] {
        let folder = Folder::new();
        let mut reader = Reader::new(&folder.write(name, before).only_log());
        Read::default().add(&mut reader);
        let file = std::fs::File::open(folder.write(name, &after).path(name)).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        assert!(!reader.follow(&folder.only_log()).unwrap(), "{after}");
    }
}

#[test]
fn a_log_renamed_between_listing_and_opening_is_read() {
    let folder = Folder::new();
    let log = folder.write("log.inprogress", events(0..3)).only_log();
    folder.rename("log.inprogress", "log");
    assert_eq!(Read::of(&log), Read::clean(&events(0..3)));
    assert_eq!((log.key(), log.in_progress()), (folder.only_log().key(), true));
    assert_ne!(log.fingerprint(), folder.only_log().fingerprint());
}

#[test]
fn a_failure_to_read_is_an_error_and_loses_nothing() {
    let folder = Folder::new();
    let mut reader = Reader::new(&folder.write("log", events(0..3)).only_log());
    folder.rename("log", "away");
    assert!(matches!(reader.next(&mut Vec::new()), Err(Error::Changed { .. })));
    folder.rename("away", "log");
    let mut read = Read::default();
    read.add(&mut reader);
    assert_eq!(read, Read::clean(&events(0..3)));
}
