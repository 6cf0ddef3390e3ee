//! Sources and transformations, each making the same RDDs as Spark's method of that name.

use super::arguments::{Arguments, Outcome};
use super::builder::{Builder, Partitioner, within_limit};
use crate::lineage::RddId;
use crate::program::Action;

const DEFAULT_MEGABYTES: f64 = 16.0;

type Source = fn(&mut Builder, &mut Arguments) -> Outcome<RddId>;
type Transformation = fn(&mut Builder, RddId, &mut Arguments) -> Outcome<RddId>;

/// Names, apart by spaces, and what they make.
pub const SOURCES: &[(&str, Source)] = &[
    ("parallelize makeRDD", collection),
    ("range", |builder, arguments| collection(builder, arguments).map(|numbers| builder.map(numbers))),
    ("textFile sequenceFile objectFile wholeTextFiles", file),
    ("emptyRDD", |builder, _| Ok(builder.narrow("EmptyRDD", &[], 0))),
    ("union", |builder, arguments| builder.union(&arguments.rdds())),
];

pub const TRANSFORMATIONS: &[(&str, Transformation)] = &[
    (
        "map mapToPair flatMap mapPartitions mapPartitionsWithIndex keyBy keys values glom zipWithUniqueId",
        |builder, rdd, _| Ok(builder.map(rdd)),
    ),
    ("filter mapValues flatMapValues", |builder, rdd, _| Ok(builder.map_values(rdd))),
    ("sample", |builder, rdd, _| Ok(builder.keep_partitioner("PartitionwiseSampledRDD", rdd))),
    ("pipe", |builder, rdd, _| Ok(builder.narrow("PipedRDD", &[rdd], builder.partitions(rdd)))),
    ("coalesce", |builder, rdd, arguments| Ok(coalesce(builder, rdd, arguments.required_partitions()?))),
    ("repartition", repartition),
    ("reduceByKey groupByKey aggregateByKey foldByKey combineByKey", |builder, rdd, arguments| {
        Ok(builder.combine_by_key(rdd, arguments.partitions()?))
    }),
    ("groupBy", group_by),
    ("distinct", distinct),
    ("partitionBy", partition_by),
    ("repartitionAndSortWithinPartitions", |builder, rdd, arguments| {
        Ok(builder.combine_by_key(rdd, Some(arguments.required_partitions()?)))
    }),
    ("sortByKey", sort_by_key),
    ("sortBy", sort_by),
    ("zipWithIndex", zip_with_index),
    ("union", |builder, rdd, arguments| builder.union(&[vec![rdd], other_rdds(arguments)?].concat())),
    ("cogroup groupWith", |builder, rdd, arguments| {
        Ok(builder.cogroup(&[vec![rdd], other_rdds(arguments)?].concat(), arguments.partitions()?))
    }),
    ("join leftOuterJoin rightOuterJoin fullOuterJoin", join),
    ("intersection", intersection),
    ("subtractByKey", subtract_by_key),
    ("cartesian", cartesian),
    ("zip zipPartitions", zip),
];

/// Applies the options that say what the call costs to the RDD it made.
pub fn apply_costs(builder: &mut Builder, rdd: RddId, arguments: &mut Arguments) -> Outcome<()> {
    builder.lineage[rdd].work = arguments.work()?;
    builder.lineage[rdd].bytes *= arguments.number("ratio")?.unwrap_or(1.0);
    Ok(())
}

fn collection(builder: &mut Builder, arguments: &mut Arguments) -> Outcome<RddId> {
    let partitions = arguments.partitions()?.unwrap_or(builder.default_parallelism());
    root(builder, "ParallelCollectionRDD", partitions, arguments)
}

fn file(builder: &mut Builder, arguments: &mut Arguments) -> Outcome<RddId> {
    let path = arguments.plain_text("path")?.unwrap_or("input");
    let splits = root(builder, path, arguments.partitions()?.unwrap_or(2), arguments)?;
    builder.lineage[splits].reads_storage = true;
    let records = builder.map(splits);
    builder.lineage[records].name = builder.shared(path);
    Ok(records)
}

fn root(builder: &mut Builder, name: &str, partitions: u32, arguments: &mut Arguments) -> Outcome<RddId> {
    let megabytes = arguments.number("megabytes")?.unwrap_or(DEFAULT_MEGABYTES);
    let rdd = builder.narrow(name, &[], partitions);
    builder.lineage[rdd].bytes = megabytes * 1_048_576.0 * f64::from(partitions);
    Ok(rdd)
}

fn other_rdds(arguments: &mut Arguments) -> Outcome<Vec<RddId>> {
    Some(arguments.rdds()).filter(|rdds| !rdds.is_empty()).ok_or("this call needs another RDD".to_owned())
}

fn coalesce(builder: &mut Builder, rdd: RddId, partitions: u32) -> RddId {
    builder.narrow("CoalescedRDD", &[rdd], partitions.min(builder.partitions(rdd)))
}

fn repartition(builder: &mut Builder, rdd: RddId, arguments: &mut Arguments) -> Outcome<RddId> {
    let partitions = arguments.required_partitions()?;
    let keyed = builder.map(rdd);
    let shuffled = builder.shuffle(keyed, Partitioner::Hash(partitions));
    let coalesced = coalesce(builder, shuffled, partitions);
    Ok(builder.map(coalesced))
}

fn group_by(builder: &mut Builder, rdd: RddId, arguments: &mut Arguments) -> Outcome<RddId> {
    let partitioner = builder.choose_partitioner(&[rdd], arguments.partitions()?);
    let keyed = builder.map(rdd);
    Ok(builder.shuffle(keyed, partitioner))
}

fn distinct(builder: &mut Builder, rdd: RddId, arguments: &mut Arguments) -> Outcome<RddId> {
    let partitions = arguments.partitions()?.unwrap_or(builder.partitions(rdd));
    if builder.partitioner(rdd).is_some() && partitions == builder.partitions(rdd) {
        return Ok(builder.map_values(rdd));
    }
    let keyed = builder.map(rdd);
    let reduced = builder.shuffle(keyed, Partitioner::Hash(partitions));
    Ok(builder.map(reduced))
}

fn partition_by(builder: &mut Builder, rdd: RddId, arguments: &mut Arguments) -> Outcome<RddId> {
    let partitioner = Partitioner::Hash(arguments.required_partitions()?);
    Ok(if builder.partitioner(rdd) == Some(partitioner) { rdd } else { builder.shuffle(rdd, partitioner) })
}

/// Finding the ranges takes a job of its own, at once.
fn sort_by_key(builder: &mut Builder, rdd: RddId, arguments: &mut Arguments) -> Outcome<RddId> {
    let partitions = arguments.partitions()?.unwrap_or(builder.partitions(rdd)).max(1);
    let sampled = builder.lineage.count();
    if partitions > 1 {
        let keys = builder.map(rdd);
        let sample = builder.map(keys);
        builder.run(builder.job(sample));
    }
    Ok(builder.shuffle(rdd, Partitioner::Range { partitions, sampled }))
}

fn sort_by(builder: &mut Builder, rdd: RddId, arguments: &mut Arguments) -> Outcome<RddId> {
    let keyed = builder.map(rdd);
    sort_by_key(builder, keyed, arguments).map(|sorted| builder.map(sorted))
}

/// A job counts every partition but the last, to learn where each one's indexes start.
fn zip_with_index(builder: &mut Builder, rdd: RddId, _: &mut Arguments) -> Outcome<RddId> {
    let partitions = builder.partitions(rdd);
    if partitions > 1 {
        builder.run(Action { partitions: partitions - 1, ..builder.job(rdd) });
    }
    Ok(builder.narrow("ZippedWithIndexRDD", &[rdd], partitions))
}

fn join(builder: &mut Builder, rdd: RddId, arguments: &mut Arguments) -> Outcome<RddId> {
    let groups = builder.cogroup(&[rdd, arguments.other_rdd()?], arguments.partitions()?);
    Ok(builder.map_values(groups))
}

fn intersection(builder: &mut Builder, rdd: RddId, arguments: &mut Arguments) -> Outcome<RddId> {
    let keyed = [builder.map(rdd), builder.map(arguments.other_rdd()?)];
    let groups = builder.cogroup(&keyed, arguments.partitions()?);
    let in_both = builder.map_values(groups);
    Ok(builder.map(in_both))
}

fn subtract_by_key(builder: &mut Builder, rdd: RddId, arguments: &mut Arguments) -> Outcome<RddId> {
    let own = builder.partitioner(rdd).unwrap_or(Partitioner::Hash(builder.partitions(rdd)));
    let partitioner = arguments.partitions()?.map_or(own, Partitioner::Hash);
    Ok(builder.group("SubtractedRDD", &[rdd, arguments.other_rdd()?], partitioner))
}

fn cartesian(builder: &mut Builder, rdd: RddId, arguments: &mut Arguments) -> Outcome<RddId> {
    let parents = [rdd, arguments.other_rdd()?];
    let partitions = within_limit(parents.iter().map(|&rdd| u64::from(builder.partitions(rdd))).product())?;
    Ok(builder.narrow("CartesianRDD", &parents, partitions))
}

fn zip(builder: &mut Builder, rdd: RddId, arguments: &mut Arguments) -> Outcome<RddId> {
    let parents = [rdd, arguments.other_rdd()?];
    match parents.map(|rdd| builder.partitions(rdd)) {
        [left, right] if left == right => Ok(builder.narrow("ZippedPartitionsRDD2", &parents, left)),
        [left, right] => Err(format!("zipped RDDs need as many partitions each, not {left} and {right}")),
    }
}
