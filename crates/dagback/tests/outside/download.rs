//! Real Spark loads what the log download gives.

use std::io::Cursor;

use tempfile::TempDir;
use xtask::net::get_json;
use xtask::spark::Spark;

use crate::files::{FIGURE, folder_with, text_of};
use crate::support::{fixture, serve};

#[test]
fn spark_loads_every_download() {
    let text = text_of(FIGURE).replace("\"Properties\":{\"", "\"Properties\":{\"password\":\"x\",\"");
    let text = format!("\u{feff}{}", text.replacen('\n', "\r\n\nnot JSON\n", 9));
    let untidy = folder_with(&[("log.json", text)]);
    let fixtures = ["layouts/compacted", "layouts/figure.lz4", "logs/figure-4.3.0.zstd"].map(fixture);
    let server = serve(fixtures.iter().map(AsRef::as_ref).chain([untidy.path()]));
    server.wait_until_idle();

    let (applications, unpacked) = (server.applications(), TempDir::new().unwrap());
    for application in &applications {
        let zip = server.get(&format!("/api/v1/applications/{application}/logs")).body;
        zip::ZipArchive::new(Cursor::new(zip)).unwrap().extract(&unpacked).unwrap();
    }
    let mut spark = Spark::fetch("4.3.0").unwrap().start_history_server(unpacked.path(), &[]).unwrap();
    spark.wait_for_applications(4).unwrap();
    for application in &applications {
        let path = format!("/api/v1/applications/{application}/jobs");
        let jobs = xtask::served::eventually(&path, || get_json(&format!("{}{path}", spark.url)).ok());
        assert_eq!(jobs, server.json(&path));
    }
}
