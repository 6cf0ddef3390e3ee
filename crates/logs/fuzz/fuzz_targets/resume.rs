//! Any bytes as a growing log: unless they are damaged, following gives the lines of a fresh read.
#![no_main]

use logs::{Content, Location, Log, Reader, discover};

/// Says whether there was no damage. Space is left out, as a line may be given before its end comes.
fn read_on(reader: &mut Reader, text: &mut Vec<u8>) -> bool {
    let (mut buffer, mut is_clean) = (Vec::new(), true);
    while let Some(piece) = reader.next(&mut buffer).unwrap() {
        is_clean &= piece.content == Content::Lines;
        text.extend(buffer.iter().filter(|byte| !byte.is_ascii_whitespace()));
    }
    is_clean
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::with_suffix(".inprogress").unwrap();
    let written = |bytes: &[u8]| -> Log {
        std::fs::write(&file, bytes).unwrap();
        discover(&Location::local(file.path()).unwrap()).unwrap().logs.remove(0)
    };
    let cut = bytes.iter().map(|byte| usize::from(*byte)).sum::<usize>() % (bytes.len() + 1);
    let (mut followed, mut fresh) = (Vec::new(), Vec::new());
    let mut reader = Reader::new(&written(&bytes[..cut]));
    read_on(&mut reader, &mut followed);
    let whole = written(bytes);
    assert!(reader.follow(&whole).unwrap());
    read_on(&mut reader, &mut followed);

    let mut reader = Reader::new(&whole);
    if read_on(&mut reader, &mut fresh) && reader.unfinished_tail().is_none() {
        assert!(followed == fresh);
    }
});
