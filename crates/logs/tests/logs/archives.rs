use logs::{Notice, Obstacle};

use crate::support::{Folder, Form, Read, encode, events, gzip, zip};

#[test]
fn a_zip_gives_each_attempt_and_none_of_a_macs_extras() {
    let (first, second) = (events(0..9000), events(5..9));
    let archive = zip(&[
        ("app_1", first.as_bytes()),
        ("__MACOSX/._app_1", b"\0\x05\x16\x07"),
        (".DS_Store", b"\0\0\0\x01Bud1"),
        ("eventlog_v2_app_2/appstatus_app_2.inprogress", b""),
        ("eventlog_v2_app_2\\events_1_app_2.zstd", &encode(Form::ZstdFrames, &second, 100).bytes),
    ]);
    let folder = Folder::new();
    let listing = folder.write("download.txt", archive).listing();
    assert_eq!(folder.log_names(), ["download.txt!/app_1", "download.txt!/eventlog_v2_app_2"]);
    assert_eq!(listing.passed_over, []);
    assert!(Read::of(&listing.logs[0]) == Read::clean(&first));
    assert_eq!(Read::of(&listing.logs[1]), Read::clean(&second));
    assert!(listing.logs[1].in_progress());
    assert_eq!(listing.logs[1].obstacles(), [Obstacle::Zip]);
}

#[test]
fn reads_a_zip_inside_a_gzip_inside_a_zip() {
    let text = events(0..9000);
    let innermost = zip(&[("prices.json", b"{}"), ("log.gz", &gzip(text.as_bytes()))]);
    let folder = Folder::new();
    folder.write("a.zip", zip(&[("b.zip", &zip(&[("c.gz", &gzip(&innermost))]))]));
    assert!(Read::of(&folder.only_log()) == Read::clean(&text));
    assert_eq!(folder.passed_over(), ["a.zip!/b.zip!/c.gz!/prices.json is not a Spark event log"]);
}

#[test]
fn a_half_uploaded_zip_is_named() {
    let archive = zip(&[("log", events(0..50).as_bytes())]);
    let passed_over = Folder::new().write("a.zip", &archive[..archive.len() / 2]).passed_over();
    assert!(passed_over[0].starts_with("a.zip is an incomplete or damaged zip"), "{passed_over:?}");
}

#[test]
fn an_entry_with_the_wrong_checksum_is_named() {
    let mut archive = zip(&[("plain.zstd", events(0..50).as_bytes())]);
    let digit = memchr::memmem::find(&archive, b":25,").unwrap() + 1;
    archive[digit] = b'7';
    assert_eq!(
        Read::of_bytes(archive).notices,
        [Notice::CorruptBlock { cause: "zip: wrong checksum".into() }]
    );
}
