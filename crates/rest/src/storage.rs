//! `/storage/rdd`.

use model::CachedRdd;
use web::{Error, Opened, Reply, Request, Result};

use crate::json::{self, Json};

pub fn list(_: &Request, opened: &Opened) -> Result<Reply> {
    json::about(opened, |json, app| {
        json.list(app.cached_rdds.iter().filter(|rdd| !rdd.blocks.is_empty()), |json, rdd| write(json, rdd))
    })
}

pub fn one(request: &Request, opened: &Opened) -> Result<Reply> {
    let id: u32 = request.id("rdd")?;
    json::about(opened, move |json, app| {
        let rdd = app.cached_rdds.iter().find(|rdd| rdd.id == id);
        let rdd = rdd.ok_or_else(|| Error::not_found(format!("no rdd found w/ id {id}")))?;
        json.object(|json| write(json, rdd))
    })
}

fn write(json: &mut Json<'_>, rdd: &CachedRdd) -> Result<()> {
    json.put("id", rdd.id);
    json.put("name", &rdd.name);
    json.put("numPartitions", rdd.partitions);
    json.put("numCachedPartitions", rdd.blocks.len());
    json.put("storageLevel", &rdd.level);
    json.put("memoryUsed", rdd.memory_used);
    json.put("diskUsed", rdd.disk_used);
    if !rdd.shares.is_empty() {
        json.key("dataDistribution").objects(&rdd.shares, |json, share| {
            json.put("address", &share.address);
            json.put("memoryUsed", share.memory_used);
            json.put("memoryRemaining", share.memory_left);
            json.put("diskUsed", share.disk_used);
            if let Some(left) = share.left_by_heap {
                json.put("onHeapMemoryUsed", share.used_by_heap.on_heap);
                json.put("offHeapMemoryUsed", share.used_by_heap.off_heap);
                json.put("onHeapMemoryRemaining", left.on_heap);
                json.put("offHeapMemoryRemaining", left.off_heap);
            }
        });
    }
    json.key("partitions").list(&rdd.blocks, |json, block| {
        json.put("blockName", &block.name);
        json.put("storageLevel", &block.level);
        json.put("memoryUsed", block.memory_used);
        json.put("diskUsed", block.disk_used);
        json.put("executors", &block.executors);
        Ok(())
    })
}
