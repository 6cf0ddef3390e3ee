use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use logs::{Content, Listing, Location, Log, Notice, Reader, find_logs};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(path)
}

/// Lines that differ, with braces and quotes inside strings and a character of four bytes.
pub fn events(numbers: std::ops::Range<usize>) -> String {
    let line = |n: usize| {
        let name = "}\\\"🎈".repeat(n % 7);
        format!("{{\"Event\":\"SparkListenerJobEnd\",\"Job ID\":{n},\"Name\":\"{name}\",\"Result\":{{}}}}\n")
    };
    numbers.map(line).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Plain,
    ZstdFrames,
    ZstdOneFrame,
    Lz4,
    Lzf,
    Snappy,
    Gzip,
    Utf16,
}

pub const FORMS: [Form; 8] = {
    use Form::*;
    [Plain, ZstdFrames, ZstdOneFrame, Lz4, Lzf, Snappy, Gzip, Utf16]
};

pub struct Encoded {
    pub bytes: Vec<u8>,
    /// For each block, the stored length and the text's length up to its end.
    pub blocks: Vec<(usize, usize)>,
}

/// Encodes text in blocks of `block` bytes, which end wherever they fall.
pub fn encode(form: Form, text: &str, block: usize) -> Encoded {
    let mut bytes = match form {
        Form::Snappy => b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01".to_vec(),
        Form::Utf16 => {
            let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
            return Encoded { bytes: units.flat_map(u16::to_le_bytes).collect(), blocks: Vec::new() };
        }
        _ => Vec::new(),
    };
    let mut frame = zstd::Encoder::new(Vec::new(), 1).unwrap();
    let (mut blocks, mut done) = (Vec::new(), 0);
    for chunk in text.as_bytes().chunks(block) {
        match form {
            Form::Plain | Form::Utf16 => bytes.extend(chunk),
            Form::ZstdFrames => bytes.extend(zstd::encode_all(chunk, 1).unwrap()),
            Form::ZstdOneFrame => {
                frame.write_all(chunk).and_then(|()| frame.flush()).unwrap();
                bytes.append(frame.get_mut());
            }
            Form::Gzip => bytes.extend(gzip(chunk)),
            Form::Lz4 => bytes.extend(lz4_block(chunk)),
            Form::Lzf => {
                let length = |data: &[u8]| (data.len() as u16).to_be_bytes();
                bytes.extend(match lzf::compress(chunk) {
                    Ok(data) => [b"ZV\x01", &length(&data)[..], &length(chunk), &data].concat(),
                    Err(_) => [b"ZV\0", &length(chunk)[..], chunk].concat(),
                });
            }
            Form::Snappy => {
                let data = snap::raw::Encoder::new().compress_vec(chunk).unwrap();
                bytes.extend([&(data.len() as u32).to_be_bytes()[..], &data].concat());
            }
        }
        done += chunk.len();
        blocks.push((bytes.len(), done));
    }
    match form {
        Form::ZstdOneFrame => bytes.extend(frame.finish().unwrap()),
        Form::Lz4 => bytes.extend(b"LZ4Block\x15\0\0\0\0\0\0\0\0\0\0\0\0"),
        _ => {}
    }
    Encoded { bytes, blocks }
}

fn lz4_block(text: &[u8]) -> Vec<u8> {
    let mut data = vec![0; lz4_flex::block::get_maximum_output_size(text.len())];
    let length = lz4_flex::block::compress_into(text, &mut data).unwrap();
    let checksum = twox_hash::XxHash32::oneshot(0x9747_b28c, text) & 0x0fff_ffff;
    let numbers = [length as u32, text.len() as u32, checksum].map(u32::to_le_bytes);
    [b"LZ4Block\x25", numbers.as_flattened(), &data[..length]].concat()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        // Tools store what is already packed.
        let is_packed = name.ends_with(".zstd") || name.ends_with(".zip");
        let method = if is_packed { zip::CompressionMethod::STORE } else { zip::CompressionMethod::DEFLATE };
        writer.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::with_prefix("logs").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Folder {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn location(&self) -> Location {
        Location::local(self.0.path()).unwrap()
    }

    pub fn listing(&self) -> Listing {
        find_logs(&self.location()).unwrap()
    }

    pub fn only_log(&self) -> Log {
        only_log(self.0.path())
    }

    pub fn relative<'a>(&self, address: &'a str) -> &'a str {
        address.strip_prefix(self.location().address()).unwrap().trim_start_matches('/')
    }

    pub fn log_names(&self) -> Vec<String> {
        self.listing().logs.iter().map(|log| self.relative(log.address()).to_owned()).collect()
    }

    /// Each as `name reason`.
    pub fn passed_over(&self) -> Vec<String> {
        let files = self.listing().passed_over;
        files.iter().map(|file| format!("{} {}", self.relative(&file.address), file.reason)).collect()
    }
}

pub fn only_log(path: &Path) -> Log {
    let mut listing = find_logs(&Location::local(path).unwrap()).unwrap();
    assert_eq!(listing.logs.len(), 1, "{listing:?}");
    listing.logs.remove(0)
}

#[derive(Debug, Default, PartialEq)]
pub struct Read {
    pub text: String,
    pub notices: Vec<Notice>,
}

impl Read {
    pub fn clean(text: &str) -> Read {
        Read { text: text.to_owned(), notices: Vec::new() }
    }

    pub fn of(log: &Log) -> Read {
        let mut read = Read::default();
        read.add(&mut Reader::new(log));
        read
    }

    pub fn of_bytes(bytes: impl AsRef<[u8]>) -> Read {
        Read::of(&Folder::new().write("log", bytes).only_log())
    }

    pub fn add(&mut self, reader: &mut Reader) {
        let mut buffer = Vec::new();
        while let Some(piece) = reader.next(&mut buffer).unwrap() {
            assert_eq!(buffer.last(), (piece.content == Content::Lines).then_some(&b'\n'));
            self.text.push_str(&String::from_utf8_lossy(&buffer));
            if let Content::Notice(notice) = piece.content {
                self.notices.push(notice);
            }
        }
    }
}
