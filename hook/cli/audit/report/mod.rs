//! What an audit has to show, for the terminal, the page and `--json` alike.

mod chart;
mod groups;
pub mod html;
mod sentences;
mod spending;
pub mod text;
mod timeline;

use super::advice::Advice;
use super::findings::{Finding, Findings, History, Outcome};
use super::ledger::{Ledger, Thread};
use groups::{Group, Listed};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use modelgate_core::host::text::shown;
use modelgate_core::model::price::{Cost, TABLE, Table};
use serde::Serialize;
use spending::{ModelUse, SessionUse, Use};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use timeline::Node;

const SESSIONS_SHOWN: usize = 10;
/// The projects shown under a code, and the findings shown under a project.
const FIRST_FEW: usize = 3;

/// How much of the history is shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// The first few of each list.
    Brief,
    All,
    /// One session whole, with its timeline.
    Session,
}

pub struct Report<'a> {
    ledger: &'a Ledger,
    extent: Extent,
    total: Use,
    leaked: Cost,
    /// The costliest first.
    models: Vec<ModelUse<'a>>,
    sessions: usize,
    costliest: Vec<SessionUse<'a>>,
    timeline: Option<Vec<Node>>,
    findings: Vec<Finding<'a>>,
    advice: Vec<Advice>,
}

/// The folder in which a session began, if its transcript says.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Project<'a>(Option<&'a str>);

impl<'a> Report<'a> {
    pub fn new(
        history: &History<'a>,
        findings: Findings<'a>,
        advice: Vec<Advice>,
        extent: Extent,
    ) -> Self {
        let (ledger, leaked, mut findings) =
            (history.ledger, findings.leaked(), findings.into_all());
        groups::sort(&mut findings);
        let (total, models) = spending::by_model(ledger);
        let most = if extent == Extent::Brief { SESSIONS_SHOWN } else { usize::MAX };
        let (sessions, costliest) = spending::by_session(ledger, history.fan_outs, most);
        let timeline = (extent == Extent::Session).then(|| timeline::tree(ledger));
        Self {
            ledger,
            extent,
            total,
            leaked,
            models,
            sessions,
            costliest,
            timeline,
            findings,
            advice,
        }
    }

    pub fn has_leaks(&self) -> bool {
        self.count(Outcome::Leaked) > 0
    }

    pub fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Json<'a> {
            total: Use,
            leaked_usd: Cost,
            prices: &'static Table,
            models: &'a [ModelUse<'a>],
            costliest_sessions: &'a [SessionUse<'a>],
            findings: Listed<'a>,
            prevented: Listed<'a>,
            advice: &'a [Advice],
            sessions: usize,
            files: usize,
            damaged_lines: usize,
            damaged_files: Vec<DamagedFile>,
            unreadable_files: &'a [String],
            #[serde(skip_serializing_if = "Option::is_none")]
            timeline: Option<&'a [Node]>,
        }
        #[derive(Serialize)]
        struct DamagedFile {
            file: String,
            lines: usize,
        }
        let ledger = self.ledger;
        let listed = |outcomes| Listed { ledger, findings: &self.findings, outcomes };
        let damaged = ledger
            .damage
            .iter()
            .map(|(file, it)| DamagedFile { file: file.display().to_string(), lines: it.lines });
        Json {
            total: self.total,
            leaked_usd: self.leaked,
            prices: &TABLE,
            models: &self.models,
            costliest_sessions: &self.costliest,
            findings: listed([Outcome::Leaked, Outcome::Noted]),
            prevented: listed([Outcome::Stopped, Outcome::Moved]),
            advice: &self.advice,
            sessions: self.sessions,
            files: ledger.born.len(),
            damaged_lines: ledger.damage.values().map(|damage| damage.lines).sum(),
            damaged_files: damaged.collect(),
            unreadable_files: &ledger.unreadable,
            timeline: self.timeline.as_deref(),
        }
    }

    fn count(&self, outcome: Outcome) -> usize {
        self.findings.iter().filter(|finding| finding.outcome == outcome).count()
    }

    fn groups(&self) -> Vec<Group<'_>> {
        groups::of(self.ledger, &self.findings).collect()
    }

    /// How many of a list are shown, where a brief report shows `few`.
    fn most(&self, few: usize) -> usize {
        if self.extent == Extent::Brief { few } else { usize::MAX }
    }
}

impl<'a> Project<'a> {
    fn of(ledger: &'a Ledger, thread: &'a Thread) -> Self {
        Self(ledger.main_of(thread).unwrap_or(thread).cwd.as_deref())
    }
}

impl std::fmt::Display for Project<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        static HOME: LazyLock<Option<PathBuf>> = LazyLock::new(std::env::home_dir);
        let Some(folder) = self.0 else { return f.write_str("an unknown folder") };
        let below_home = HOME.as_ref().and_then(|home| Path::new(folder).strip_prefix(home).ok());
        let short = below_home.map(|below| Path::new("~").join(below).display().to_string());
        f.write_str(&shown(short.as_deref().unwrap_or(folder)))
    }
}

/// Enough of an id for `--session`: the first group of a UUID, and any other id whole.
fn session_id(id: &str) -> String {
    let is_uuid = id.len() == 36 && id.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit());
    shown(id.get(..8).filter(|_| is_uuid).unwrap_or(id))
}

fn date(time: Timestamp) -> String {
    TimeZone::system().to_datetime(time).date().to_string()
}

fn minute(time: Timestamp) -> String {
    TimeZone::system().to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string()
}

/// A count in at most six characters, such as `12.3M`.
fn short(number: u64) -> String {
    let unit = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(size, _)| number as f64 >= *size);
    unit.map_or(number.to_string(), |(size, letter)| format!("{:.1}{letter}", number as f64 / size))
}
