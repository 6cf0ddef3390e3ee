//! The Retention page's pictures: the strip of jobs, stages over time, and DAGs against the limit.

use std::fmt::Write;

use maud::{Markup, html};
use retention::{Charts, Limit, Report};

use crate::ui::format::{count, counted, duration};
use crate::ui::{Tone, swatch};

const HEIGHT: f64 = 130.0;
/// A line has at most this many points, and the evictions as many marks.
const COLUMNS: usize = 500;
const STRIP_WIDTH: usize = 60;
const STRIP_CELLS: usize = 15 * STRIP_WIDTH;

/// A cell for each job, or for each few where they are many. `why` gives a job's explanation.
pub fn strip(charts: &Charts, why: impl Fn(u32) -> String) -> Markup {
    let per_cell = charts.jobs_lost.len().div_ceil(STRIP_CELLS).max(1);
    let cells = charts.jobs_lost.chunks(per_cell);
    let rows = cells.len().div_ceil(STRIP_WIDTH);
    let cell = |at: usize, jobs: &[(u32, Option<bool>)]| {
        let lost = || jobs.iter().filter(|job| job.1 == Some(true));
        let (tone, fate) = match (lost().count(), jobs.iter().any(|job| job.1.is_some())) {
            (0, true) => (Tone::Good, "kept".to_owned()),
            (0, false) => (Tone::Idle, "no DAG to keep".to_owned()),
            (lost, _) if lost == jobs.len() => (Tone::Bad, "lost".to_owned()),
            (lost, _) => (Tone::Warn, format!("{lost} lost")),
        };
        let name = match jobs {
            [first, .., last] => format!("Jobs {}–{}", first.0, last.0),
            _ => format!("Job {}", jobs[0].0),
        };
        // Lost jobs are also rounder, for those who cannot tell the colours apart.
        let radius = if lost().next().is_some() { 4 } else { 1 };
        html! {
            a href=(why(lost().next().unwrap_or(&jobs[0]).0)) tabindex="-1" {
                rect class=(tone) x=(at % STRIP_WIDTH * 10) y=(at / STRIP_WIDTH * 10) width="8" height="8" rx=(radius) {
                    title { (name) ": " (fate) }
                }
            }
        }
    };
    html! {
        svg.strip viewBox={ "0 0 " (STRIP_WIDTH * 10 - 2) " " (rows * 10) } role="img" aria-label="Each job, kept or lost" {
            @for (at, jobs) in cells.enumerate() { (cell(at, jobs)) }
        }
        .legend {
            (swatch(Tone::Good, "DAG kept")) (swatch("bad round", "DAG lost"))
            @if charts.jobs_lost.iter().any(|job| job.1.is_none()) { (swatch(Tone::Idle, "None to keep")) }
            @if per_cell > 1 { (swatch("warn round", "Some lost")) span { "Each mark is " (count(per_cell)) " jobs." } }
        }
    }
}

/// `top` is the highest count on the page, so that two scenarios share a scale.
pub fn stages_over_time(report: &Report, charts: &Charts, top: u32) -> Markup {
    let (Some(&(start, _)), Some(&(end, _))) =
        (charts.retained_stages.first(), charts.retained_stages.last())
    else {
        return html! { p.quiet { "Spark holds no stage." } };
    };
    let span = end.saturating_sub(start).max(1);
    let plot = Plot { right: span as f64, top: f64::from(top.max(1)) };
    let x = |time: i64| time.saturating_sub(start) as f64;
    let column = |time: i64| (x(time) / plot.right * COLUMNS as f64) as usize;

    // Of the changes that fall in one column, the highest and the last show.
    let mut points = vec![(0.0, 0.0)];
    for changes in charts.retained_stages.chunk_by(|a, b| column(a.0) == column(b.0)) {
        let (time, last) = changes[changes.len() - 1];
        let before = points[points.len() - 1].1;
        let highest = changes.iter().map(|change| change.1).max().unwrap_or(last);
        points.extend([before, highest.into(), last.into()].map(|level| (x(time), level)));
    }
    points.dedup();
    let limit = report.settings[Limit::Stages];
    let marks = html! {
        @if limit <= top { line.limit x1="0" x2="100%" y1=(plot.y(limit.into())) y2=(plot.y(limit.into())) {} }
        @for evictions in charts.evictions.chunk_by(|a, b| column(a.time) == column(b.time)) {
            @let first = &evictions[0];
            @let removed: u64 = evictions.iter().map(|eviction| u64::from(eviction.removed)).sum();
            circle.fill.bad cx=(plot.x(x(first.time))) cy=(plot.y(first.count.into())) r="3" {
                title { "After " (duration(first.time.saturating_sub(start))) ": " (counted(removed, "stage")) " evicted" }
            }
        }
    };
    html! {
        (plot.draw("Stages held over time", &points, |x| duration(x as i64), marks))
        .legend {
            (swatch(Tone::Busy, "Stages held"))
            (swatch("bad round", &counted(charts.evictions.len(), "eviction")))
            @if limit <= top { span { "Dashes: the limit, " (count(limit)) } }
        }
    }
}

/// `with_limit` gives the address of this page with another value of the limit.
pub fn curve(report: &Report, charts: &Charts, with_limit: impl Fn(u32) -> String) -> Markup {
    let (safe, limit) = (report.safe[&Limit::Stages], report.settings[Limit::Stages]);
    let all = report.totals.dags.kept + report.totals.dags.lost;
    let plot = Plot { right: f64::from(safe.max(1)), top: all.max(1) as f64 };
    let points: Vec<_> = charts.curve.iter().map(|&(value, kept)| (value.into(), kept.into())).collect();
    let marks = html! {
        @for &(value, kept) in &charts.curve {
            a href=(with_limit(value)) tabindex="-1" {
                circle class=(if value == limit.min(safe) { "now" } else { "point" })
                    cx=(plot.x(value.into())) cy=(plot.y(kept.into())) r="4.5" {
                    title { (count(value)) " keeps " (counted(kept, "DAG")) }
                }
            }
        }
    };
    html! {
        (plot.draw("DAGs kept against retainedStages", &points, |x| count(x.round()), marks))
        .legend { span { "The ring is this scenario. From " (count(safe)) " up the limit loses nothing. Click the line to try a value." } }
    }
}

/// Both axes start at 0. The width is the page's, so places across are percentages.
struct Plot {
    right: f64,
    top: f64,
}

impl Plot {
    fn x(&self, x: f64) -> String {
        format!("{:.2}%", 100.0 * x / self.right)
    }

    fn y(&self, y: f64) -> String {
        format!("{:.1}", HEIGHT * (1.0 - y / self.top))
    }

    fn draw(
        &self,
        name: &str,
        points: &[(f64, f64)],
        x_label: impl Fn(f64) -> String,
        marks: Markup,
    ) -> Markup {
        let mut line = String::new();
        for &(x, y) in points {
            let _ = write!(line, "{:.1},{} ", 1000.0 * x / self.right, self.y(y));
        }
        html! {
            .plot { svg.chart.busy height=(HEIGHT + 18.0) role="img" aria-label=(name) {
                @for y in [0.0, (self.top / 2.0).floor(), self.top] {
                    line.grid x1="0" x2="100%" y1=(self.y(y)) y2=(self.y(y)) {}
                    text x="-7" y=(self.y(y)) dy="4" text-anchor="end" { (count(y)) }
                }
                @for (x, anchor) in [(0.0, "start"), (self.right / 2.0, "middle"), (self.right, "end")] {
                    text x=(self.x(x)) y=(HEIGHT + 16.0) text-anchor=(anchor) { (x_label(x)) }
                }
                svg viewBox={ "0 0 1000 " (HEIGHT) } preserveAspectRatio="none" height=(HEIGHT) overflow="visible" {
                    polygon.under points={ "0," (HEIGHT) " " (line) "1000," (HEIGHT) } {}
                    polyline.stroke points=(line) {}
                }
                (marks)
            } }
        }
    }
}
