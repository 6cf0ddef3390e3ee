//! Things that ran over time: as bars where they are few, and as a count where they are many.
//!
//! The window is in the address, as `from` and `to` in milliseconds. A click on the axis narrows it.

use std::cmp::Reverse;
use std::fmt::Write;

use maud::{Markup, html};
use web::{Request, Result};

use super::{Tone, format, panel_with};

/// More bars than this cannot be told apart.
const MOST_BARS: usize = 600;
/// Of more, this many of the longest are drawn above the count.
const LONGEST: usize = 60;
const MOST_LANES: usize = 64;
const BUCKETS: usize = 400;
const COUNT_HEIGHT: usize = 44;

/// When something ran, in milliseconds since 1970.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: i64,
    pub end: i64,
}

impl Span {
    fn length(self) -> i64 {
        self.end.saturating_sub(self.start)
    }
}

/// Keeps the longest few, and gives the length of the shortest of them.
fn keep_longest<T>(items: &mut Vec<(Span, T)>) -> i64 {
    items.sort_by_key(|(span, _)| Reverse(span.length()));
    items.truncate(LONGEST);
    items.last().map_or(i64::MIN, |(span, _)| span.length())
}

/// By how much the mean number of running things changes from each stretch of a window to the next.
struct Count {
    window: Span,
    buckets_per_millisecond: f64,
    changes: [f64; BUCKETS + 2],
}

impl Count {
    fn new(window: Span) -> Self {
        Self {
            window,
            buckets_per_millisecond: BUCKETS as f64 / window.length() as f64,
            changes: [0.0; BUCKETS + 2],
        }
    }

    fn add(&mut self, span: Span) {
        let Span { start, end } = self.window;
        for (time, sign) in [(span.start, 1.0), (span.end.max(span.start), -1.0)] {
            let at = (time.clamp(start, end) - start) as f64 * self.buckets_per_millisecond;
            let bucket = at as u16;
            let past = at - f64::from(bucket);
            self.changes[usize::from(bucket)] += sign * (1.0 - past);
            self.changes[usize::from(bucket) + 1] += sign * past;
        }
    }
}

pub struct Bar {
    pub tone: Tone,
    pub label: String,
    pub tooltip: String,
    pub link: Option<String>,
    /// What divides the bar from left to right: the N of a colour `series-N`, and a length.
    pub phases: Vec<(usize, i64)>,
}

pub struct Timeline<'a> {
    request: &'a Request,
    window: Span,
    is_zoomed: bool,
    has_counts: bool,
    rows: Vec<Markup>,
}

impl<'a> Timeline<'a> {
    pub fn new(request: &'a Request, whole: Span) -> Result<Self> {
        let (from, to) = (request.query.number::<i64>("from")?, request.query.number::<i64>("to")?);
        // Far beyond any real date, and far from overflow.
        let [start, end] =
            [from.unwrap_or(whole.start), to.unwrap_or(whole.end)].map(|time| time.clamp(0, 1 << 50));
        let window = Span { start, end: end.max(start + 1) };
        Ok(Self { request, window, is_zoomed: from.or(to).is_some(), has_counts: false, rows: Vec::new() })
    }

    pub fn shows(&self, span: Span) -> bool {
        span.start <= self.window.end && span.end >= self.window.start
    }

    /// Whether so many bars can be drawn.
    pub fn has_room_for(bars: usize) -> bool {
        bars <= MOST_BARS
    }

    fn percent(&self, time: i64) -> f64 {
        let Span { start, end } = self.window;
        100.0 * (time.clamp(start, end) - start) as f64 / (end - start) as f64
    }

    /// Adds a row with a bar for each item in the window. Of too many, the longest and a count.
    pub fn add<T>(
        &mut self,
        label: &str,
        items: impl IntoIterator<Item = (Span, T)>,
        describe: impl Fn(T) -> Bar,
    ) {
        let mut count = Count::new(self.window);
        let (mut kept, mut seen, mut too_short) = (Vec::new(), 0, i64::MIN);
        for (span, item) in items.into_iter().filter(|(span, _)| self.shows(*span)) {
            count.add(span);
            seen += 1;
            if span.length() > too_short {
                kept.push((span, item));
            }
            if !Self::has_room_for(kept.len()) {
                too_short = keep_longest(&mut kept);
            }
        }
        let (mut items, mut label) = (kept, label);
        if !Self::has_room_for(seen) {
            self.has_counts = true;
            self.draw_count(label, Tone::Busy, &count);
            keep_longest(&mut items);
            label = "The longest";
        }
        items.sort_by_key(|(span, _)| span.start);
        let mut lane_ends: Vec<i64> = Vec::new();
        let mut place = |span: Span| {
            let free = lane_ends.iter().position(|&end| end <= span.start);
            let lane = free.unwrap_or(lane_ends.len().min(MOST_LANES - 1));
            lane_ends.resize(lane_ends.len().max(lane + 1), 0);
            lane_ends[lane] = span.end;
            lane
        };
        let placed: Vec<_> =
            items.into_iter().map(|(span, item)| (place(span), span, describe(item))).collect();
        let has_labels = placed.iter().any(|(.., bar)| !bar.label.is_empty());
        let pitch = if has_labels && lane_ends.len() <= 12 {
            20
        } else {
            (120 / lane_ends.len().max(1)).clamp(5, 12)
        };
        let bars = html! { @for (lane, span, bar) in &placed { (self.bar(*span, bar, 3 + lane * pitch, pitch - 2)) } };
        self.add_row(label, (lane_ends.len() * pitch + 5).max(20), bars);
    }

    fn bar(&self, span: Span, bar: &Bar, y: usize, height: usize) -> Markup {
        let left = self.percent(span.start).min(99.9);
        let width = (self.percent(span.end) - left).max(0.1);
        let whole = bar.phases.iter().map(|&(_, length)| length.max(0) as f64).sum::<f64>().max(1.0);
        let mut passed = 0.0;
        let mut next_phase = |length: i64| {
            let time = |part: f64| {
                span.start.saturating_add((part / whole * span.end.saturating_sub(span.start) as f64) as i64)
            };
            let from = self.percent(time(passed));
            passed += length.max(0) as f64;
            (from, self.percent(time(passed)) - from)
        };
        // At about 150 letters across the narrowest window that is in common use.
        let letters = (width * 1.5) as usize;
        let shapes = html! {
            title { (bar.tooltip) }
            rect class={ "span " (bar.tone) } x=(percent(left)) y=(y) width=(percent(width)) height=(height) rx="2" {}
            @for &(series, length) in &bar.phases {
                @let (left, width) = next_phase(length);
                @if width >= 0.05 {
                    rect class={ "fill series-" (series) } x=(percent(left)) y=(y) width=(percent(width)) height=(height) {}
                }
            }
            @if height >= 16 && letters >= 5 && !bar.label.is_empty() {
                text.on-span x=(percent(left)) dx="4" y=(y + 13) { (format::shorten(&bar.label, letters - 2)) }
            }
        };
        // The table beside a timeline has the same links, so the keyboard passes over these.
        html! { @if let Some(link) = &bar.link { a href=(link) tabindex="-1" { (shapes) } } @else { g { (shapes) } } }
    }

    /// Adds a row that shows how many ran at once, on average over each short stretch of time.
    pub fn add_count(&mut self, label: &str, tone: Tone, spans: impl IntoIterator<Item = Span>) {
        let mut count = Count::new(self.window);
        spans.into_iter().filter(|&span| self.shows(span)).for_each(|span| count.add(span));
        self.draw_count(label, tone, &count);
    }

    fn draw_count(&mut self, label: &str, tone: Tone, count: &Count) {
        let running = count.changes[..BUCKETS].iter().scan(0.0, |sum, change| {
            *sum += change;
            Some(*sum)
        });
        let peak = running.clone().fold(0.0, f64::max);
        if peak < 1e-9 {
            return;
        }
        let mut path = "M0 100".to_owned();
        let mut level = 100;
        for (bucket, count) in running.enumerate() {
            let next = 100 - (100.0 * count / peak - 0.001).ceil() as i32;
            if next != level {
                level = next;
                let _ = write!(path, "H{bucket}V{level}");
            }
        }
        let area = html! {
            svg y="4" height=(COUNT_HEIGHT - 8) viewBox={ "0 0 " (BUCKETS) " 100" } preserveAspectRatio="none" {
                path class={ "area " (tone) } d={ (path) "H" (BUCKETS) "V100z" } {}
            }
        };
        let label = html! { (label) br; "up to " (format::count((peak - 0.001).ceil() as i64)) " at once"  };
        self.add_row(label, COUNT_HEIGHT, area);
    }

    fn add_row(&mut self, label: impl maud::Render, height: usize, shapes: Markup) {
        self.rows.push(html! {
            div { (label) }
            svg.chart height=(height) {
                @for tick in self.ticks() {
                    @let x = percent(self.percent(tick));
                    line.grid x1=(x) x2=(x) y2="100%" {}
                }
                (shapes)
            }
        });
    }

    /// A round length of time that goes into the window about eight times.
    fn step(&self) -> i64 {
        const MINUTE: i64 = 60_000;
        let least = (self.window.end - self.window.start) / 9 + 1;
        let short = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 15_000, 30_000];
        let long = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map(|minutes| minutes * MINUTE);
        let day = 24 * 60 * MINUTE;
        short.into_iter().chain(long).find(|&step| step >= least).unwrap_or((least / day + 1) * day)
    }

    fn ticks(&self) -> impl Iterator<Item = i64> + use<> {
        let step = self.step();
        ((self.window.start + step - 1) / step..=self.window.end / step).map(move |index| index * step)
    }

    fn link(&self, from: &str, to: &str) -> String {
        format!("{}#timeline", self.request.link_with(&[("from", from), ("to", to)]))
    }

    pub fn render(self, legend: Markup) -> Markup {
        let step = self.step();
        let edges: Vec<_> =
            [self.window.start].into_iter().chain(self.ticks()).chain([self.window.end]).collect();
        let tools = html! {
            .legend { (legend) }
            @if self.is_zoomed { a.button href=(self.link("", "")) { "Zoom out" } }
        };
        let body = html! {
            .timeline {
                div { (format::date(self.window.start)) }
                svg.chart height="20" {
                    @for tick in self.ticks() {
                        @let x = percent(self.percent(tick));
                        line.grid x1=(x) x2=(x) y2="100%" {}
                        @if self.percent(tick) < 93.0 { text x=(x) dx="4" y="13" { (format::tick(tick, step)) } }
                    }
                    @for pair in edges.windows(2).filter(|pair| step > 1 && pair[0] < pair[1]) {
                        @let left = self.percent(pair[0]);
                        a href=(self.link(&pair[0].to_string(), &pair[1].to_string())) {
                            title { "Zoom in from " (format::tick(pair[0], step)) }
                            rect.zoom x=(percent(left)) width=(percent(self.percent(pair[1]) - left)) height="20" {}
                        }
                    }
                }
                @for row in &self.rows { (row) }
            }
            @if self.has_counts { small { "Too many to draw one by one. Click a stretch of the time axis to zoom in." } }
        };
        panel_with("timeline", "Timeline", tools, body)
    }
}

fn percent(value: f64) -> String {
    let hundredths = (value * 100.0).round() as i64;
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowd_is_counted_and_its_stragglers_are_drawn() {
        let request = Request::default();
        let mut timeline = Timeline::new(&request, Span { start: 0, end: 10_000 }).unwrap();
        let pairs = (0..20_000).map(|task| (Span { start: task / 2, end: task / 2 + 1 }, "short"));
        let tasks = pairs.chain([(Span { start: 2000, end: 9000 }, "straggler")]);
        let bar = |name: &str| Bar {
            tone: Tone::Good,
            label: String::new(),
            tooltip: name.to_owned(),
            link: None,
            phases: Vec::new(),
        };
        timeline.add("Tasks", tasks, bar);
        let page = timeline.render(html! {}).0;
        assert!(page.contains("up to 3 at once") && page.contains("straggler"), "{page}");
        assert_eq!(page.matches("<title>short").count(), LONGEST - 1);
    }
}
