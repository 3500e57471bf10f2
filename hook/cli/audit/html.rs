//! The report as one page. It has no script, and fetches nothing.

use super::ledger::{Ledger, timestamp};
use super::report::{ASSUMPTIONS, Report, short};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use modelgate_core::host::text::shown;
use std::collections::{BTreeMap, HashMap};

/// Okabe and Ito's palette, which survives colour blindness. Models past its end share the grey.
const COLOURS: [&str; 8] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999"];
const ROWS_PER_CODE: usize = 200;
/// Idle days are drawn too, unless the span is longer than this.
const MOST_DAYS: i32 = 1000;
const WIDTH: f64 = 900.0;
const HEIGHT: f64 = 260.0;
const MARGIN: f64 = 56.0;

/// Tokens by day, and then by the model's rank in the report.
type Days = BTreeMap<Date, BTreeMap<usize, u64>>;

pub fn page(report: &Report, ledger: &Ledger) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "modelgate audit" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "modelgate audit" }
                p.faint { (report.headline()) ". " (report.caveat().unwrap_or_default()) }
                h2 { "Tokens per day" }
                (chart(report, &days(report, ledger)))
                (models(report))
                h2 { "Findings" }
                (findings(report))
            }
        }
    };
    page.into_string()
}

fn colour(rank: usize) -> &'static str {
    COLOURS.get(rank).or(COLOURS.last()).copied().unwrap_or_default()
}

fn days(report: &Report, ledger: &Ledger) -> Days {
    let ranks: HashMap<_, _> =
        report.models.iter().enumerate().map(|(rank, used)| (&*used.model, rank)).collect();
    let (zone, mut days) = (TimeZone::system(), Days::new());
    for response in &ledger.responses {
        let rank = ledger.model(response.model).and_then(|model| ranks.get(model.as_str()));
        if let Some((time, rank)) = timestamp(response.time).zip(rank) {
            let tokens =
                days.entry(zone.to_datetime(time).date()).or_default().entry(*rank).or_default();
            *tokens += response.tokens.into_iter().map(u64::from).sum::<u64>();
        }
    }
    if let (Some(&first), Some(&last)) = (days.keys().next(), days.keys().next_back())
        && (last - first).get_days() <= MOST_DAYS
    {
        for day in std::iter::successors(Some(first), |day| day.tomorrow().ok())
            .take_while(|day| *day < last)
        {
            days.entry(day).or_default();
        }
    }
    days
}

fn chart(report: &Report, days: &Days) -> Markup {
    let tallest =
        days.values().map(|models| models.values().sum::<u64>()).max().unwrap_or(0).max(4);
    // Four grid steps, each a round number.
    let magnitude = 10u64.pow((tallest / 4).ilog10());
    let step = tallest.div_ceil(4 * magnitude) * magnitude;
    let y = |tokens: u64| HEIGHT - tokens as f64 / (4 * step) as f64 * (HEIGHT - 10.0);
    let slot = (WIDTH - 1.5 * MARGIN) / days.len().max(7) as f64;
    html! {
        svg viewBox=(format!("0 0 {WIDTH} {}", HEIGHT + 24.0)) role="img" aria-label="Tokens per day, stacked by model" {
            @for tokens in (0..=4).map(|line| line * step) {
                line x1=(MARGIN) x2=(WIDTH) y1=(y(tokens)) y2=(y(tokens)) {}
                text x=(MARGIN - 6.0) y=(y(tokens) + 4.0) text-anchor="end" { (short(tokens)) }
            }
            @for (index, (day, models)) in days.iter().enumerate() {
                @let x = MARGIN + index as f64 * slot;
                @for (rank, tokens) in models {
                    @let below: u64 = models.range(..rank).map(|(_, tokens)| tokens).sum();
                    rect x=(x + slot * 0.1) width=(slot * 0.8) y=(y(below + tokens)) height=(y(below) - y(below + tokens)) fill=(colour(*rank)) {
                        title { (day) ", " (report.models.get(*rank).map(|used| shown(&used.model)).unwrap_or_default()) ": " (short(*tokens)) }
                    }
                }
                @if index % days.len().div_ceil(8) == 0 {
                    text x=(x + slot / 2.0) y=(HEIGHT + 18.0) text-anchor="middle" { (day) }
                }
            }
        }
    }
}

fn models(report: &Report) -> Markup {
    html! {
        .wide { table {
            tr { th { "Model" } @for heading in ["Main thread responses", "Tokens", "Subagent responses", "Tokens"] { th.number { (heading) } } }
            @for (rank, used) in report.models.iter().enumerate() {
                tr {
                    td { span.swatch style={ "background:" (colour(rank)) } {} (shown(&used.model)) }
                    @for totals in [used.main_thread, used.subagents] {
                        td.number { (short(totals.responses)) }
                        td.number { (short(totals.tokens())) }
                    }
                }
            }
        } }
    }
}

fn findings(report: &Report) -> Markup {
    html! {
        @if report.findings.is_empty() { p { "None." } }
        @for (first, group) in report.groups() {
            h3 { code { (first.code) } " " small { (first.kind.title()) " (" (group.len()) ")" } }
            .wide { table {
                tr { th { "Time" } th { "Session" } th.number { "Tokens" } th {} }
                @for [time, session, tokens, summary] in group.iter().take(ROWS_PER_CODE).map(|finding| finding.cells()) {
                    tr { td.fixed { (time) } td.fixed { code { (session) } } td.fixed.number { (tokens) } td { (summary) } }
                }
            } }
            @if group.len() > ROWS_PER_CODE { p.faint { "And " (group.len() - ROWS_PER_CODE) " more; --json lists them all." } }
        }
        @if report.findings.iter().any(|finding| finding.replayed || finding.assumes_todays_files) { p.faint { (ASSUMPTIONS) } }
    }
}
