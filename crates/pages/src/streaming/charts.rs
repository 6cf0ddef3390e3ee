//! A run's figures, batch by batch. A long run is drawn in groups of batches, each as its highest.

use std::collections::BTreeMap;

use maud::{Markup, html};
use model::Batch;

use super::{rate, watermark_gap};
use crate::ui::format::{bytes, count, duration, shorten, time};
use crate::ui::{panel_with, swatch};

const MOST_BARS: usize = 150;
/// There are seven colours.
const MOST_STEPS: usize = 7;
/// The sum of the other steps.
const WHOLE_BATCH: &str = "triggerExecution";

/// A title, the figure of a batch, and its wording.
type Measure = (&'static str, fn(&Batch) -> f64, fn(f64) -> String);

const MEASURES: [Measure; 9] = [
    ("Input rate", |batch| batch.input_rate, rate),
    ("Process rate", |batch| batch.process_rate, rate),
    ("Input rows", |batch| batch.input_rows as f64, |rows| count(rows as i64)),
    ("Batch duration", |batch| batch.duration as f64, |time| duration(time as i64)),
    ("State rows", |batch| batch.state_rows as f64, |rows| count(rows as i64)),
    ("State rows updated", |batch| batch.state_rows_updated as f64, |rows| count(rows as i64)),
    ("State size", |batch| batch.state_bytes as f64, |size| bytes(size as i64)),
    ("Watermark gap", |batch| watermark_gap(batch).unwrap_or(0) as f64, |time| duration(time as i64)),
    ("Late rows dropped", |batch| batch.rows_dropped_by_watermark as f64, |rows| count(rows as i64)),
];

/// One batch as drawn: its parts from the bottom up, each with the N of its colour `series-N`.
struct Bar<'a> {
    batch: &'a Batch,
    parts: Vec<(usize, f64)>,
}

pub fn all(batches: &[Batch]) -> Markup {
    html! {
        (steps(batches))
        .columns { @for (index, measure) in MEASURES.into_iter().enumerate() { (one(index, measure, batches)) } }
    }
}

fn one(index: usize, (title, read, show): Measure, batches: &[Batch]) -> Markup {
    let mut values: Vec<_> = batches.iter().map(read).collect();
    values.sort_unstable_by(f64::total_cmp);
    let at = |share: f64| values[((values.len() - 1) as f64 * share).round() as usize];
    if at(1.0) <= 0.0 {
        return html! {};
    }
    let spread = html! { small { "Median " (show(at(0.5))) " · 95th percentile " (show(at(0.95))) } };
    let bars = highest(batches, read).map(|batch| Bar { batch, parts: vec![(1, read(batch))] });
    panel_with(&format!("chart-{index}"), title, spread, chart(title, batches, bars.collect(), show))
}

fn steps(batches: &[Batch]) -> Markup {
    let shown: Vec<_> = highest(batches, |batch| batch.duration as f64).collect();
    let mut totals = BTreeMap::<&str, f64>::new();
    for (name, time) in shown.iter().flat_map(|batch| &batch.steps).filter(|(name, _)| name != WHOLE_BATCH) {
        *totals.entry(name).or_default() += *time as f64;
    }
    let mut names: Vec<_> = totals.keys().copied().collect();
    names.sort_by(|a, b| totals[b].total_cmp(&totals[a]));
    names.truncate(MOST_STEPS);
    let parts = |batch: &Batch| {
        let time =
            |name| batch.steps.iter().find(|(step, _)| step == name).map_or(0.0, |&(_, time)| time as f64);
        names.iter().copied().map(time).enumerate().collect()
    };
    let bars = shown.into_iter().map(|batch| Bar { batch, parts: parts(batch) }).collect();
    let key = html! {
        .legend { @for (series, name) in names.iter().enumerate() { (swatch(format!("series-{series}"), &shorten(name, 30))) } }
    };
    let title = "Where each batch's time went";
    panel_with("steps", title, key, chart(title, batches, bars, |time| duration(time as i64)))
}

fn highest(batches: &[Batch], read: fn(&Batch) -> f64) -> impl Iterator<Item = &Batch> {
    let groups = batches.chunks(batches.len().div_ceil(MOST_BARS));
    groups.filter_map(move |group| group.iter().max_by(|a, b| read(a).total_cmp(&read(b))))
}

fn chart(title: &str, batches: &[Batch], bars: Vec<Bar>, show: fn(f64) -> String) -> Markup {
    let total = |bar: &Bar| bar.parts.iter().map(|&(_, value)| value.max(0.0)).sum::<f64>();
    let top = bars.iter().map(total).fold(f64::MIN_POSITIVE, f64::max);
    let mark = |batch: &Batch| format!("Batch {}, {}", batch.id, time(batch.time));
    let draw = |place: usize, bar: &Bar| {
        let mut y = 100.0;
        html! {
            g {
                title { (mark(bar.batch)) ": " (show(total(bar))) }
                @for &(series, value) in bar.parts.iter().filter(|&&(_, value)| value > 0.0) {
                    @let height = 100.0 * value / top;
                    @let top = { y -= height; y };
                    rect class={ "area series-" (series) } x=(place * 10 + 1) y=(format!("{top:.1}")) width="8" height=(format!("{height:.1}")) {}
                }
            }
        }
    };
    html! {
        svg.chart height="140" role="img" aria-label=(title) {
            text y="10" { (show(top)) }
            @for y in [16, 68, 120] { line.grid x2="100%" y1=(y) y2=(y) {} }
            svg y="16" height="104" viewBox={ "0 0 " (bars.len() * 10) " 100" } preserveAspectRatio="none" {
                @for (place, bar) in bars.iter().enumerate() { (draw(place, bar)) }
            }
            text y="136" { (mark(&batches[0])) }
            text x="100%" y="136" text-anchor="end" { (mark(&batches[batches.len() - 1])) }
        }
    }
}
