//! A limit took the DAG: which limit, at which event, and by what chain.

use model::format::{count, counted};
use model::trace::Step;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::case::Case;
use super::{Cause, Finding};
use crate::simulate::{Cleanup, Counted, Item, Target};
use crate::{Limit, Shown};

/// A longer chain is told by its ends.
const LONGEST_TOLD_CHAIN: usize = 6;

#[derive(Debug, Serialize)]
pub struct Evidence {
    pub setting: Limit,
    pub limit: u32,
    /// Such as `job 98 started`.
    pub event: String,
    pub counted: Counted,
    pub count: u32,
    #[serde(flatten)]
    pub split: Option<Split>,
    pub removed: u32,
    /// From what the cleanup chose, to the subject.
    pub chain: Vec<String>,
}

/// A count of stages. A stage is `repeated` each further time that it is counted: as a retry, or because
/// another job listed it too.
#[derive(Debug, Default, Serialize)]
pub struct Split {
    pub run: u32,
    pub skipped: u32,
    pub repeated: u32,
}

pub fn find(case: &Case) -> Option<Finding> {
    if case.shown() == Shown::Dag {
        return pruned(case);
    }
    let Some(last) = decisive_loss(case) else {
        let reason = format!("{} is 0, so Spark kept none of its tasks.", Limit::Tasks.key());
        return Some(Finding::certain(Cause::RetainedTasks, reason));
    };
    let losses = std::iter::successors(Some(last), |&loss| case.pages.losses[loss as usize].after);
    let mut chain: Vec<Item> = losses.map(|loss| case.pages.losses[loss as usize].item).collect();
    chain.reverse();

    let cleanup = case.pages.cleanup_of(last);
    let setting = cleanup.counted.limit();
    let counted =
        (setting == Limit::Stages).then(|| case.simulator.counted_stages(&case.limits, &case.pages, cleanup));
    let mut evidence = Evidence {
        setting,
        limit: case.limits[setting],
        event: event(case, cleanup),
        counted: cleanup.counted,
        count: cleanup.count,
        split: counted.as_deref().map(split),
        removed: cleanup.removed,
        chain: chain.iter().map(|&item| name(case, item)).collect(),
    };
    evidence.chain.push(case.subject.to_string());
    evidence.chain.dedup();
    let reason = format!("{} {}", cleanup_in_words(&evidence), chain_in_words(case, &chain));
    let cause = if setting == Limit::Stages { Cause::RetainedStages } else { Cause::RetainedJobs };
    Some(Finding { eviction: Some(evidence), ..Finding::certain(cause, reason) })
}

fn pruned(case: &Case) -> Option<Finding> {
    let limit = case.simulator.value(&case.limits, Limit::RootRdds);
    let stages = case.stages().map(|stage| case.simulator.index.trace.stages[stage as usize]);
    let stage = stages.max_by_key(|stage| stage.root_rdds).filter(|stage| stage.root_rdds > limit)?;
    let reason = format!(
        "{} is {limit}, and stage {} has {} with no parent. Spark leaves out the rest of them, and every RDD that \
         comes only from those.",
        Limit::RootRdds.key(),
        stage.id,
        counted(stage.root_rdds, "RDD")
    );
    let shows = format!("{} draws {}'s DAG with RDDs missing, and no message.", case.who(), case.subject);
    Some(Finding::certain(Cause::RetainedRootRdds, reason).showing(Shown::PartialDag, shows))
}

/// The loss that the page's words are about: of the row if that is gone, or else the first of a graph.
fn decisive_loss(case: &Case) -> Option<u32> {
    let pages = &case.pages;
    let first_graph = || case.stages().filter_map(|stage| pages.stage_graph_lost[stage as usize]).min();
    match (case.target?, case.shown()) {
        (Target::Job(job), Shown::NoPage) => pages.job_row_lost[job as usize],
        (Target::Job(job), _) => pages.job_graphs_lost[job as usize].or_else(first_graph),
        (Target::Attempt(attempt), Shown::NoPage | Shown::NoTasks) => {
            pages.attempt_row_lost[attempt as usize]
        }
        _ => first_graph(),
    }
}

fn split(counted: &[(u32, bool)]) -> Split {
    let (mut split, mut seen) = (Split::default(), FxHashSet::default());
    // Of a stage's skipped row and its row that ran, the skipped one is the repeat.
    for &(stage, skipped) in counted.iter().filter(|it| !it.1).chain(counted.iter().filter(|it| it.1)) {
        match (seen.insert(stage), skipped) {
            (false, _) => split.repeated += 1,
            (true, true) => split.skipped += 1,
            (true, false) => split.run += 1,
        }
    }
    split
}

fn event(case: &Case, cleanup: Cleanup) -> String {
    let trace = case.simulator.index.trace;
    let stage = |attempt| name(case, Item::AttemptRow(attempt));
    match trace.steps[cleanup.step as usize] {
        Step::JobStart { job, .. } => format!("job {} started", trace.jobs[job as usize]),
        Step::JobEnd { job, .. } => format!("job {} ended", trace.jobs[job as usize]),
        Step::StageSubmitted(state) => format!("{} was submitted", stage(state.attempt)),
        Step::StageCompleted { stage: state, failed } => {
            format!("{} {}", stage(state.attempt), if failed { "failed" } else { "completed" })
        }
        Step::Tasks { attempt, .. } => format!("the last task of {} ended", stage(attempt)),
    }
}

fn name(case: &Case, item: Item) -> String {
    let index = &case.simulator.index;
    match item {
        Item::JobRow(job) | Item::JobGraphs(job) => format!("job {}", index.trace.jobs[job as usize]),
        Item::StageGraph(stage) => format!("stage {}", index.stage_id(stage)),
        Item::AttemptRow(attempt) => {
            let key = index.key(attempt);
            super::Subject::Stage { id: key.id, attempt: Some(key.attempt) }.to_string()
        }
    }
}

fn cleanup_in_words(evidence: &Evidence) -> String {
    let removed = count(evidence.removed);
    let (noun, action) = match evidence.counted {
        Counted::StageRows => ("stage", format!("evicted {removed}, skipped ones first and then the oldest")),
        Counted::JobRows => ("job", format!("evicted the {removed} that had ended first")),
        Counted::ListedStages => ("stage", format!("dropped the graphs of the oldest {removed}")),
        Counted::StartedJobs => ("job", format!("dropped the DAGs of the oldest {removed}")),
        Counted::CompletedStages => ("completed stage", format!("dropped the oldest {removed}")),
        Counted::FailedStages => ("failed stage", format!("dropped the oldest {removed}")),
        Counted::SkippedStages => ("skipped stage", format!("dropped the oldest {removed}")),
        Counted::SucceededJobs => ("succeeded job", format!("dropped the oldest {removed}")),
        Counted::FailedJobs => ("failed job", format!("dropped the oldest {removed}")),
    };
    let split = evidence.split.as_ref().map_or_else(String::new, |split| {
        format!(
            ": {} run, {} skipped and {} repeated",
            count(split.run),
            count(split.skipped),
            count(split.repeated)
        )
    });
    format!(
        "{} is {}. When {}, Spark's count reached {}{split}. It {action}.",
        evidence.setting.key(),
        evidence.limit,
        evidence.event,
        counted(evidence.count, noun)
    )
}

fn chain_in_words(case: &Case, chain: &[Item]) -> String {
    let (index, subject) = (&case.simulator.index, case.subject);
    let first = name(case, chain[0]);
    let kind = match chain[0] {
        Item::AttemptRow(attempt) if !index.ran[index.stage_of(attempt) as usize] => "skipped ",
        Item::StageGraph(stage) if !index.ran[stage as usize] => "skipped ",
        _ => "",
    };
    let opening = format!("One of them was {kind}{first}");
    let is_job = matches!(case.target, Some(Target::Job(_)));
    match chain {
        [Item::JobRow(_) | Item::AttemptRow(_)] => format!("{opening}."),
        [Item::AttemptRow(_), _] if is_job => {
            format!(
                "{opening}, which {subject} lists. Its graph went with it, and one missing graph costs a job its whole DAG."
            )
        }
        [Item::AttemptRow(_), _] => {
            format!(
                "{opening}, and the stage's graph went with it. A row for {subject} was written later, but only a job's start builds a graph."
            )
        }
        _ => {
            let link = |item: &Item| match item {
                Item::JobGraphs(_) => format!("the whole DAG of {}", name(case, *item)),
                _ => format!("that job's {}", name(case, *item)),
            };
            let mut links: Vec<_> = chain[1..].iter().map(link).collect();
            if links.len() > LONGEST_TOLD_CHAIN {
                let skipped = links.len() - 4;
                links.splice(2..links.len() - 2, [format!("{skipped} more jobs and shared stages in turn")]);
            }
            let took = if links.is_empty() {
                String::new()
            } else {
                format!(", which took with it {}", links.join(", then "))
            };
            let shared = is_job && matches!(chain.last(), Some(Item::StageGraph(_)));
            let shared =
                if shared { format!(" That stage is shared with {subject}.") } else { String::new() };
            format!("{opening}{took}.{shared}")
        }
    }
}
