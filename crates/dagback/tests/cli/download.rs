//! The log download.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read};

use crate::files::{folder_with, text_of};
use crate::support::{Server, fixture, serve};

/// Each entry's name and its text.
fn download(server: &Server, path: &str) -> BTreeMap<String, String> {
    let reply = server.get(&format!("/api/v1/applications/{path}/logs"));
    assert_eq!(reply.status, 200, "{}", reply.text());
    assert_eq!(reply.header("content-type"), "application/octet-stream");
    let file_name = format!("attachment; filename=eventLogs-{}.zip", path.replace('/', "-"));
    assert_eq!(reply.header("content-disposition"), file_name);
    let mut zip = zip::ZipArchive::new(Cursor::new(reply.body)).unwrap();
    let entries = (0..zip.len()).map(|index| {
        let (mut entry, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        let name = entry.name().unwrap().into_owned();
        let text = if name.contains(".zstd") { zstd::decode_all(&bytes[..]).unwrap() } else { bytes };
        (name, String::from_utf8(text).unwrap())
    });
    entries.collect()
}

fn download_only(folder: impl AsRef<std::ffi::OsStr>) -> BTreeMap<String, String> {
    let server = serve([folder]);
    download(&server, &server.applications()[0])
}

#[test]
fn a_log_with_no_secret_comes_back_as_it_is() {
    let expected = [("figure-4.3.0.zstd".to_owned(), text_of("logs/figure-4.3.0.zstd"))];
    assert!(download_only(fixture("logs/figure-4.3.0.zstd")) == BTreeMap::from(expected));
}

#[test]
fn a_rolled_log_keeps_its_folder_and_its_parts() {
    let folder = fs::read_dir(fixture("layouts/compacted")).unwrap().next().unwrap().unwrap();
    let files = fs::read_dir(folder.path()).unwrap().map(Result::unwrap);
    let expected = files.filter(|file| file.path().extension().is_none_or(|end| end != "crc")).map(|file| {
        let name = format!("{}/{}", folder.file_name().display(), file.file_name().display());
        let bytes = fs::read(file.path()).unwrap();
        let text = if bytes.is_empty() { bytes } else { zstd::decode_all(&bytes[..]).unwrap() };
        (name, String::from_utf8(text).unwrap())
    });
    assert!(download_only(folder.path()) == expected.collect());
}

#[test]
fn a_form_that_spark_does_not_read_comes_back_as_one_that_it_does() {
    let clean = text_of("logs/figure-2.2.3.zstd");
    let untidy = format!("\u{feff}{}{{\"Event\":\"Spark", clean.replacen('\n', "\r\n\nnot JSON\n", 3));
    let downloaded = download_only(folder_with(&[("my log.json", untidy)]).path());
    assert!(downloaded == BTreeMap::from([("local-1798908633009".to_owned(), clean)]));
}

#[test]
fn all_attempts_come_unless_one_is_named() {
    let attempt = |name: &str| {
        let id = "\"App ID\":\"local-1798908633009\"";
        text_of("logs/figure-2.2.3.zstd")
            .replace(id, &format!("\"App ID\":\"app\",\"App Attempt ID\":\"{name}\""))
    };
    let folder =
        folder_with(&[("a/log", attempt("1")), ("b/log", attempt("2")), ("c.inprogress", attempt("3"))]);
    let server = serve([folder.path()]);
    xtask::served::eventually("all are listed", || (server.applications().len() == 3).then_some(()));
    let mut texts = Vec::from_iter(download(&server, "app").into_values());
    texts.sort();
    assert!(texts == ["1", "2", "3"].map(attempt));
    assert_eq!(Vec::from_iter(download(&server, "app/3").into_keys()), ["c.inprogress"]);
    let unknown = server.get("/api/v1/applications/app/4/logs");
    assert_eq!((unknown.status, unknown.text().as_str()), (404, "no such app: app/4"));
}

#[test]
fn secrets_are_redacted_by_the_servers_pattern_and_the_applications() {
    let planted = r#""db.password":"hunter2","ours":"swordfish","theirs":"tiger","kept":"visible","#;
    let log = text_of("logs/figure-2.2.3.zstd")
        .replace("\"Properties\":{\"", &format!("\"Properties\":{{{planted}\""))
        .replace(
            "\"Spark Properties\":{",
            &format!("\"Spark Properties\":{{{planted}\"spark.redaction.regex\":\"their[s]\","),
        );
    let broken = log.lines().find(|line| line.contains("JobStart")).unwrap().trim_end_matches('}');
    let folder = folder_with(&[("log", format!("{log}{broken}\n"))]);
    let server = serve([folder.path().to_str().unwrap(), "--conf", "spark.redaction.regex=password|ours"]);
    let text = download(&server, &server.applications()[0]).remove("log").unwrap();
    assert!(["hunter2", "swordfish", "tiger"].iter().all(|secret| !text.contains(secret)));
    assert_eq!(text.matches("\"kept\":\"visible\"").count(), log.matches("visible").count());
    assert_eq!(text.lines().count(), log.lines().count());
}
