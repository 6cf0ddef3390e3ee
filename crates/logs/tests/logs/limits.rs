use logs::Notice;
use logs::limits::LINE_BYTES;

use crate::support::{Folder, Form, Read, encode, events, gzip, zip};

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

#[test]
fn a_line_over_the_limit_is_skipped_and_the_rest_is_read() {
    let long = zstd(&[b'x'; 1 << 20]).repeat((LINE_BYTES >> 20) + 2);
    let log = [zstd(events(0..2).as_bytes()), long, zstd(b"\n"), zstd(events(2..4).as_bytes())].concat();
    let notices = vec![Notice::LongLine { length: LINE_BYTES as u64 + (2 << 20) }];
    assert_eq!(Read::of_bytes(log), Read { text: events(0..4), notices });
}

#[test]
fn a_file_that_expands_without_end_is_refused() {
    let log = [zstd(events(0..2).as_bytes()), zstd(&vec![b'\n'; 16 << 20]).repeat(1000)].concat();
    let read = Read::of_bytes(log);
    let notices = Vec::from_iter(read.notices.iter().map(Notice::to_string));
    assert_eq!(
        notices[0],
        "the file holds no event for over 100000 lines, and is skipped up to the next one"
    );
    assert!(notices[1].starts_with("the file expands far more") && read.text.len() < 2 << 20, "{notices:?}");
}

#[test]
fn events_after_a_long_stretch_without_any_are_read() {
    let read = Read::of_bytes([events(0..2), "no event\n".repeat(300_000), events(2..4)].concat());
    assert!(read.text.ends_with(&events(2..4)) && read.text.len() < 2 << 20);
    assert!(matches!(read.notices[..], [Notice::Refused { .. }]));
}

#[test]
fn a_block_that_declares_too_much_is_passed_over() {
    let text = events(0..2);
    for (form, block) in [
        (Form::Lz4, &b"LZ4Block\x2f\x01\0\0\0\xff\xff\xff\x7f\0\0\0\0x"[..]),
        (Form::Snappy, b"\x7f\xff\xff\xff"),
        (Form::Snappy, b"\0\0\0\x06\xff\xff\xff\xff\x07x"),
        // A window of 2 GiB.
        (Form::ZstdFrames, b"\x28\xb5\x2f\xfd\0\xa8\x01\0\0"),
    ] {
        let good = encode(form, &text, 1000).bytes;
        let read = Read::of_bytes([&good, block, &good].concat());
        assert_eq!(read.text, text.repeat(2), "{form:?}");
        assert!(matches!(read.notices[..], [Notice::CorruptBlock { .. }]), "{form:?}: {:?}", read.notices);
    }
}

#[test]
fn the_search_past_corrupt_blocks_is_given_up() {
    // Each header declares 32 MiB of text, in 256 KiB that hold the next headers.
    let headers = b"LZ4Block\x2f\0\0\x04\0\0\0\0\x02\0\0\0\0".repeat(50_000);
    let read = Read::of_bytes([encode(Form::Lz4, &events(0..2), 1000).bytes, headers].concat());
    assert!(read.text == events(0..2) && matches!(read.notices[..], [Notice::CorruptBlock { .. }]));
}

#[test]
fn endless_nesting_is_refused() {
    let nested =
        |pack: fn(&[u8]) -> Vec<u8>| (0..12).fold(events(0..1).into_bytes(), |bytes, _| pack(&bytes));
    let folder = Folder::new();
    folder.write("gzips", nested(gzip)).write("zips", nested(|bytes| zip(&[("z", bytes)])));
    let passed_over = folder.passed_over();
    assert_eq!(passed_over[0], "gzips is packed more than 8 layers deep: unpack it");
    assert!(passed_over[1].ends_with("lies more than 8 archives deep: unpack it"), "{passed_over:?}");
}

#[test]
fn a_zip_entry_that_declares_too_much_is_refused_unread() {
    let mut archive = zip(&[("bomb", events(0..1).as_bytes()), ("log", events(0..1).as_bytes())]);
    let size = memchr::memmem::find(&archive, b"PK\x01\x02").unwrap() + 24;
    archive[size..size + 4].copy_from_slice(&(3u32 << 30).to_le_bytes());
    let folder = Folder::new();
    assert_eq!(folder.write("a.zip", archive).log_names(), ["a.zip!/log"]);
    assert!(folder.passed_over()[0].starts_with("a.zip!/bomb expands far more"));
}
