//! Any bytes as a file: every codec, zips and the names in them, and the tail.
#![no_main]

use logs::{Content, Location, Reader, Reason, find_logs, tail};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let listing = find_logs(&Location::local(file.path()).unwrap()).unwrap();
    let is_outage = listing.passed_over.iter().any(|file| matches!(file.reason, Reason::Unreachable(_)));
    assert!(!is_outage, "damage was taken for an outage");
    for log in listing.logs {
        let (mut reader, mut buffer) = (Reader::new(&log), Vec::new());
        while let Some(piece) = reader.next(&mut buffer).unwrap() {
            assert_eq!(buffer.last(), (piece.content == Content::Lines).then_some(&b'\n'));
        }
        tail(&log, 64).unwrap();
    }
});
