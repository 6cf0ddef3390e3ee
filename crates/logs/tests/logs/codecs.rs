use logs::{Codec, Content, Notice, Obstacle, Reader, tail};

use crate::support::{FORMS, Folder, Form, Read, encode, events, fixture, gzip, only_log};

#[test]
fn reads_each_codec_as_spark_writes_it() {
    for (path, codec) in [
        ("layouts/figure.lz4", Codec::Lz4),
        ("layouts/figure.lzf", Codec::Lzf),
        ("layouts/figure.snappy", Codec::Snappy),
        ("logs/figure-4.3.0.zstd", Codec::Zstd),
    ] {
        let log = only_log(&fixture(path));
        assert_eq!(log.codec(), Some(codec));
        let read = Read::of(&log);
        assert_eq!(read.notices, []);
        assert_eq!(read.text.lines().count(), 35, "{path}");
        // The zstd log is one frame, which has no way in but its start.
        let last = tail(&log, 1024).unwrap();
        assert_eq!(last.is_none(), codec == Codec::Zstd, "{path}");
        let Some(last) = last.map(|last| String::from_utf8(last).unwrap()) else { continue };
        assert!(read.text.ends_with(&last) && last.contains("SparkListenerApplicationEnd"), "{path}");
    }
}

#[test]
fn tells_the_codec_by_content() {
    let text = events(0..12_000);
    for form in FORMS {
        let folder = Folder::new();
        let log = folder.write("log.json", encode(form, &text, 32 << 10).bytes).only_log();
        assert!(Read::of(&log) == Read::clean(&text), "{form:?}");
        let obstacle = if form == Form::Gzip { Obstacle::Gzip } else { Obstacle::MisleadingName };
        assert!(log.obstacles().contains(&obstacle), "{form:?}");
    }
}

#[test]
fn reads_one_codec_inside_another() {
    let text = events(0..12_000);
    assert!(Read::of_bytes(gzip(&encode(Form::ZstdFrames, &text, 9000).bytes)) == Read::clean(&text));
}

#[test]
fn undoes_what_editors_and_json_tools_do() {
    let text = events(0..3);
    assert_eq!(Read::of_bytes(format!("\u{feff}{text}")), Read::clean(&text));
    assert_eq!(Read::of_bytes(text.trim_end()), Read::clean(&text));
    let indented = text.replace("{\"", "{\r\n  \"").replace(",\"", ",\r\n  \"").replace("}\n", "\r\n}\r\n");
    assert_eq!(Read::of_bytes(format!("\u{feff}{indented}")), Read::clean(&text));
    assert_eq!(
        Read::of_bytes(format!("[\n{}\n]\n", text.trim_end().replace('\n', ",\n"))),
        Read::clean(&text)
    );
}

#[test]
fn a_corrupt_block_costs_only_the_lines_that_it_touches() {
    let text = events(0..400);
    for form in [Form::ZstdFrames, Form::Lz4, Form::Lzf, Form::Snappy, Form::Gzip] {
        let mut encoded = encode(form, &text, 2000);
        let ((stored_start, text_start), (stored_end, text_end)) = (encoded.blocks[4], encoded.blocks[5]);
        encoded.bytes[stored_start..stored_end].fill(0xaa);
        let lost_from = text.as_bytes()[..text_start].iter().rposition(|byte| *byte == b'\n').unwrap() + 1;
        let lost_to =
            text_end + text.as_bytes()[text_end..].iter().position(|byte| *byte == b'\n').unwrap() + 1;
        let read = Read::of_bytes(&encoded.bytes);
        assert_eq!(read.text, [&text[..lost_from], &text[lost_to..]].concat(), "{form:?}");
        assert!(matches!(read.notices[..], [Notice::CorruptBlock { .. }]), "{form:?}: {:?}", read.notices);
    }
}

#[test]
fn the_tail_is_the_end_of_the_text() {
    let text = events(0..12_000);
    for form in FORMS {
        let folder = Folder::new();
        let log = folder.write("log", encode(form, &text, 32 << 10).bytes).only_log();
        let last = tail(&log, 16 << 10).unwrap();
        assert_eq!(last.is_none(), [Form::ZstdOneFrame, Form::Gzip, Form::Utf16].contains(&form), "{form:?}");
        let Some(last) = last.map(|last| String::from_utf8(last).unwrap()) else { continue };
        assert!(text.ends_with(&format!("\n{last}")), "{form:?}");
        assert!((8 << 10..17 << 10).contains(&last.len()), "{form:?}: {}", last.len());
    }
}

#[test]
fn head_and_tail_leave_the_middle_of_a_large_log_unread() {
    let text = events(0..4000);
    for form in [Form::Plain, Form::ZstdFrames, Form::Lz4, Form::Lzf, Form::Snappy, Form::Gzip] {
        let ends = encode(form, &text, 32 << 10).bytes;
        let folder = Folder::new();
        let log = folder.write("log", [&ends[..], &vec![0xaa; 5 << 20], &ends].concat()).only_log();
        let mut head = Vec::new();
        assert_eq!(Reader::for_head(&log).next(&mut head).unwrap().unwrap().content, Content::Lines);
        assert!(head.len() < 64 << 10 && text.as_bytes().starts_with(&head), "{form:?}");
        match tail(&log, 4096).unwrap() {
            Some(last) => assert!(!last.is_empty() && text.as_bytes().ends_with(&last), "{form:?}"),
            None => assert_eq!(form, Form::Gzip),
        }
    }
}
