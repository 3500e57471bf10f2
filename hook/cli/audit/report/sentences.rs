//! The words that the terminal and the page share.

use super::{Report, date, short};
use crate::audit::findings::Outcome;
use crate::audit::ledger::{NO_TIME, timestamp};
use crate::screen::{self, count};
use modelgate_core::host::text::{printable, shown};
use modelgate_core::model::price::{Cost, TABLE};

const FILES_SHOWN: usize = 5;

/// One of the figures that the report opens with.
pub struct Figure {
    pub label: &'static str,
    pub value: String,
    pub detail: String,
    pub is_alarming: bool,
}

impl Report<'_> {
    pub(super) fn figures(&self) -> Vec<Figure> {
        let figure = |label, value, detail| Figure { label, value, detail, is_alarming: false };
        let (all, subagents) = (self.total.all, self.total.subagents.cost);
        let extent = format!(
            "{}{}; {}, {} tokens",
            count(self.sessions, "session"),
            self.period().unwrap_or_default(),
            count(all.responses as usize, "response"),
            short(all.tokens())
        );
        let leaked = match self.count(Outcome::Leaked) {
            0 => figure("Leaked", "nothing".into(), "all that ran was within the policy".into()),
            leaks => {
                let share = self.share(self.leaked).map(|it| it + " ").unwrap_or_default();
                let detail = format!("{share}ran against the policy; {}", count(leaks, "finding"));
                Figure { is_alarming: true, ..figure("Leaked", self.leaked.to_string(), detail) }
            }
        };
        let (stopped, moved) = (self.count(Outcome::Stopped), self.count(Outcome::Moved));
        let prevented = (stopped + moved > 0).then(|| {
            let detail = format!("modelgate stopped {stopped} and moved {moved}");
            figure("Prevented", (stopped + moved).to_string(), detail)
        });
        let spent = [
            figure("Total", all.cost.to_string(), extent),
            figure("Subagents", subagents.to_string(), self.share(subagents).unwrap_or_default()),
        ];
        spent.into_iter().chain([leaked]).chain(prevented).collect()
    }

    /// What has no price has no share, and is no part of the whole.
    fn share(&self, part: Cost) -> Option<String> {
        let total = self.total.all.cost;
        let whole = if self.unpriced().next().is_some() { "priced total" } else { "total" };
        (part != Cost::NO_PRICE && total != Cost::NO_PRICE)
            .then(|| format!("{:.0}% of the {whole}", part.share_of(total) * 100.0))
    }

    fn unpriced(&self) -> impl Iterator<Item = &str> {
        self.models.iter().filter(|it| it.used.all.cost == Cost::NO_PRICE).map(|it| it.model)
    }

    fn period(&self) -> Option<String> {
        let times = || self.ledger.responses.iter().map(|it| it.time).filter(|it| *it != NO_TIME);
        let (first, last) = (date(timestamp(times().min()?)?), date(timestamp(times().max()?)?));
        Some(if first == last {
            format!(" on {first}")
        } else {
            format!(" from {first} to {last}")
        })
    }

    pub(super) fn about_prices(&self) -> Vec<String> {
        let basis = format!(
            "List prices of {}. On a Claude plan you do not pay these amounts.",
            TABLE.date
        );
        let names: Vec<_> = self.unpriced().map(shown).collect();
        let missing = match names.as_slice() {
            [] => None,
            [one] => Some(one.clone()),
            many => Some(count(many.len(), "model")),
        };
        let missing =
            missing.map(|what| format!("There is no price for {what}; + marks a sum without it."));
        [basis].into_iter().chain(missing).collect()
    }

    pub(super) fn assumptions(&self) -> Option<&'static str> {
        let assumes = self.findings.iter().any(|finding| finding.assumes_todays_files);
        assumes.then_some("* assumes today's agent definitions, skills or workflow files.")
    }

    /// What to do that needs no new line of policy.
    fn first_step(&self) -> Option<&'static str> {
        match (self.has_leaks(), self.advice.is_empty()) {
            (true, _) => Some(
                "The policy refuses what leaked. Run `modelgate doctor` to see whether it is enforced.",
            ),
            (false, true) => {
                Some("Nothing: no usual line of policy would have changed this history.")
            }
            (false, false) => None,
        }
    }

    pub(super) fn before_advice(&self) -> impl Iterator<Item = String> {
        let each = self.advice.first().map(|advice| {
            format!(
                "Each change below is to {} as it is now, and is judged alone. \
                An estimate reprices the same tokens.",
                advice.file
            )
        });
        self.first_step().map(str::to_owned).into_iter().chain(each)
    }

    /// Each file that could not be read whole.
    pub(super) fn skipped(&self) -> Vec<String> {
        let mut damage = Vec::from_iter(&self.ledger.damage);
        damage.sort_by_key(|(_, damage)| std::cmp::Reverse(damage.lines));
        let damaged = damage.iter().map(|(file, it)| {
            format!("{}: {}", screen::path(file), count(it.lines, "damaged line"))
        });
        let mut files: Vec<_> =
            self.ledger.unreadable.iter().map(|it| printable(it)).chain(damaged).collect();
        let hidden = files.len().saturating_sub(self.most(FILES_SHOWN));
        files.truncate(self.most(FILES_SHOWN));
        files.extend(more(hidden, "file"));
        files
    }
}

/// The last line of a list that was cut short.
pub fn more(hidden: usize, noun: &str) -> Option<String> {
    (hidden > 0)
        .then(|| format!("and {}; --all lists them", count(hidden, &format!("more {noun}"))))
}
