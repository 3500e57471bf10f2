//! Cost over time, as bars stacked by model. Sizes are percentages, so text stays legible on a phone.

use super::Report;
use crate::audit::ledger::timestamp;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use maud::{Markup, html};
use modelgate_core::host::text::shown;
use modelgate_core::model::price::Cost;
use std::collections::{BTreeMap, HashMap};

/// Okabe and Ito's palette, which survives colour blindness. Models past its end share the grey.
const COLOURS: [&str; 8] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999"];
const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
/// What one bar can stand for, in seconds. The last fits any span into few enough bars.
const UNITS: [(i64, &str); 10] = [
    (MINUTE, "minute"),
    (5 * MINUTE, "5 minutes"),
    (15 * MINUTE, "15 minutes"),
    (HOUR, "hour"),
    (6 * HOUR, "6 hours"),
    (DAY, "day"),
    (7 * DAY, "week"),
    (28 * DAY, "4 weeks"),
    (364 * DAY, "52 weeks"),
    (364_000 * DAY, "52,000 weeks"),
];
/// 5 January 1970 was a Monday, where weeks begin.
const MONDAY: i64 = 4 * DAY;
const MOST_BARS: i64 = 45;
const MOST_LABELS: i64 = 4;

pub struct Chart {
    unit: (i64, &'static str),
    first: i64,
    bars: i64,
    /// By the bar's number, and then by the model's rank in the report.
    costs: BTreeMap<i64, BTreeMap<usize, Cost>>,
}

pub fn colour(rank: usize) -> &'static str {
    COLOURS.get(rank).or(COLOURS.last()).copied().unwrap_or_default()
}

impl Chart {
    /// Absent if nothing has both a time and a price.
    pub fn of(report: &Report) -> Option<Self> {
        let zone = TimeZone::system();
        let points = || {
            report.ledger.responses.iter().filter(|it| it.cost().usd() > 0.0).filter_map(
                |response| {
                    let time = timestamp(response.time)?;
                    Some((
                        time.as_second() + i64::from(zone.to_offset(time).seconds()) - MONDAY,
                        response,
                    ))
                },
            )
        };
        let (start, end) = (points().map(|it| it.0).min()?, points().map(|it| it.0).max()?);
        let count = |width: i64| end.div_euclid(width) - start.div_euclid(width) + 1;
        let unit @ (width, _) = UNITS.into_iter().find(|(width, _)| count(*width) <= MOST_BARS)?;
        let ranks: HashMap<_, _> = report.models.iter().map(|it| it.model).zip(0..).collect();
        let mut chart = Self {
            unit,
            first: start.div_euclid(width),
            bars: count(width),
            costs: BTreeMap::new(),
        };
        for (second, response) in points() {
            let bar = chart.costs.entry(second.div_euclid(width) - chart.first).or_default();
            *bar.entry(*ranks.get(response.served.model.as_str())?).or_default() += response.cost();
        }
        Some(chart)
    }

    pub fn draw(&self, report: &Report) -> Markup {
        let usd = |costs: &mut dyn Iterator<Item = &Cost>| costs.copied().sum::<Cost>().usd();
        let tallest = self.costs.values().map(|bar| usd(&mut bar.values())).fold(0.0, f64::max);
        let step = round_step(tallest);
        let (lines, decimals) = ((tallest / step).ceil(), (-step.log10()).ceil().max(0.0) as usize);
        let decimals = if decimals == 1 { 2 } else { decimals };
        let height = |usd: f64| usd / (lines * step) * 100.0;
        let slot = 100.0 / self.bars as f64;
        let percent = |value: f64| format!("{value:.2}%");
        let title = format!("Cost per {}", self.unit.1);
        html! {
            h2 { (title) }
            .chart { svg role="img" aria-label={ (title) ", stacked by model" } {
                @for level in (0..=lines as u32).map(|line| f64::from(line) * step) {
                    @let y = percent(100.0 - height(level));
                    line x1="0" x2="100%" y1=(y) y2=(y) {}
                    text x="-6" y=(y) dy="4" text-anchor="end" { (format!("${level:.decimals$}")) }
                }
                @for (bar, costs) in &self.costs {
                    @for (rank, cost) in costs {
                        @let top = usd(&mut costs.range(..=rank).map(|(_, cost)| cost));
                        @let model = report.models.get(*rank).map(|it| shown(it.model)).unwrap_or_default();
                        rect x=(percent((*bar as f64 + 0.1) * slot)) width=(percent(slot * 0.8))
                            y=(percent(100.0 - height(top))) height=(percent(height(cost.usd()))) fill=(colour(*rank)) {
                            title { (self.label(*bar, "%Y-%m-%d %H:%M")) ", " (model) ": " (cost) }
                        }
                    }
                }
                @for bar in (0..self.bars).step_by(((self.bars + MOST_LABELS - 1) / MOST_LABELS) as usize) {
                    @let x = percent((bar as f64 + 0.5) * slot);
                    @for (line, format) in self.label_formats().iter().enumerate() {
                        text x=(x) y="100%" dy=(18 + 14 * line) text-anchor="middle" { (self.label(bar, format)) }
                    }
                }
            } }
        }
    }

    fn label_formats(&self) -> &'static [&'static str] {
        match self.unit.0 {
            ..DAY => &["%H:%M", "%-d %b"],
            DAY => &["%-d %b", "%a"],
            _ => &["%-d %b", "%Y"],
        }
    }

    /// When a bar begins, in local time.
    fn label(&self, bar: i64, format: &str) -> String {
        let start = Timestamp::from_second((self.first + bar) * self.unit.0 + MONDAY);
        start
            .map(|it| TimeZone::UTC.to_datetime(it).strftime(format).to_string())
            .unwrap_or_default()
    }
}

/// 1, 2 or 5 times a power of ten, of which at most five reach `tallest`.
fn round_step(tallest: f64) -> f64 {
    let power = 10f64.powf((tallest / 5.0).log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|it| it * power * 5.0 >= tallest).unwrap_or(10.0) * power
}
