//! A DAG as a tree for a terminal: its stages, and in each its RDDs under their operations.

use std::fmt::Write;

use model::format::{counted, id_ranges};
use model::text::for_terminal;

use crate::picture::{Inside, Picture};
use crate::stages::Dag;
use crate::view::View;
use crate::words::{self, brief};

impl Dag<'_> {
    pub fn text(&self, view: &View) -> String {
        let picture = Picture::new(self, view);
        let endings = self.endings();
        let mut branches = Vec::new();
        for members in picture.stages.boxes.iter().filter(|members| self.covers(members[0])) {
            let &[at] = &members[..] else {
                let (title, ids) = words::stage_group(self, members);
                branches.push((format!("{title}: {ids} (--unfold lists them)"), Vec::new()));
                continue;
            };
            let vertex = &self.stages[at];
            let mut heading = vec![words::outcome(vertex)];
            heading.extend(words::shuffle_sizes(vertex));
            heading.extend(vertex.critical.then(|| "critical path".to_owned()));
            let mut leaves = match &picture.insides[at] {
                Some(inside) => self.rdd_lines(at, inside),
                None => vec![format!("{} (--unfold lists them)", counted(vertex.stage.rdds.len(), "RDD"))],
            };
            leaves.push(endings[at].to_string());
            branches.push((format!("{}: {}", words::stage_name(vertex.stage), heading.join(" · ")), leaves));
        }
        if branches.is_empty() {
            branches.push(("No stages: there was nothing to compute.".to_owned(), Vec::new()));
        }

        let mut text = format!("{}\n", for_terminal(&brief(&self.title)));
        let fork = |index: usize, count: usize| {
            if index + 1 < count { ("├─", "│ ") } else { ("└─", "  ") }
        };
        for (index, (heading, leaves)) in branches.iter().enumerate() {
            let (branch, trunk) = fork(index, branches.len());
            let _ = writeln!(text, "{branch} {}", for_terminal(heading));
            for (index, leaf) in leaves.iter().enumerate() {
                let _ = writeln!(text, "{trunk} {} {}", fork(index, leaves.len()).0, for_terminal(leaf));
            }
        }
        text
    }

    fn rdd_lines(&self, at: usize, Inside { lineage, rdds }: &Inside) -> Vec<String> {
        let app = self.app;
        let mut shuffled_from = vec![Vec::new(); lineage.rdds.len()];
        for (&parent, readers) in self.stages[at].parents.iter().zip(&lineage.readers) {
            readers
                .iter()
                .for_each(|&rdd| shuffled_from[rdd].push(i64::from(self.stages[parent].stage.key.id)));
        }
        let line = |members: &Vec<usize>| {
            let &[alone] = &members[..] else {
                let operations = words::operations(app, members.iter().map(|&rdd| lineage.rdds[rdd]));
                let operations: Vec<_> = operations.iter().map(words::times).collect();
                return format!(
                    "{}: {} (--unfold lists them)",
                    counted(members.len(), "more RDD"),
                    operations.join(", ")
                );
            };
            let rdd = lineage.rdds[alone];
            let mut path: Vec<_> =
                words::scopes(app, rdd).into_iter().map(|scope| words::scope_name(app, scope)).collect();
            path.push(words::rdd_name(app, rdd));
            let mut narrow: Vec<_> =
                lineage.narrow[alone].iter().map(|&parent| i64::from(lineage.rdds[parent].id)).collect();
            narrow.sort_unstable();
            let mut parts = vec![path.join(" › ")];
            if !narrow.is_empty() {
                parts.push(format!("← [{}]", id_ranges(narrow)));
            }
            if !shuffled_from[alone].is_empty() {
                parts.push(format!(
                    "⇐ shuffle from stage {}",
                    id_ranges(shuffled_from[alone].iter().copied())
                ));
            }
            let mut notes: Vec<_> = words::rdd_marks(rdd).into_iter().map(str::to_owned).collect();
            notes.extend(Some(brief(app.text(rdd.call_site))).filter(|site| !site.is_empty()));
            if !notes.is_empty() {
                parts.push(format!("({})", notes.join(", ")));
            }
            parts.join(" ")
        };
        rdds.boxes.iter().map(line).collect()
    }
}
