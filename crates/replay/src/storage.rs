//! Cached RDDs, followed through block updates with Spark's own arithmetic.

use std::collections::BTreeMap;

use events::{BlockInfo, RddInfo, StorageLevel};
use model::{CachedBlock, CachedRdd, CachedShare, Executor, HeapSplit};

use crate::executors::Executors;
use crate::texts::Texts;

#[derive(Clone, Default)]
pub struct Storage {
    rdds: BTreeMap<u32, Cached>,
    /// By executor: what it had left after its latest update of an RDD's block, as a share of no RDD.
    rooms: BTreeMap<String, CachedShare>,
}

#[derive(Clone)]
struct Cached {
    rdd: CachedRdd,
    level: StorageLevel,
    blocks: BTreeMap<String, CachedBlock>,
    shares: BTreeMap<String, CachedShare>,
}

/// What one block update adds. Negative when a block is dropped.
#[derive(Clone, Copy)]
struct Change {
    memory: i64,
    disk: i64,
    off_heap: bool,
}

impl Change {
    fn apply(self, memory: &mut i64, disk: &mut i64) {
        add(memory, self.memory);
        add(disk, self.disk);
    }

    fn apply_by_heap(self, split: &mut HeapSplit) {
        add(if self.off_heap { &mut split.off_heap } else { &mut split.on_heap }, self.memory);
    }

    fn apply_to(self, executor: &mut Executor) {
        self.apply(&mut executor.memory_used, &mut executor.disk_used);
        if executor.max_by_heap.is_some() {
            self.apply_by_heap(&mut executor.used_by_heap);
        }
    }
}

fn add(total: &mut i64, amount: i64) {
    *total = total.saturating_add(amount).max(0);
}

impl Storage {
    /// A stage is about to compute an RDD, which may be marked for caching.
    pub fn expect(&mut self, info: &RddInfo<'_>) {
        if info.storage_level.stores() {
            self.rdds.entry(info.id).or_insert_with(|| Cached {
                rdd: CachedRdd {
                    id: info.id,
                    name: info.name.to_string(),
                    partitions: info.partitions,
                    level: describe(&info.storage_level),
                    ..CachedRdd::default()
                },
                level: info.storage_level.clone(),
                blocks: BTreeMap::new(),
                shares: BTreeMap::new(),
            });
        }
    }

    pub fn update(&mut self, update: &BlockInfo<'_>, executors: &mut Executors, texts: &mut Texts) {
        let rdd_id =
            update.block_id.strip_prefix("rdd_").and_then(|rest| rest.split('_').next()?.parse().ok());
        if rdd_id.is_none() && !update.block_id.starts_with("broadcast_") {
            return;
        }
        let signed = |size: i64, kept| if kept { size } else { size.saturating_neg() };
        let change = Change {
            memory: signed(update.memory_size, update.level.memory),
            disk: signed(update.disk_size, update.level.disk),
            off_heap: update.level.off_heap,
        };
        let mut executor = executors.live(texts.id(&update.manager.executor_id));
        if let Some(executor) = &mut executor {
            change.apply_to(executor);
        }
        let Some(cached) = rdd_id.and_then(|id| self.rdds.get_mut(&id)) else { return };
        let more_blocks = cached.update_block(update, change);
        change.apply(&mut cached.rdd.memory_used, &mut cached.rdd.disk_used);
        let Some(executor) = executor else { return };
        executor.rdd_blocks += more_blocks;
        if executor.rdd_blocks > 0 {
            let share = cached.shares.entry(executor.id.clone()).or_default();
            change.apply(&mut share.memory_used, &mut share.disk_used);
            if executor.max_by_heap.is_some() {
                change.apply_by_heap(&mut share.used_by_heap);
            }
        } else {
            cached.shares.remove(&executor.id);
        }
        self.rooms.insert(executor.id.clone(), room_of(executor));
    }

    pub fn unpersist(&mut self, rdd_id: u32, executors: &mut Executors, texts: &mut Texts) {
        let Some(cached) = self.rdds.remove(&rdd_id) else { return };
        for id in cached.blocks.values().flat_map(|block| &block.executors) {
            if let Some(executor) = executors.live(texts.id(id)) {
                executor.rdd_blocks -= 1;
            }
        }
        for (id, share) in &cached.shares {
            let Some(executor) = executors.live(texts.id(id)) else { continue };
            add(&mut executor.memory_used, -share.memory_used);
            add(&mut executor.disk_used, -share.disk_used);
            let held =
                if cached.level.off_heap { share.used_by_heap.off_heap } else { share.used_by_heap.on_heap };
            Change { memory: -held, disk: 0, off_heap: cached.level.off_heap }
                .apply_by_heap(&mut executor.used_by_heap);
        }
    }

    pub fn executor_removed(&mut self, executor_id: &str) {
        for Cached { rdd, blocks, shares, .. } in self.rdds.values_mut() {
            shares.remove(executor_id);
            blocks.retain(|_, block| {
                let copies = block.executors.len() as i64;
                block.executors.retain(|id| id != executor_id);
                if (block.executors.len() as i64) < copies {
                    let lost = Change {
                        memory: -block.memory_used / copies,
                        disk: -block.disk_used / copies,
                        off_heap: false,
                    };
                    lost.apply(&mut rdd.memory_used, &mut rdd.disk_used);
                    lost.apply(&mut block.memory_used, &mut block.disk_used);
                }
                !block.executors.is_empty()
            });
        }
    }

    pub fn finish(self) -> Vec<CachedRdd> {
        let finish = |Cached { rdd, level: wanted, mut blocks, shares }| {
            for block in blocks.values_mut() {
                block.level = describe(&StorageLevel {
                    disk: block.disk_used > 0,
                    memory: block.memory_used > 0,
                    deserialized: block.memory_used > 0 && wanted.deserialized,
                    replication: block.executors.len() as i32,
                    ..wanted
                });
            }
            let with_room = |(id, share): (String, CachedShare)| {
                let CachedShare { memory_used, disk_used, used_by_heap, .. } = share;
                CachedShare { memory_used, disk_used, used_by_heap, ..self.rooms[&id].clone() }
            };
            let shares = shares.into_iter().map(with_room).collect();
            CachedRdd { blocks: blocks.into_values().collect(), shares, ..rdd }
        };
        self.rdds.into_values().map(finish).collect()
    }
}

impl Cached {
    /// Gives the change in the executor's number of blocks.
    fn update_block(&mut self, update: &BlockInfo<'_>, change: Change) -> i64 {
        let (name, executor_id) = (&*update.block_id, &*update.manager.executor_id);
        let new = || CachedBlock { name: name.to_owned(), ..CachedBlock::default() };
        let block = self.blocks.entry(name.to_owned()).or_insert_with(new);
        change.apply(&mut block.memory_used, &mut block.disk_used);
        if !update.level.stores() {
            block.executors.retain(|id| id != executor_id);
            if block.executors.is_empty() {
                self.blocks.remove(name);
            }
            return -1;
        }
        if block.executors.iter().any(|id| id == executor_id) {
            return 0;
        }
        block.executors.push(executor_id.to_owned());
        1
    }
}

fn room_of(executor: &Executor) -> CachedShare {
    CachedShare {
        executor: executor.id.clone(),
        address: executor.address().unwrap_or_default().to_owned(),
        memory_left: executor.max_memory.saturating_sub(executor.memory_used),
        left_by_heap: executor.max_by_heap.map(|max| HeapSplit {
            on_heap: max.on_heap.saturating_sub(executor.used_by_heap.on_heap),
            off_heap: max.off_heap.saturating_sub(executor.used_by_heap.off_heap),
        }),
        ..CachedShare::default()
    }
}

fn describe(level: &StorageLevel) -> String {
    let disk = if level.disk { "Disk " } else { "" };
    let memory = match (level.memory, level.off_heap) {
        (false, _) => "",
        (true, false) => "Memory ",
        (true, true) => "Memory (off heap) ",
    };
    let form = if level.deserialized { "Deserialized" } else { "Serialized" };
    format!("{disk}{memory}{form} {}x Replicated", level.replication)
}
