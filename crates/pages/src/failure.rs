//! Finds the exception that matters in Spark's long failure texts, and groups those that are alike.

use std::cmp::Reverse;

use maud::{Markup, html};
use model::{Application, Column, Stage, TaskStatus, Tasks, TextId};
use rustc_hash::FxHashMap;

use crate::links::Links;
use crate::stages;
use crate::ui::format::{count, counted, shorten};
use crate::ui::{Tone, notice, panel, preformatted, some_of};

const MOST_LINES: usize = 5000;
const MOST_GROUPS: usize = 8;
/// How many different texts are read. Tasks with rarer ones are only counted.
const MOST_TEXTS: usize = 2000;

/// The line that names the deepest cause: Java's last `Caused by`, or the end of Python's traceback.
pub fn root_cause(failure: &str) -> &str {
    let failure = &failure[..failure.floor_char_boundary(1 << 20)];
    let lines = failure.lines().take(MOST_LINES).filter(|line| !line.trim().is_empty());
    let mut cause = "";
    let mut is_next = true;
    for line in lines.take_while(|line| !line.starts_with("Driver stacktrace:")) {
        if let Some(deeper) = line.strip_prefix("Caused by: ") {
            cause = deeper;
        } else if is_next && (cause.is_empty() || !line.starts_with([' ', '\t'])) {
            cause = without_preamble(line);
        } else if !line.ends_with("(most recent call last):") {
            continue;
        }
        is_next = line.ends_with("(most recent call last):") || line.ends_with("message=");
    }
    cause.trim()
}

/// Drops `Job aborted due to stage failure: Task 0 in stage 1.0 failed 4 times, most recent failure: Lost
/// task 0.3 in stage 1.0 (TID 7) (host executor 1): `.
fn without_preamble(line: &str) -> &str {
    let after_task =
        line.split_once("most recent failure: Lost task").and_then(|(_, rest)| rest.split_once("): "));
    after_task.or_else(|| line.split_once("Most recent failure reason: ")).map_or(line, |(_, rest)| rest)
}

/// The root cause, with the whole text a click away.
pub fn root_notice(failure: &str) -> Markup {
    notice(
        Tone::Bad,
        html! {
            strong { (shorten(root_cause(failure), 600)) }
            details { summary { "The whole message" } (preformatted(failure, 30_000)) }
        },
    )
}

/// One line for a table's cell.
pub fn root_line(failure: &str) -> Markup {
    let cause = shorten(root_cause(failure), 200);
    html! { small.clip.toned.bad title=(cause) { (cause) } }
}

/// Two causes are alike if they differ only in words that hold a digit: ids, hosts, ports and sizes.
fn likeness(cause: &str) -> Vec<&str> {
    let words = cause.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.take(60).filter(|word| !word.contains(|letter: char| letter.is_numeric())).collect()
}

struct Group<'a> {
    example: &'a str,
    tasks: usize,
    stages: Vec<&'a Stage>,
    hosts: Vec<TextId>,
}

/// The errors of failed tasks, gathered by root cause.
pub struct Errors<'a> {
    app: &'a Application,
    groups: Vec<Group<'a>>,
    by_likeness: FxHashMap<Vec<&'a str>, usize>,
    by_text: FxHashMap<i64, usize>,
    /// Spark counts a task as failed when its output is lost, though its own row says that it succeeded.
    resubmitted: i64,
}

impl<'a> Errors<'a> {
    pub fn new(app: &'a Application) -> Self {
        Self {
            app,
            groups: Vec::new(),
            by_likeness: FxHashMap::default(),
            by_text: FxHashMap::default(),
            resubmitted: 0,
        }
    }

    pub fn add(&mut self, stage: &'a Stage, tasks: &Tasks) {
        let [errors, hosts] = [Column::Error, Column::Host].map(|column| tasks.column(column));
        let failed = tasks.with_status(|status| status == TaskStatus::Failed);
        self.resubmitted += (stage.work().counts.failed - failed.len() as i64).max(0);
        for at in failed {
            let Some(group) = self.group_of(errors[at]) else { continue };
            let group = &mut self.groups[group];
            group.tasks += 1;
            if group.stages.last().is_none_or(|last| last.key != stage.key) {
                group.stages.push(stage);
            }
            if group.hosts.last() != Some(&TextId(hosts[at] as u32)) {
                group.hosts.push(TextId(hosts[at] as u32));
            }
        }
    }

    fn group_of(&mut self, error: i64) -> Option<usize> {
        if self.by_text.len() < MOST_TEXTS && !self.by_text.contains_key(&error) {
            let example = self.app.text(TextId(error.try_into().ok()?));
            let group = *self.by_likeness.entry(likeness(root_cause(example))).or_insert_with(|| {
                self.groups.push(Group { example, tasks: 0, stages: Vec::new(), hosts: Vec::new() });
                self.groups.len() - 1
            });
            self.by_text.insert(error, group);
        }
        self.by_text.get(&error).copied()
    }

    /// `failed` counts all failed tasks, whether or not they were added.
    pub fn render(mut self, links: &Links, failed: i64) -> Markup {
        self.groups.sort_by_key(|group| Reverse(group.tasks));
        self.groups.truncate(MOST_GROUPS);
        for group in &mut self.groups {
            group.hosts.sort_unstable();
            group.hosts.dedup();
        }
        let others =
            failed - self.resubmitted - self.groups.iter().map(|group| group.tasks as i64).sum::<i64>();
        let stage = |stage: &&Stage| html! { a href={ (links.stage(stage.key)) "&status=failed#task" } { (stages::number(stage)) } };
        let groups = html! {
            @for group in &self.groups {
                div {
                    details {
                        summary { strong.toned.bad { (count(group.tasks)) " × " } code { (shorten(root_cause(group.example), 300)) } }
                        (preformatted(group.example, 10_000))
                    }
                    small {
                        "In stage " (some_of(group.stages.iter().map(stage), 6)) ", on "
                        (some_of(group.hosts.iter().map(|&host| shorten(self.app.text(host), 60)), 3))
                    }
                }
            }
            @if self.resubmitted > 0 {
                div {
                    strong.toned.bad { (count(self.resubmitted)) " × " }
                    "Resubmitted: the task had succeeded, and its output was lost with its executor."
                }
            }
            @if others > 0 { small { "And " (counted(others, "other failed task")) "." } }
        };
        html! { @if !groups.0.is_empty() { (panel("errors", "Task errors", groups)) } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ABORTED: &str = "Job aborted due to stage failure: Task 0 in stage 1.0 failed 4 times, most recent \
                           failure: Lost task 0.3 in stage 1.0 (TID 7) (host executor 1): ";

    #[test]
    fn the_root_is_the_deepest_cause_on_the_executor() {
        let cases = [
            (
                "a.Boom: f(x): bad\n\tat a.B.c(B.java:1)\n\nDriver stacktrace:\nCaused by: a.Other",
                "a.Boom: f(x): bad",
            ),
            (
                "a.Outer\n\tat x\nCaused by: a.Middle\n\tat y\nCaused by: a.Inner: disk\n\t... 9 more",
                "a.Inner: disk",
            ),
            (
                "a.PythonException: Traceback (most recent call last):\n  File \"w.py\", line 1\n    1 / 0\n\
                 ZeroDivisionError: division by zero\n\n\tat a.PythonRunner",
                "ZeroDivisionError: division by zero",
            ),
            (
                "a.PythonException: \n  From the worker.\nTraceback (most recent call last):\n  File\nKeyError: 'k'",
                "KeyError: 'k'",
            ),
            (
                "FetchFailed(null, shuffleId=0, message=\na.FetchFailedException: gone\n\tat x\n)",
                "a.FetchFailedException: gone",
            ),
        ];
        for (text, root) in cases {
            assert_eq!(root_cause(text), root);
            assert_eq!(root_cause(&format!("{ABORTED}{text}")), root);
        }
    }

    #[test]
    fn causes_that_differ_in_numbers_are_alike() {
        assert_eq!(
            likeness("executor 7 lost on ip-10-0-0-7:4040"),
            likeness("executor 12 lost on ip-10-0-3-9:7337")
        );
        assert_ne!(likeness("executor 7 lost"), likeness("executor 7 timed out"));
    }
}
