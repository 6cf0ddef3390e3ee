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
    let settings = |limit: u64| {
        [format!("{STAGES}={limit}"), format!("spark.history.store.path={}", store.path().display())]
    };
    let spark = OneLog::serve("4.3.0", &fixture(LOG), &settings(least - 1)).unwrap();
    assert_eq!(spark.job(job).unwrap(), Some("no-dag"));
    let spark = spark.restart(&settings(least), || {}).unwrap();
    assert_eq!(spark.job(job).unwrap(), Some("no-dag"), "the store is stale");

    let named_in_the_advice = store.path().join("apps/local-1798908648345.rdb");
    let spark = spark.restart(&settings(least), || fs::remove_dir_all(named_in_the_advice).unwrap()).unwrap();
    assert_eq!(spark.job(job).unwrap(), Some("dag"));
}
