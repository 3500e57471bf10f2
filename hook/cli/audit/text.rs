//! The report on a terminal.

use super::report::{ASSUMPTIONS, ModelUse, Report, short};
use super::timeline::Node;
use crate::moment;
use crate::screen::{self, BOLD, DIM, GOOD, count, paint};
use modelgate_core::host::text::{printable, shown};

use std::io::IsTerminal;

const BAR_WIDTH: f64 = 20.0;
const SHOWN_PER_CODE: usize = 5;

pub fn show(report: &Report) {
    say!("{}\n", paint(BOLD, report.headline()));
    match &report.timeline {
        Some(roots) => timeline(roots),
        None if report.models.is_empty() => {}
        None => models(&report.models),
    }
    // One session's findings are few enough to list whole.
    let most = if report.timeline.is_some() { usize::MAX } else { SHOWN_PER_CODE };
    for (first, group) in report.groups() {
        say!(
            "\n{} {}",
            paint(BOLD, first.code),
            paint(DIM, format!("{} ({})", first.kind.title(), group.len()))
        );
        let rows = group.iter().take(most).map(|finding| {
            let [time, mut session, tokens, summary] = finding.cells();
            // A terminal is narrow, and `--session` takes the start of an id.
            if std::io::stdout().is_terminal() {
                session = session.chars().take(8).collect();
            }
            vec![time, session, tokens, summary]
        });
        screen::table(&["time", "session", ">tokens", ""], rows);
        if group.len() > most {
            say!("and {} more; --json lists them all", group.len() - most);
        }
    }
    if report.findings.is_empty() {
        say!("\n{}", paint(GOOD, format!("No findings in {}.", count(report.files, "file"))));
    } else if report.findings.iter().any(|finding| finding.replayed || finding.assumes_todays_files)
    {
        say!("\n{}", paint(DIM, ASSUMPTIONS));
    }
    report.caveat().iter().for_each(|caveat| say!("\n{caveat}"));
    report
        .unreadable_files
        .iter()
        .take(SHOWN_PER_CODE)
        .for_each(|file| say!("  {}", printable(file)));
}

fn models(models: &[ModelUse]) {
    let most = models.iter().map(|used| used.all.tokens()).max().unwrap_or(0).max(1) as f64;
    let bar =
        |mark: &str, tokens: u64| mark.repeat((tokens as f64 / most * BAR_WIDTH).ceil() as usize);
    let row = |ModelUse { model, main_thread, subagents, .. }: &ModelUse| {
        let numbers =
            [main_thread.responses, main_thread.tokens(), subagents.responses, subagents.tokens()]
                .map(short);
        let bars = bar("█", main_thread.tokens()) + &bar("░", subagents.tokens());
        [shown(model)].into_iter().chain(numbers).chain([bars]).collect()
    };
    let headings = [
        "\nmodel",
        ">main thread\nresponses",
        ">\ntokens",
        ">subagents\nresponses",
        ">\ntokens",
        "\n█ main  ░ subagents",
    ];
    screen::table(&headings, models.iter().map(row));
}

fn timeline(roots: &[Node]) {
    let mut rows = Vec::new();
    roots.iter().for_each(|root| branch(root, "", "", &mut rows));
    screen::table(&["thread", "from", "model", ">responses", ">tokens"], rows);
}

fn branch(node: &Node, lead: &str, below: &str, rows: &mut Vec<Vec<String>>) {
    for (index, stretch) in node.stretches.iter().enumerate() {
        let name = if index == 0 {
            format!("{lead}{}", node.name)
        } else {
            format!("{below}{}", if node.subagents.is_empty() { "" } else { "│" })
        };
        rows.push(vec![
            name,
            stretch.time.map(moment::show).unwrap_or_default(),
            stretch.model.clone(),
            short(stretch.responses),
            short(stretch.tokens),
        ]);
    }
    for (index, child) in node.subagents.iter().enumerate() {
        let (tee, trunk) = if index + 1 == node.subagents.len() {
            ("└─ ", "   ")
        } else {
            ("├─ ", "│  ")
        };
        branch(child, &format!("{below}{tee}"), &format!("{below}{trunk}"), rows);
    }
}
