use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use model::Blobs;
use tempfile::TempDir;

use super::*;

const MB: u64 = 1 << 20;

/// A seeded xorshift, whose output does not compress, as real pages do not.
struct Noise(u64);

impl Noise {
    fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }
}

fn page(key: u64, id: u64) -> Vec<u8> {
    let mut noise = Noise(key * 1000 + id + 1);
    let seed: Vec<u8> = (0..125).flat_map(|_| noise.next().to_le_bytes()).collect();
    seed.repeat(20)
}

fn edition(key: u64) -> Edition {
    Edition { key, version: 7 }
}

fn at(second: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(second)
}

/// Saves an application of `pages` pages of 20 kB.
fn save(store: &Store, key: u64, pages: u64, used: SystemTime) -> bool {
    let draft = store.draft();
    (0..pages).for_each(|id| assert_eq!(draft.put(page(key, id)), id));
    let application = Application { texts: vec![key.to_string()], ..Application::default() };
    store.save(edition(key), &application, &draft, used).unwrap()
}

/// Whether it can be read whole. What is read must be right.
fn reads_back(store: &Store, key: u64, pages: u64) -> bool {
    let Some((application, stored)) = store.load(edition(key)) else { return false };
    assert_eq!(application.texts, [key.to_string()]);
    let read = |id| stored.get(id).inspect(|read| assert!(read[..] == page(key, id))).is_ok();
    let whole = (0..pages).all(read);
    assert_eq!(stored.is_damaged(), !whole);
    whole
}

fn rows(store: &Store) -> BTreeMap<u64, String> {
    let mut rows = BTreeMap::new();
    store.read_rows(|key, row| assert!(rows.insert(key, row).is_none()));
    rows
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|found| found.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn applications_of_any_size_outlive_a_restart_and_take_little_more_than_their_bytes() {
    let folder = TempDir::new().unwrap();
    // None, read at once, left in sled, and so many that they spill and sled is reopened.
    let sizes = [0, 3, 300, 1000];
    let store = Store::open(folder.path(), "", 100 * MB).unwrap();
    for pages in sizes {
        let before = folder::disk_bytes(folder.path());
        assert!(save(&store, pages, pages, at(1)));
        let taken = folder::disk_bytes(folder.path()) - before;
        assert!(taken <= application::disk_estimate(pages * 20_000), "{pages} pages take {taken} bytes");
    }
    drop(store);
    let store = Store::open(folder.path(), "", 100 * MB).unwrap();
    assert!(sizes.iter().all(|&pages| reads_back(&store, pages, pages)));
    assert!(store.load(Edition { key: 3, version: 8 }).is_none());
}

#[test]
fn the_least_used_make_room_and_the_budget_holds_in_real_bytes() {
    let folder = TempDir::new().unwrap();
    let store = Store::open(folder.path(), "", MB).unwrap();
    store.retain(|_| true);
    for key in 0..30 {
        assert!(save(&store, key, 10, at(100 + key)));
        store.mark_used(edition(0));
        assert!(folder::disk_bytes(folder.path()) <= store.usage().0 && store.usage().0 <= MB);
    }
    let held = store.usage();
    assert!(!save(&store, 30, 10, at(1)), "an old log pushes out nothing newer");
    assert!(!save(&store, 31, 60, SystemTime::now()), "nor does one that can never fit");
    assert_eq!(store.usage(), held);
    assert!(reads_back(&store, 0, 10) && reads_back(&store, 29, 10) && !reads_back(&store, 1, 10));
    drop(store);
    Store::open(folder.path(), "", MB / 2).unwrap().retain(|_| true);
    assert!(folder::disk_bytes(folder.path()) <= MB / 2);
}

#[test]
fn other_settings_delete_our_data_and_nothing_else() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("db"), "theirs").unwrap();
    let store = Store::open(folder.path(), "a", MB).unwrap();
    save(&store, 1, 1, at(1));
    store.write_rows([(1, Some("row"))].into_iter()).unwrap();
    assert!(matches!(Store::open(folder.path(), "b", MB), Err(OpenError::Locked(_))));
    drop(store);
    let store = Store::open(folder.path(), "b", MB).unwrap();
    assert!(rows(&store).is_empty() && !reads_back(&store, 1, 1));
    let left = ["dagback.format", "dagback.lock", "db"].map(|name| folder.path().join(name));
    assert_eq!(files(folder.path()), left);
}

#[test]
fn rows_read_back_as_last_written_and_their_journal_stays_small() {
    let folder = TempDir::new().unwrap();
    let store = Store::open(folder.path(), "", MB).unwrap();
    let (mut noise, mut expected) = (Noise(1), BTreeMap::new());
    for round in 0..45 {
        let change =
            |_| (noise.next() % 50, (!noise.next().is_multiple_of(4)).then(|| format!("row of {round}")));
        let changes: Vec<_> = (0..20).map(change).collect();
        expected.extend(changes.iter().cloned());
        store.write_rows(changes.into_iter()).unwrap();
        assert!(store.usage().0 < MB / 8, "{:?}", store.usage());
    }
    assert_eq!(rows(&store), expected.into_iter().filter_map(|(key, row)| Some((key, row?))).collect());
}

#[test]
fn overwritten_bytes_are_never_read_as_data() {
    let trials = std::env::var("PROPTEST_CASES").map_or(20, |cases| cases.parse().unwrap());
    for seed in 1..=trials {
        let folder = TempDir::new().unwrap();
        let open = || Store::open(folder.path(), "", 100 * MB).unwrap();
        let store = open();
        save(&store, 1, 60, at(1));
        (0..3).for_each(|key| store.write_rows([(key, Some(key.to_string()))].into_iter()).unwrap());
        assert!(seed % 2 == 0 || reads_back(&store, 1, 60));
        drop(store);

        let mut noise = Noise(u64::wrapping_mul(seed, 0x9e37_79b9_7f4a_7c15));
        for path in files(folder.path()).into_iter().filter(|path| path.parent() != Some(folder.path())) {
            let mut bytes = fs::read(&path).unwrap();
            let start = noise.next() as usize % bytes.len().min(1 << (4 + noise.next() % 14)).max(1);
            let end = bytes.len().min(start + (1 << (noise.next() % 10)));
            match noise.next() % 16 {
                0 | 1 => bytes[start..end].fill_with(|| noise.next() as u8),
                2 => bytes[start..end].fill(0),
                3 => bytes.truncate(start),
                _ => continue,
            }
            fs::write(&path, bytes).unwrap();
        }

        let store = open();
        assert!(rows(&store).iter().all(|(key, row)| key.to_string() == *row));
        if !reads_back(&store, 1, 60) {
            assert!(save(&store, 1, 60, at(1)) && reads_back(&store, 1, 60), "seed {seed}");
        }
        if store.write_rows([(9, Some("9"))].into_iter()).is_ok() {
            assert!(rows(&store).iter().all(|(key, row)| key.to_string() == *row));
        }
    }
}

#[test]
fn an_application_that_is_being_read_stays_on_disk_and_counts_until_its_reader_is_done() {
    let folder = TempDir::new().unwrap();
    let store = Store::open(folder.path(), "", 2 * MB).unwrap();
    assert!(save(&store, 1, 60, at(1)));
    let (application, pages) = store.load(edition(1)).unwrap();
    assert!(!save(&store, 2, 60, SystemTime::now()), "it makes no room");
    store.remove(1);
    assert!(!save(&store, 2, 60, SystemTime::now()), "it is counted");
    assert!((0..60).all(|id| pages.get(id).unwrap()[..] == page(1, id)));
    drop((application, pages));
    assert!(!store.holds(edition(1)) && save(&store, 2, 60, at(1)));
}
