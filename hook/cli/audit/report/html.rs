//! The report as one page. It has no script, and fetches nothing.

use super::chart::{Chart, colour};
use super::groups::{Group, InProject};
use super::sentences::more;
use super::spending::ModelUse;
use super::timeline::{self, Node, Row};
use super::{FIRST_FEW, Report, minute, short};
use crate::audit::findings::Finding;
use crate::screen::count;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use modelgate_core::host::text::shown;
use modelgate_core::model::price::Cost;

/// Keeps the page of a long history small enough to open.
const MOST_FOLDED: usize = 50;

pub fn page(report: &Report) -> String {
    let (groups, skipped) = (report.groups(), report.skipped());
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
                (answer(report))
                @if !report.costliest.is_empty() {
                    (sessions(report))
                    @if let Some(roots) = &report.timeline { (tree(roots)) }
                    @if let Some(chart) = Chart::of(report) { (chart.draw(report)) }
                    (models(&report.models))
                }
                @for groups in groups.chunk_by(|a, b| a.outcome == b.outcome) {
                    @if let Some(first) = groups.first() { h2 { (first.outcome.title()) } }
                    @for it in groups { (group(report, it)) }
                }
                @if let Some(assumptions) = report.assumptions() { p.faint { (assumptions) } }
                @if !skipped.is_empty() {
                    h2 { "Skipped" }
                    ul { @for file in &skipped { li { (file) } } }
                }
                @if report.sessions > 0 { (what_to_do(report)) }
            }
        }
    };
    page.into_string()
}

fn answer(report: &Report) -> Markup {
    html! {
        .cards {
            @for figure in report.figures() {
                .card { (figure.label) strong.alarming[figure.is_alarming] { (figure.value) } small { (figure.detail) } }
            }
        }
        p.faint { (report.about_prices().join(" ")) }
    }
}

/// A bar for the main thread's part of `cost`, and a paler one for the subagents'.
fn bar(cost: Cost, subagents: Cost, most: Cost, colour: &str) -> Markup {
    let (whole, pale) = (cost.share_of(most) * 100.0, subagents.share_of(most) * 100.0);
    html! {
        .bar style={ "color:" (colour) } {
            span style=(format!("width:{:.1}%", whole - pale)) {}
            span.pale style=(format!("width:{pale:.1}%")) {}
        }
    }
}

fn sessions(report: &Report) -> Markup {
    let most = report.costliest.first().map(|it| it.cost).unwrap_or_default();
    html! {
        h2 {
            @if report.timeline.is_some() { "Session" } @else { "Costliest sessions" }
            " " small { "The faint part of a bar went to subagents." }
        }
        @for it in &report.costliest {
            .row {
                b.cost { (it.cost) }
                div { (it.project) " " small { (it.date()) " " code { (it.id()) } } }
                (bar(it.cost, it.subagents, most, "var(--faint)"))
                small { @if let Some(fan_out) = it.fan_out() { "Largest fan-out: " (fan_out) } }
            }
        }
        @if let Some(more) = more(report.sessions - report.costliest.len(), "session") { p.faint { (more) } }
    }
}

fn models(models: &[ModelUse]) -> Markup {
    let most = models.first().map(|it| it.used.all.cost).unwrap_or_default();
    html! {
        h2 { "Models" }
        @for (rank, ModelUse { model, used }) in models.iter().enumerate() {
            .row {
                b.cost { (used.all.cost) }
                div { span.swatch style={ "background:" (colour(rank)) } {} (shown(model)) }
                (bar(used.all.cost, used.subagents.cost, most, colour(rank)))
                small {
                    (short(used.all.responses)) " responses, " (short(used.all.tokens())) " tokens"
                    @if used.subagents.responses > 0 { "; subagents " (used.subagents.cost) }
                }
            }
        }
    }
}

fn tree(roots: &[Node]) -> Markup {
    html! {
        h2 { "Timeline" }
        @for Row { name, stretch } in timeline::rows(roots) {
            .row.plain {
                b.cost { (stretch.cost) }
                code.tree { (name) }
                small {
                    (stretch.label()) " " (stretch.time.map(minute).unwrap_or_default()) ", "
                    (short(stretch.responses)) " responses, " (short(stretch.tokens)) " tokens"
                }
            }
        }
    }
}

fn group(report: &Report, group: &Group) -> Markup {
    let in_project = |it: &InProject| {
        html! {
            h4 { (it.project) " " small { (it.sum) } }
            (folded(report, &it.findings, "finding", |it| finding(it)))
        }
    };
    html! {
        h3 { code { (group.kind.code()) } " " small { (group.kind.title()) ": " (group.sum) } }
        (folded(report, &group.projects, "project", in_project))
    }
}

fn finding(finding: &Finding) -> Markup {
    let [cost, time, session, summary] = finding.cells();
    html! { .row.plain { b.cost { (cost) } div { (summary) } small { (time) " " code { (session) } } } }
}

/// The first few items, and the next ones behind a click.
fn folded<T>(report: &Report, items: &[T], noun: &str, draw: impl Fn(&T) -> Markup) -> Markup {
    let (first, rest) = items.split_at(FIRST_FEW.min(items.len()));
    let most = report.most(MOST_FOLDED);
    html! {
        @for item in first { (draw(item)) }
        @if !rest.is_empty() {
            details {
                summary.faint { (count(rest.len(), &format!("more {noun}"))) }
                @for item in rest.iter().take(most) { (draw(item)) }
                @if let Some(more) = more(rest.len().saturating_sub(most), noun) { p.faint { (more) } }
            }
        }
    }
}

fn what_to_do(report: &Report) -> Markup {
    html! {
        h2 { "What to do" }
        @for sentence in report.before_advice() {
            p { @for (index, piece) in sentence.split('`').enumerate() {
                @if index % 2 == 1 { code { (piece) } } @else { (piece) }
            } }
        }
        .cards.wide {
            @for advice in &report.advice {
                .card {
                    @for edit in &advice.edits { small { (edit.instruction()) } pre { (edit.text) } }
                    @for effect in advice.effects() { p { (effect) } }
                }
            }
        }
    }
}
