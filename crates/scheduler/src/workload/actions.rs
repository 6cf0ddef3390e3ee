//! Calls that make no new RDD: actions, marks on an RDD, and commands to the driver.

use super::arguments::{Arguments, Outcome};
use super::builder::{Builder, Checkpoint};
use crate::lineage::RddId;
use crate::program::{Action, Step, Storage};

const MEMORY_ONLY: Storage = Storage { memory: true, disk: false, deserialized: true };
const MEMORY_AND_DISK: Storage = Storage { disk: true, ..MEMORY_ONLY };
const LEVELS: [(&str, Storage); 5] = [
    ("MEMORY_ONLY", MEMORY_ONLY),
    ("MEMORY_ONLY_SER", Storage { deserialized: false, ..MEMORY_ONLY }),
    ("MEMORY_AND_DISK", MEMORY_AND_DISK),
    ("MEMORY_AND_DISK_SER", Storage { deserialized: false, ..MEMORY_AND_DISK }),
    ("DISK_ONLY", Storage { memory: false, disk: true, deserialized: false }),
];
const MAX_SLEEP_SECONDS: f64 = 86_400.0;

type MakeJob = fn(&mut Builder, RddId, &mut Arguments) -> Outcome<Action>;
type Mark = fn(&mut Builder, RddId, &mut Arguments) -> Outcome<()>;
type Command = fn(&mut Builder, &mut Arguments) -> Outcome<()>;

pub const ACTIONS: &[(&str, MakeJob)] = &[
    (
        "count collect collectAsMap reduce fold aggregate sum min max foreach foreachPartition",
        |builder, rdd, _| Ok(builder.job(rdd)),
    ),
    ("countAsync collectAsync foreachAsync foreachPartitionAsync", |builder, rdd, _| {
        Ok(Action { asynchronous: true, ..builder.job(rdd) })
    }),
    ("first take isEmpty", |builder, rdd, arguments| {
        arguments.plain_number("count", f64::MAX)?;
        Ok(Action { partitions: builder.partitions(rdd).min(1), ..builder.job(rdd) })
    }),
    ("countByKey", |builder, rdd, _| {
        let ones = builder.map_values(rdd);
        let counts = builder.combine_by_key(ones, None);
        Ok(builder.job(counts))
    }),
    ("saveAsTextFile", |builder, rdd, arguments| {
        arguments.plain_text("path")?;
        let lines = builder.map(rdd);
        Ok(Action { writes_storage: true, ..builder.job(lines) })
    }),
];

/// These give the RDD back, so that a chain can go on.
pub const MARKS: &[(&str, Mark)] = &[
    ("cache", |builder, rdd, _| builder.step(Step::Persist(rdd, MEMORY_ONLY))),
    ("persist", |builder, rdd, arguments| builder.step(Step::Persist(rdd, level(arguments)?))),
    ("unpersist", |builder, rdd, _| builder.step(Step::Unpersist(rdd))),
    ("checkpoint", |builder, rdd, _| {
        builder.to_checkpoint.insert(rdd, (Checkpoint::Reliable, builder.origin.clone()));
        Ok(())
    }),
    ("localCheckpoint", |builder, rdd, _| {
        builder.to_checkpoint.insert(rdd, (Checkpoint::Local, builder.origin.clone()));
        builder.step(Step::Persist(rdd, MEMORY_AND_DISK))
    }),
    ("setName", |builder, rdd, arguments| {
        let name = arguments.plain_text("name")?.ok_or("`setName` needs a name in quotes")?;
        builder.lineage[rdd].name = builder.shared(name);
        Ok(())
    }),
    ("loseShuffleFile", |builder, rdd, _| builder.step(Step::LoseShuffleFile(rdd))),
];

pub const COMMANDS: &[(&str, Command)] = &[
    ("await", |builder, _| builder.step(Step::Await)),
    ("sleep", |builder, arguments| {
        let seconds = arguments.plain_number("seconds", MAX_SLEEP_SECONDS)?.ok_or("`sleep` needs seconds")?;
        builder.step(Step::Sleep { millis: (seconds * 1000.0) as u64 })
    }),
    ("setJobDescription", |builder, arguments| {
        builder.job_description = arguments.plain_text("description")?.map(|text| builder.shared(text));
        Ok(())
    }),
];

fn level(arguments: &mut Arguments) -> Outcome<Storage> {
    let Some(name) = arguments.plain_text("level")? else { return Ok(MEMORY_ONLY) };
    let known = LEVELS.iter().find(|&&(known, _)| known == name).map(|&(_, level)| level);
    known.ok_or_else(|| format!("the storage levels are {}", LEVELS.map(|(name, _)| name).join(", ")))
}

impl Builder {
    /// Runs a job, and then the checkpoints that were waiting for one.
    pub fn run(&mut self, action: Action) {
        // Spark's asynchronous actions write no checkpoints.
        let mut stack = if action.asynchronous { Vec::new() } else { vec![action.rdd] };
        self.steps.push(Step::Run(action));
        while let Some(rdd) = stack.pop() {
            if !self.searched_for_checkpoints.insert(rdd) {
                continue;
            }
            match self.to_checkpoint.remove(&rdd) {
                Some((kind, origin)) => {
                    let current = std::mem::replace(&mut self.origin, origin);
                    self.checkpoint(rdd, kind);
                    self.origin = current;
                }
                None => stack.extend(self.lineage[rdd].dependencies.iter().rev().map(|it| it.parent())),
            }
        }
    }

    fn checkpoint(&mut self, rdd: RddId, kind: Checkpoint) {
        let class = match kind {
            Checkpoint::Reliable => {
                self.steps.push(Step::Run(Action { writes_storage: true, ..self.job(rdd) }));
                "ReliableCheckpointRDD"
            }
            Checkpoint::Local => "LocalCheckpointRDD",
        };
        let saved = self.narrow(class, &[], self.partitions(rdd));
        self.lineage[saved].bytes = self.lineage[rdd].bytes;
        self.lineage[saved].reads_storage = true;
        self.steps.push(Step::Checkpoint { rdd, saved });
    }

    fn step(&mut self, step: Step) -> Outcome<()> {
        self.steps.push(step);
        Ok(())
    }
}
