//! What cannot be staged from outside: a replay that hangs or panics. The rest is tested on the binary.

use std::fs;

use listing::Entry;
use tempfile::TempDir;
use xtask::samples::{bulky, small};
use xtask::served::eventually;

use super::*;

/// Held by the test for as long as logs with an id like `slow-1` must not get on.
static BRAKE: Mutex<()> = Mutex::new(());

/// Called in the middle of every replay.
pub fn interfere(id: &str) {
    assert!(id != "panics", "planted");
    if id.starts_with("slow") {
        drop(BRAKE.lock());
    }
}

fn start(logs: &[(&str, String)], memory_budget: usize) -> (Arc<Catalog>, [TempDir; 2]) {
    let folders = [TempDir::new().unwrap(), TempDir::new().unwrap()];
    logs.iter().for_each(|(name, text)| fs::write(folders[0].path().join(name), text).unwrap());
    let config = Config {
        locations: vec![(Location::local(folders[0].path()).unwrap(), None)],
        scan_interval: Duration::from_secs(3600),
        index_in_background: true,
        memory_budget,
        replay: replay::Options::default(),
        scenario: retention::Scenario::default(),
    };
    (Catalog::start(config, Store::open(folders[1].path(), "", 1 << 30).unwrap()), folders)
}

fn entry(catalog: &Arc<Catalog>, id: &str) -> Arc<Entry> {
    catalog.find(id, None).unwrap().newest().clone()
}

fn measure(catalog: &Catalog, name: &str) -> u64 {
    catalog.measures().iter().find(|measure| measure.name == name).unwrap().value
}

#[test]
fn a_panic_over_one_log_is_named_and_stops_no_other() {
    let (catalog, _folders) = start(&["a", "panics", "b"].map(|id| (id, small(id))), 1 << 30);
    eventually("all is indexed", || (measure(&catalog, "work_pending") == 0).then_some(()));
    assert!(entry(&catalog, "a").is_indexed && entry(&catalog, "b").is_indexed);
    for _ in 0..3 {
        assert!(matches!(catalog.open(&entry(&catalog, "panics"), None), Err(NotOpen::Bug(_))));
    }
    assert_eq!(catalog.open(&entry(&catalog, "a"), None).unwrap().app.jobs.len(), 1);
    let [file] = &catalog.snapshot(None).passed_over[..] else { panic!("one file is passed over") };
    assert!(file.location.ends_with("/panics") && file.reason.contains("a bug in dagback"), "{file:?}");
}

#[test]
fn huge_logs_show_their_progress_and_hold_up_no_small_one() {
    let brake = BRAKE.lock();
    let huge = |id| (id, small(id) + &(" ".repeat(1023) + "\n").repeat(5 << 10));
    let (catalog, _folders) =
        start(&[("a", small("a")), huge("slow-1"), huge("slow-2"), huge("slow-3")], 1 << 30);
    for entry in ["slow-1", "slow-2", "slow-3"].map(|id| entry(&catalog, id)) {
        let waited = catalog.open(&entry, Some(Duration::ZERO));
        assert!(matches!(waited, Err(NotOpen::Indexing(progress)) if progress.total == entry.log.size));
    }
    assert_eq!(catalog.open(&entry(&catalog, "a"), None).unwrap().app.jobs.len(), 1);
    drop(brake);
    assert_eq!(catalog.open(&entry(&catalog, "slow-3"), None).unwrap().app.jobs.len(), 1);
}

#[test]
fn open_applications_stay_within_the_memory_budget() {
    let (ids, budget) = (["a", "b", "c", "d", "e", "f"], 1 << 20);
    let (catalog, _folders) = start(&ids.map(|id| (id, bulky(id, 3))), budget);
    for id in ids.iter().chain(&ids) {
        assert_eq!(catalog.open(&entry(&catalog, id), None).unwrap().app.executions.len(), 3);
        assert!(measure(&catalog, "open_bytes") <= budget as u64);
    }
    assert!((2..6).contains(&measure(&catalog, "open_applications")));
}
