//! A comparison as rows of text: a short table for people, and CSV with every figure.

use std::io::{self, Write};

use model::Summary;
use model::format::count;

use crate::words::ranges;
use crate::{Compared, Count, Limit, Ui};

type CountOf = fn(&Compared) -> Count;

/// A header and its rows. A column that would say nothing is left out.
pub fn comparison_table(compared: &[Compared], is_sum: bool) -> (Vec<String>, Vec<Vec<String>>) {
    let mut columns: Vec<(String, Vec<String>)> = Vec::new();
    let mut add = |title: &str, cell: &dyn Fn(&Compared) -> Option<String>| {
        let cells: Vec<_> = compared.iter().map(cell).collect();
        if cells.iter().any(Option::is_some) {
            columns.push((title.to_owned(), cells.into_iter().map(Option::unwrap_or_default).collect()));
        }
    };
    add("Settings", &|row| row.label.clone());
    add("Spark", &|row| Some(row.spark.map_or_else(|| "each log's".into(), |version| version.to_string())));
    for limit in
        Limit::ALL.into_iter().filter(|limit| compared.iter().any(|row| row.settings.contains_key(limit)))
    {
        let unset = |row: &Compared| (row.ui == Ui::History).then(|| limit.default_value());
        add(limit.short_name(), &|row| {
            row.settings.get(&limit).copied().or(unset(row)).map(|value| value.to_string())
        });
    }
    let counts: [(_, CountOf); 5] = [
        ("DAGs", |row| row.totals.dags),
        ("Jobs", |row| row.totals.jobs),
        ("Stages", |row| row.totals.stages),
        ("Tasks", |row| row.totals.tasks),
        ("Queries", |row| row.totals.queries),
    ];
    for (name, of) in
        counts.into_iter().filter(|(_, of)| compared.iter().any(|row| of(row) != Count::default()))
    {
        add(name, &|row| Some(count(of(row).kept)));
        add("lost", &|row| Some(count(of(row).lost)));
    }
    add("Rows held", &|row| Some(count(row.totals.rows)));
    add("Apps that lose DAGs", &|row| is_sum.then(|| count(row.applications_with_loss)));
    add("Jobs that differ from the first row", &|row| {
        let changes = [("gains", &row.jobs_gained), ("loses", &row.jobs_lost)]
            .into_iter()
            .filter(|it| !it.1.is_empty());
        let changes: Vec<_> = changes.map(|(verb, jobs)| format!("{verb} {}", some_of(jobs))).collect();
        (!changes.is_empty()).then(|| changes.join("; "))
    });
    let rows =
        (0..compared.len()).map(|at| columns.iter().map(|column| column.1[at].clone()).collect()).collect();
    (columns.into_iter().map(|column| column.0).collect(), rows)
}

/// The ids if they are quickly said, and otherwise how many there are.
fn some_of(jobs: &[u32]) -> String {
    Some(ranges(jobs))
        .filter(|ids| ids.len() <= 28)
        .unwrap_or_else(|| format!("{}, from job {}", count(jobs.len()), jobs[0]))
}

/// One row for each application and scenario.
pub struct ComparisonCsv<W: Write>(csv::Writer<W>);

const COUNTS: [&str; 7] = ["dags", "stage_dags", "jobs", "stages", "tasks", "executors", "queries"];

impl<W: Write> ComparisonCsv<W> {
    pub fn new(out: W) -> io::Result<Self> {
        let mut header: Vec<String> =
            ["application", "attempt", "settings", "spark"].map(String::from).into();
        header.extend(Limit::ALL.map(|limit| limit.key().to_owned()));
        header.extend(COUNTS.iter().flat_map(|name| [format!("{name}_kept"), format!("{name}_lost")]));
        header.extend(["rows", "jobs_gaining_dag", "jobs_losing_dag"].map(String::from));
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(header)?;
        Ok(Self(writer))
    }

    pub fn add(&mut self, application: &Summary, compared: &[Compared]) -> io::Result<()> {
        for row in compared {
            let texts = [Some(&application.id), application.attempt.as_ref(), row.label.as_ref()];
            let mut record: Vec<String> =
                texts.map(|text| text.map_or_else(String::new, |text| inert(text))).into();
            record.push(row.spark.map(|version| version.to_string()).unwrap_or_default());
            record.extend(Limit::ALL.map(|limit| row.limits[limit].to_string()));
            record.extend(
                row.totals
                    .counts()
                    .iter()
                    .flat_map(|(.., count)| [count.kept, count.lost])
                    .map(|n| n.to_string()),
            );
            record.push(row.totals.rows.to_string());
            // Ids with spaces between: a spreadsheet would take `3-12` for a date.
            let ids = |jobs: &[u32]| jobs.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
            record.extend([ids(&row.jobs_gained), ids(&row.jobs_lost)]);
            self.0.write_record(record).map_err(into_io)?;
        }
        self.0.flush()
    }
}

/// Keeps the kind of an I/O error, so that a closed pipe is still known for one.
fn into_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// A spreadsheet runs a cell that starts like a formula, and CSV is often printed to a terminal.
fn inert(text: &str) -> String {
    let text = model::text::for_terminal(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into_owned() }
}
