//! dagback's advice, followed on a real history server.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;
use xtask::survivors::OneLog;

use crate::support::{fixture, run};

const LOG: &str = "logs/mixed-4.3.0.zstd";
const STAGES: &str = "spark.ui.retainedStages";

fn ask(command: &str, words: &[&str]) -> Value {
    let log = fixture(LOG);
    let output = run([command, log.to_str().unwrap(), "--json"].iter().chain(words));
    serde_json::from_str(&output.stdout).unwrap()
}

#[test]
fn the_fix_works_once_the_disk_store_is_deleted_and_one_less_does_not() {
    let low = format!("{STAGES}=400");
    let job = ask("retention", &["--conf", &low])["lost_dags"][0].as_u64().unwrap();
    let least = ask("why", &["--conf", &low, "--job", &job.to_string()])["fix"][STAGES].as_u64().unwrap();

    let store = TempDir::new().unwrap();
    let shown_under = |limit: u64| {
        let settings =
            [format!("{STAGES}={limit}"), format!("spark.history.store.path={}", store.path().display())];
        OneLog::serve("4.3.0", &fixture(LOG), &settings).unwrap().job(job).unwrap()
    };
    assert_eq!(shown_under(least - 1), Some("no-dag"));
    assert_eq!(shown_under(least), Some("no-dag"), "the store is stale");
    fs::remove_dir_all(store.path().join("apps")).unwrap();
    assert_eq!(shown_under(least), Some("dag"));
}
