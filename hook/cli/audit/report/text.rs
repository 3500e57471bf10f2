//! The report on a terminal.

use super::groups::Group;
use super::sentences::more;
use super::spending::{ModelUse, SessionUse};
use super::timeline::{self, Node, Row};
use super::{FIRST_FEW, Report, short};
use crate::moment;
use crate::screen::{self, BAD, BOLD, DIM, GOOD, paint};
use modelgate_core::host::text::shown;
use modelgate_core::model::price::Cost;

const BAR_WIDTH: f64 = 20.0;
/// Laying out a table takes far more memory than its text.
const ROWS_PER_TABLE: usize = 1000;

pub fn show(report: &Report) {
    answer(report);
    if !report.costliest.is_empty() {
        heading(if report.timeline.is_some() { "Session" } else { "Costliest sessions" });
        sessions(&report.costliest);
        more(report.sessions - report.costliest.len(), "session").iter().for_each(|it| aside(it));
        if let Some(roots) = &report.timeline {
            heading("Timeline");
            tree(roots);
        }
        heading("Models");
        models(&report.models);
    }
    for groups in report.groups().chunk_by(|a, b| a.outcome == b.outcome) {
        groups.first().iter().for_each(|first| heading(first.outcome.title()));
        groups.iter().for_each(|it| group(report, it));
    }
    report.assumptions().into_iter().for_each(aside);
    let skipped = report.skipped();
    if !skipped.is_empty() {
        heading("Skipped");
        say!("{}", skipped.join("\n"));
    }
    if report.sessions > 0 {
        what_to_do(report);
    }
}

fn heading(title: &str) {
    say!("\n{}", paint(BOLD.underline(), title));
}

fn aside(text: &str) {
    say!("{}", paint(DIM, text));
}

fn answer(report: &Report) {
    let figures = report.figures();
    let width = figures.iter().map(|figure| figure.value.len()).max().unwrap_or(0);
    for figure in figures {
        let value =
            paint(if figure.is_alarming { BAD } else { BOLD }, format!("{:>width$}", figure.value));
        say!("{}", format!("{:<10} {value}  {}", figure.label, figure.detail).trim_end());
    }
    aside(&report.about_prices().join("\n"));
}

fn sessions(sessions: &[SessionUse]) {
    let row = |it: &SessionUse| {
        let fan_out = it.fan_out().unwrap_or_else(|| "-".to_owned());
        vec![it.cost.to_string(), it.date(), it.project.to_string(), it.id(), fan_out]
    };
    let headings = [">cost", "date", "project", "session", "largest fan-out"];
    sessions.chunks(ROWS_PER_TABLE).for_each(|rows| screen::table(&headings, rows.iter().map(row)));
}

fn models(models: &[ModelUse]) {
    let most = models.first().map(|it| it.used.all.cost).unwrap_or_default();
    let bar =
        |mark: &str, cost: Cost| mark.repeat((cost.share_of(most) * BAR_WIDTH).round() as usize);
    let row = |ModelUse { model, used }: &ModelUse| {
        let (all, subagents) = (used.all, used.subagents);
        vec![
            shown(model),
            all.cost.to_string(),
            if subagents.responses == 0 { "-".to_owned() } else { subagents.cost.to_string() },
            short(all.responses),
            short(all.tokens()),
            bar("█", used.main_thread.cost) + &bar("░", subagents.cost),
        ]
    };
    let headings = ["model", ">cost", ">subagents", ">responses", ">tokens", "█ main  ░ subagents"];
    screen::table(&headings, models.iter().map(row));
}

fn tree(roots: &[Node]) {
    let row = |Row { name, stretch }| {
        let time = stretch.time.map(moment::show).unwrap_or_default();
        let (responses, tokens) = (short(stretch.responses), short(stretch.tokens));
        vec![name, time, stretch.label(), responses, tokens, stretch.cost.to_string()]
    };
    let headings = ["thread", "from", "model", ">responses", ">tokens", ">cost"];
    screen::table(&headings, timeline::rows(roots).into_iter().map(row));
}

fn group(report: &Report, group: &Group) {
    say!("{} {}: {}", paint(BOLD, group.kind.code()), group.kind.title(), group.sum);
    let mut hidden = group.sum.findings();
    for it in group.projects.iter().take(report.most(FIRST_FEW)) {
        let mut lines = format!("  {}: {}", it.project, it.sum);
        for finding in it.findings.iter().take(report.most(FIRST_FEW)) {
            let [cost, time, session, summary] = finding.cells();
            lines +=
                &format!("\n  {cost:>10}  {}  {summary}", paint(DIM, format!("{time}  {session}")));
            hidden -= 1;
        }
        say!("{lines}");
    }
    more(hidden, "finding").iter().for_each(|more| aside(&format!("  {more}")));
}

fn what_to_do(report: &Report) {
    heading("What to do");
    report.before_advice().for_each(|it| say!("{it}"));
    for advice in &report.advice {
        say!("");
        for edit in &advice.edits {
            say!("  {}", edit.instruction());
            edit.text.lines().for_each(|line| say!("    {}", paint(GOOD, line)));
        }
        advice.effects().for_each(|effect| say!("  {effect}"));
    }
}
