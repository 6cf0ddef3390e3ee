//! A DAG as JSON, with nothing folded.

use model::{Application, Determinism, Metric, Rdd};
use serde::Serialize;

use crate::ending::Ending;
use crate::lineage::parent_ids;
use crate::stages::{Dag, Part, Vertex};
use crate::words::scopes;

#[derive(Serialize)]
struct Whole<'a> {
    title: &'a str,
    stages: Vec<StageJson<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StageJson<'a> {
    id: u32,
    parents: Vec<u32>,
    attempt: u32,
    name: &'a str,
    status: &'static str,
    done_by: Option<u32>,
    critical: bool,
    duration: Option<i64>,
    tasks: u32,
    shuffle_read_bytes: i64,
    shuffle_write_bytes: i64,
    ends: EndJson,
    rdds: Vec<RddJson<'a>>,
}

#[derive(Serialize)]
struct EndJson {
    at: &'static str,
    rdd: Option<u32>,
    into: Vec<ReaderJson>,
    text: String,
}

#[derive(Serialize)]
struct ReaderJson {
    stage: u32,
    rdd: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RddJson<'a> {
    id: u32,
    parents: &'a [u32],
    name: &'a str,
    call_site: &'a str,
    scopes: Vec<&'a str>,
    partitions: u32,
    cached: bool,
    barrier: bool,
    determinism: &'static str,
}

impl Dag<'_> {
    pub fn json(&self) -> impl Serialize {
        let all = self.stages.iter().zip(self.endings()).enumerate();
        let stages = all
            .filter(|(at, _)| self.covers(*at))
            .map(|(_, (vertex, ending))| self.stage_json(vertex, &ending));
        Whole { title: &self.title, stages: stages.collect() }
    }

    fn stage_json(&self, vertex: &Vertex, ending: &Ending) -> StageJson<'_> {
        let (app, stage) = (self.app, vertex.stage);
        let mut rdds: Vec<_> = stage.rdds.iter().map(|&rdd| rdd_json(app, app.rdd(rdd))).collect();
        rdds.sort_by_key(|rdd| rdd.id);
        let reader = |reader: &crate::Reader| ReaderJson {
            stage: reader.stage.key.id,
            rdd: reader.rdd.map(|rdd| rdd.id),
        };
        StageJson {
            id: stage.key.id,
            parents: vertex.parents.iter().map(|&parent| self.stages[parent].stage.key.id).collect(),
            attempt: stage.key.attempt,
            name: app.text(stage.name),
            status: if vertex.is_skipped() { "SKIPPED" } else { stage.status.name() },
            done_by: if let Part::Skipped(key) = vertex.part { key.map(|key| key.id) } else { None },
            critical: vertex.critical,
            duration: stage.duration(),
            tasks: stage.task_count,
            shuffle_read_bytes: stage.work().metrics.shuffle_read_bytes(),
            shuffle_write_bytes: stage.work().metrics[Metric::ShuffleWriteBytes],
            ends: EndJson {
                at: if ending.is_shuffle() { "shuffle" } else { "result" },
                rdd: ending.last_rdd().map(|rdd| rdd.id),
                into: ending.readers.iter().map(reader).collect(),
                text: ending.to_string(),
            },
            rdds,
        }
    }
}

fn rdd_json<'a>(app: &'a Application, rdd: &'a Rdd) -> RddJson<'a> {
    RddJson {
        id: rdd.id,
        parents: parent_ids(rdd),
        name: app.text(rdd.name),
        call_site: app.text(rdd.call_site),
        scopes: scopes(app, rdd).into_iter().map(|scope| app.text(app.scope(scope).name)).collect(),
        partitions: rdd.partitions,
        cached: rdd.cached,
        barrier: rdd.barrier,
        determinism: match rdd.determinism {
            Determinism::Determinate => "DETERMINATE",
            Determinism::Unordered => "UNORDERED",
            Determinism::Indeterminate => "INDETERMINATE",
        },
    }
}
