//! Makes logs out of the fixtures. The outside tests include this file too.

use std::fs;
use std::io::{Cursor, Write};

use tempfile::TempDir;

use crate::support::fixture;

pub const FIGURE: &str = "logs/figure-2.2.3.zstd";
pub const FIGURE_ID: &str = "local-1798908633009";

/// The text of a zstd fixture.
pub fn text_of(path: &str) -> String {
    String::from_utf8(zstd::decode_all(&fs::read(fixture(path)).unwrap()[..]).unwrap()).unwrap()
}

pub fn folder_with(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }
    folder
}

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}
