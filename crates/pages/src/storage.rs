//! Cached RDDs, as they stood at the end of the log.

use dag::UnknownId;
use maud::{Markup, html};
use model::{CachedBlock, CachedRdd, CachedShare};
use web::{Opened, Reply, Request, Result};

use crate::frame::{self, Tab};
use crate::links::Links;
use crate::ui::format::{bytes, count, shorten};
use crate::ui::{Column, Facts, Table, Tone, clipped, heading, notice, progress, some_of};
use crate::waiting::not_found;

const BLOCK_UPDATES: &str = "spark.eventLog.logBlockUpdates.enabled";

pub fn page(request: &Request, opened: &Opened) -> Result<Reply> {
    let (app, links) = (&*opened.app, Links::new(request, &opened.entry));
    let name = |rdd: &CachedRdd| html! { a href={ (links.tab(Tab::Storage)) "rdd/?id=" (rdd.id) } { (clipped(&rdd.name)) } };
    let cached = |rdd: &CachedRdd| progress(rdd.blocks.len() as i64, rdd.partitions.into(), 0);
    let has_blocks = knows_blocks(opened);
    let table = Table::new("rdd", "Cached RDDs", &app.cached_rdds)
        .column(Column::id("RDD", |rdd: &CachedRdd| rdd.id.into()))
        .column(Column::text("Name", |rdd: &CachedRdd| &rdd.name).shown(name).wide())
        .column(Column::text("Storage level", |rdd: &CachedRdd| &rdd.level))
        .column(Column::number("Partitions", |rdd: &CachedRdd| Some(rdd.partitions.into()), count))
        .column_if(has_blocks, Column::new("Cached", cached).sorted_by(|rdd| Some(rdd.blocks.len() as f64)))
        .column(Column::amount("In memory", |rdd: &CachedRdd| rdd.memory_used, bytes))
        .column(Column::amount("On disk", |rdd: &CachedRdd| rdd.disk_used, bytes))
        .when_empty("No RDD was marked for caching at the end of the log.");
    let body = html! {
        (heading("Storage", html! {}, html! {}))
        @if !app.cached_rdds.is_empty() && !has_blocks { (no_blocks_notice()) }
        (table.render(request)?)
    };
    Ok(frame::application(request, opened, Tab::Storage, "Storage", body))
}

pub fn rdd(request: &Request, opened: &Opened) -> Result<Reply> {
    let rdds = &opened.app.cached_rdds;
    let id: i64 = request.query.required_number("id")?;
    let known = rdds.iter().map(|rdd| rdd.id.into());
    let rdd = rdds.iter().find(|rdd| i64::from(rdd.id) == id);
    let rdd = rdd.ok_or_else(|| not_found(UnknownId::new(format!("cached RDD {id}"), known)))?;
    let has_blocks = knows_blocks(opened);
    let facts = Facts::default()
        .with("Storage level", shorten(&rdd.level, 80))
        .with("Partitions", count(rdd.partitions))
        .with_some("Cached", has_blocks.then(|| progress(rdd.blocks.len() as i64, rdd.partitions.into(), 0)))
        .with_some("In memory", has_blocks.then(|| bytes(rdd.memory_used)))
        .with_some("On disk", has_blocks.then(|| bytes(rdd.disk_used)));
    let title = format!("RDD {id}");
    let body = html! {
        (heading(&title, html! {}, html! { (shorten(&rdd.name, 500)) }))
        (facts)
        @if has_blocks { (shares(request, rdd)?) (blocks(request, rdd)?) } @else { (no_blocks_notice()) }
    };
    Ok(frame::application(request, opened, Tab::Storage, &title, body))
}

fn knows_blocks(opened: &Opened) -> bool {
    opened.app.property(BLOCK_UPDATES).is_some_and(|value| value.eq_ignore_ascii_case("true"))
        || opened.app.cached_rdds.iter().any(|rdd| !rdd.blocks.is_empty())
}

fn no_blocks_notice() -> Markup {
    notice(
        Tone::Idle,
        html! {
            p {
                strong { "Sizes are not in this log." } " It says what was marked for caching, but not what was stored. "
                "For that, run the application with " code { (BLOCK_UPDATES) "=true" } "."
            }
        },
    )
}

fn shares(request: &Request, rdd: &CachedRdd) -> Result<Markup> {
    Table::new("share", "By executor", &rdd.shares)
        .column(Column::text("Executor", |share: &CachedShare| &share.executor))
        .column(Column::text("Address", |share: &CachedShare| &share.address).wide())
        .column(Column::amount("In memory", |share: &CachedShare| share.memory_used, bytes))
        .column(Column::amount("Of that off heap", |share: &CachedShare| share.used_by_heap.off_heap, bytes))
        .column(Column::amount("Memory left", |share: &CachedShare| share.memory_left, bytes))
        .column(Column::amount("On disk", |share: &CachedShare| share.disk_used, bytes))
        .when_empty("No executor holds any of it.")
        .short()
        .render(request)
}

fn blocks(request: &Request, rdd: &CachedRdd) -> Result<Markup> {
    let partition = |block: &CachedBlock| {
        block.name.rsplit('_').next().and_then(|number| number.parse().ok()).unwrap_or(-1)
    };
    let holders = |block: &CachedBlock| some_of(block.executors.iter().map(|id| shorten(id, 20)), 6);
    Table::new("block", "Blocks", &rdd.blocks)
        .column(Column::id("Partition", partition))
        .column(Column::text("Block", |block: &CachedBlock| &block.name))
        .column(Column::new("Executors", holders).wide())
        .column(Column::amount("In memory", |block: &CachedBlock| block.memory_used, bytes))
        .column(Column::amount("On disk", |block: &CachedBlock| block.disk_used, bytes))
        .ascending("Partition")
        .when_empty("None of its blocks is stored.")
        .render(request)
}
