//! The applications' folders, and the disk budget.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use parking_lot::{Mutex, MutexGuard};

use crate::lease::Leases;
use crate::{Edition, folder};

/// Where an application is written, before it is renamed into view.
const UNFINISHED: &str = "unfinished";
/// The time of last use is a folder's modification time, which is kept this exact.
const USE_PRECISION: Duration = Duration::from_secs(10);
/// Left free for the listing to grow into, as a share of the budget.
const HEADROOM: u64 = 16;

pub struct Shelf {
    path: PathBuf,
    budget: u64,
    pub leases: Leases,
    /// Taking it means a look at every file, which must not delay a first answer.
    inventory: OnceLock<Mutex<Inventory>>,
}

#[derive(Default)]
struct Inventory {
    items: HashMap<u64, Item>,
    by_use: BTreeSet<(SystemTime, u64)>,
    item_bytes: u64,
    /// The listing, and the folders around the applications.
    other_bytes: u64,
}

#[derive(Clone, Copy)]
struct Item {
    version: u64,
    bytes: u64,
    used: SystemTime,
    use_on_disk: SystemTime,
}

impl Inventory {
    fn insert(&mut self, key: u64, item: Item) {
        self.take(key);
        self.items.insert(key, item);
        self.by_use.insert((item.used, key));
        self.item_bytes += item.bytes;
    }

    fn take(&mut self, key: u64) -> Option<Item> {
        let item = self.items.remove(&key)?;
        self.by_use.remove(&(item.used, key));
        self.item_bytes -= item.bytes;
        Some(item)
    }

    fn get(&self, edition: Edition) -> Option<Item> {
        self.items.get(&edition.key).filter(|item| item.version == edition.version).copied()
    }
}

impl Shelf {
    pub fn new(path: PathBuf, budget: u64) -> Self {
        Self { path, budget, leases: Leases::default(), inventory: OnceLock::new() }
    }

    pub fn path(&self, edition: Edition) -> PathBuf {
        self.path.join(format!("{:016x}-{:016x}", edition.key, edition.version))
    }

    pub fn keys(&self) -> Vec<u64> {
        self.inventory().items.keys().copied().collect()
    }

    pub fn usage(&self) -> (u64, usize) {
        let inventory = self.inventory.get().map(Mutex::lock);
        inventory.map_or((0, 0), |inventory| (self.bytes(&inventory), inventory.items.len()))
    }

    /// Has `write` fill a folder, which then comes into view in one step. Says whether it fitted.
    pub fn add(
        &self,
        edition: Edition,
        used: SystemTime,
        write: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<bool> {
        let (unfinished, path) = (self.path.join(UNFINISHED), self.path(edition));
        folder::remove(&unfinished)?;
        write(&unfinished).inspect_err(|_| drop(folder::remove(&unfinished)))?;
        set_used(&unfinished, used);
        let bytes = folder::disk_bytes(&unfinished);
        let mut inventory = self.inventory();
        folder::remove(&path)?;
        fs::rename(&unfinished, &path)?;
        inventory.insert(edition.key, Item { version: edition.version, bytes, used, use_on_disk: used });
        self.fit(&mut inventory);
        Ok(inventory.get(edition).is_some())
    }

    /// Drops the least used applications, but none used since `used`, and none in vain.
    pub fn make_room(&self, bytes: u64, used: SystemTime) -> bool {
        let mut inventory = self.inventory();
        let excess = (self.bytes(&inventory) + bytes).saturating_sub(self.budget - self.budget / HEADROOM);
        let (victims, are_enough) = self.victims(&inventory, excess, Some(used));
        if are_enough {
            victims.into_iter().for_each(|key| self.discard(&mut inventory, key));
        }
        are_enough
    }

    pub fn remove(&self, key: u64) {
        self.discard(&mut self.inventory(), key);
    }

    pub fn measure(&self, edition: Edition) {
        let Some(mut inventory) = self.inventory.get().map(Mutex::lock) else { return };
        if let Some(item) = inventory.get(edition) {
            inventory.insert(edition.key, Item { bytes: folder::disk_bytes(&self.path(edition)), ..item });
            self.fit(&mut inventory);
        }
    }

    pub fn mark_used(&self, edition: Edition) {
        // A request does not wait while folders are being removed. The next one will mark it.
        let Some(mut inventory) = self.inventory.get().and_then(Mutex::try_lock) else { return };
        let Some(mut item) = inventory.get(edition) else { return };
        item.used = SystemTime::now();
        if item.used > item.use_on_disk + USE_PRECISION {
            item.use_on_disk = item.used;
            set_used(&self.path(edition), item.used);
        }
        inventory.insert(edition.key, item);
    }

    pub fn set_listing_bytes(&self, bytes: u64) {
        /// The store's folder, its lock and its format file.
        const FIXED: u64 = 3 * 4096;
        let mut inventory = self.inventory();
        inventory.other_bytes = bytes + FIXED + fs::metadata(&self.path).map_or(4096, |folder| folder.len());
        self.fit(&mut inventory);
    }

    fn bytes(&self, inventory: &Inventory) -> u64 {
        inventory.item_bytes + inventory.other_bytes + self.leases.lingering_bytes()
    }

    /// The least used applications that free `bytes`, and whether they do. None is being read, or was
    /// used since `used`.
    fn victims(&self, inventory: &Inventory, mut bytes: u64, used: Option<SystemTime>) -> (Vec<u64>, bool) {
        let mut victims = Vec::new();
        for &(_, key) in inventory.by_use.iter().take_while(|(last, _)| used.is_none_or(|used| *last < used))
        {
            let item = inventory.items[&key];
            if bytes == 0 {
                break;
            }
            if !self.leases.is_held(&self.path(Edition { key, version: item.version })) {
                bytes = bytes.saturating_sub(item.bytes);
                victims.push(key);
            }
        }
        (victims, bytes == 0)
    }

    fn fit(&self, inventory: &mut Inventory) {
        let (victims, _) = self.victims(inventory, self.bytes(inventory).saturating_sub(self.budget), None);
        victims.into_iter().for_each(|key| self.discard(inventory, key));
    }

    fn discard(&self, inventory: &mut Inventory, key: u64) {
        if let Some(item) = inventory.take(key) {
            self.leases.remove(&self.path(Edition { key, version: item.version }), item.bytes);
        }
    }

    fn inventory(&self) -> MutexGuard<'_, Inventory> {
        self.inventory.get_or_init(|| Mutex::new(self.take_inventory())).lock()
    }

    fn take_inventory(&self) -> Inventory {
        folder::remove(&self.path.join(UNFINISHED)).ok();
        let mut inventory = Inventory::default();
        for found in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let Some(edition) = found.file_name().to_str().and_then(parse_name) else { continue };
            let used =
                found.metadata().and_then(|folder| folder.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
            let bytes = folder::disk_bytes(&found.path());
            self.discard(&mut inventory, edition.key);
            inventory.insert(edition.key, Item { version: edition.version, bytes, used, use_on_disk: used });
        }
        inventory
    }
}

fn parse_name(name: &str) -> Option<Edition> {
    let number = |text: &str| u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16);
    let (key, version) = name.split_once('-')?;
    Some(Edition { key: number(key)?, version: number(version)? })
}

/// A failure only makes the order of dropping less exact after a restart.
fn set_used(path: &Path, used: SystemTime) {
    File::open(path).and_then(|folder| folder.set_modified(used)).ok();
}
