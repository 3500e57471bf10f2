//! One policy file, and the questions that rules ask of it.

use crate::client::places::Scope;
use crate::host::text::printable;
use crate::model::ModelId;
use crate::model::seat::Seat;
use crate::model::{Match, Pattern};
use crate::policy::{Budget, Code, Verdict};
use jiff::Timestamp;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

/// One policy file.
#[derive(Clone, Debug)]
pub struct Layer {
    /// Whose it is.
    pub scope: Scope,
    /// Where it is. Absent for the layer that only holds the defaults.
    pub path: Option<PathBuf>,
    /// Models that never run.
    pub banned: Vec<Pattern>,
    /// Models that may hold a seat, but never run as a subagent.
    pub reserved: Option<Vec<Pattern>>,
    /// Seats that may launch a reserved model.
    pub apex_seats: Option<Vec<Seat>>,
    /// When the amnesty ends.
    pub enforce_after: Option<Timestamp>,
    /// `[session] allowed`.
    pub session_allowed: Option<Vec<Pattern>>,
    /// `[subagents] allowed`.
    pub subagents_allowed: Option<Vec<Pattern>>,
    /// Whether every spawn needs a pin, whatever it would inherit.
    pub require_pin: bool,
    /// The model that an unpinned Agent call is rewritten to.
    pub pin_to: Option<&'static str>,
    /// Agent types and skills that the MODELPIN rules leave alone.
    pub exempt: Vec<String>,
    /// The limits past which no new agent starts.
    pub budget: Budget,
    /// Verdicts that differ from the defaults.
    pub rules: BTreeMap<Code, Verdict>,
    /// Ids that name no model, each with the model that it stands for.
    pub aliases: Vec<(ModelId, ModelId)>,
    /// What could not be read. The rest applies all the same.
    pub faults: Vec<Fault>,
    /// The keys that the defaults have filled.
    pub defaults: Vec<&'static str>,
    pub(super) text: String,
}

/// A part of a policy file that was dropped.
#[derive(Clone, Debug, Serialize)]
pub struct Fault {
    /// The file.
    pub path: PathBuf,
    /// The 1-based line.
    pub line: usize,
    /// The 1-based column, in characters.
    pub column: usize,
    /// What is wrong, and the nearest name if it is a typo.
    pub message: String,
}

/// The capacity in which a model runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A session's main thread.
    Session,
    /// A subagent.
    Subagent,
}

/// Why a model may not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ban {
    /// It is in `banned`.
    Listed,
    /// It is missing from this role's `allowed`.
    NotAllowed(Role),
}

impl Layer {
    pub(super) fn empty(scope: Scope, path: Option<PathBuf>) -> Self {
        Self {
            scope,
            path,
            banned: Vec::new(),
            reserved: None,
            apex_seats: None,
            enforce_after: None,
            session_allowed: None,
            subagents_allowed: None,
            require_pin: false,
            pin_to: None,
            exempt: Vec::new(),
            budget: Budget::default(),
            rules: BTreeMap::new(),
            aliases: Vec::new(),
            faults: Vec::new(),
            defaults: Vec::new(),
            text: String::new(),
        }
    }

    /// `id`, with the meaning that `[aliases]` gives it.
    pub fn interpret<'a>(&self, id: &'a ModelId) -> Cow<'a, ModelId> {
        match self.alias(id) {
            Some(target) => Cow::Owned(id.meaning(target.model().cloned())),
            None => Cow::Borrowed(id),
        }
    }

    /// Whether `id` means anything here: it names a model, has an alias or matches a pattern.
    pub fn recognises(&self, id: &ModelId) -> bool {
        id.model().is_some()
            || self.alias(id).is_some()
            || self.best_match(self.patterns(), id) == Match::Yes
    }

    /// Whether `served` is known to be another model than `wanted`. Another vendor's id is.
    pub fn tells_apart(&self, wanted: &ModelId, served: &ModelId) -> bool {
        let (wanted, served) = (self.interpret(wanted), self.interpret(served));
        match (wanted.model(), served.model()) {
            (Some(wanted), Some(served)) => wanted.differs_from(served),
            // An ARN stands for any model, the wanted one included.
            (Some(_), None) => !served.key().starts_with("arn:"),
            (None, _) => false,
        }
    }

    /// The patterns of every list.
    pub(crate) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let optional = [&self.reserved, &self.session_allowed, &self.subagents_allowed];
        optional.into_iter().flatten().flatten().chain(&self.banned)
    }

    /// Why `id` may not run in this role. An alias gets the benefit of the doubt about its version.
    pub fn ban(&self, id: &ModelId, role: Role) -> Option<Ban> {
        if self.best_match(&self.banned, id) == Match::Yes {
            return Some(Ban::Listed);
        }
        (self.best_match(self.allowed(role)?, id) == Match::No).then_some(Ban::NotAllowed(role))
    }

    /// The same for a model that is only asked for. An id that names none is left to the running check.
    pub fn target_ban(&self, id: &ModelId, role: Role) -> Option<Ban> {
        self.ban(id, role).filter(|_| self.recognises(id))
    }

    /// Whether `id` may run in this role, whichever version it turns out to be.
    pub(crate) fn surely_allows(&self, id: &ModelId, role: Role) -> bool {
        self.best_match(&self.banned, id) == Match::No
            && self.allowed(role).is_none_or(|allowed| self.best_match(allowed, id) == Match::Yes)
    }

    /// Whether any model is banned in this role.
    pub fn bans_something(&self, role: Role) -> bool {
        !self.banned.is_empty() || self.allowed(role).is_some()
    }

    /// Whether `id` is reserved.
    pub fn reserves(&self, id: &ModelId) -> bool {
        self.best_match(self.reserved.iter().flatten(), id) == Match::Yes
    }

    /// Whether any model is reserved.
    pub fn reserves_something(&self) -> bool {
        self.reserved.iter().flatten().next().is_some()
    }

    /// Whether `seat` is an apex seat.
    pub fn is_apex(&self, seat: &Seat) -> bool {
        self.apex_seats.iter().flatten().any(|apex| apex == seat)
    }

    /// Whether the MODELPIN rules leave this agent type or skill alone.
    pub fn exempts(&self, name: &str) -> bool {
        let plain = |name: &str| crate::client::catalog::loosely(name.trim_start_matches('/'));
        self.exempt.iter().any(|exempt| plain(exempt) == plain(name))
    }

    /// Whether the rows with an amnesty still only advise.
    pub fn in_amnesty(&self, now: Timestamp) -> bool {
        self.enforce_after.is_some_and(|end| now < end)
    }

    /// The verdict of a row at `now`. `default` applies where `[rules]` is silent.
    pub(crate) fn verdict(&self, code: Code, default: Verdict, now: Timestamp) -> Verdict {
        let verdict = self.rules.get(&code).copied().unwrap_or(default);
        if code.has_amnesty() && self.in_amnesty(now) {
            verdict.min(Verdict::Advisory)
        } else {
            verdict
        }
    }

    fn allowed(&self, role: Role) -> Option<&Vec<Pattern>> {
        match role {
            Role::Session => self.session_allowed.as_ref(),
            Role::Subagent => self.subagents_allowed.as_ref(),
        }
    }

    fn alias(&self, id: &ModelId) -> Option<&ModelId> {
        self.aliases.iter().find(|(name, _)| name.key() == id.key()).map(|(_, target)| target)
    }

    fn best_match<'a>(
        &self,
        patterns: impl IntoIterator<Item = &'a Pattern>,
        id: &ModelId,
    ) -> Match {
        let (spelt, target) = (self.interpret(id), self.alias(id));
        let best = |pattern: &Pattern| {
            pattern.matches(&spelt).max(target.map_or(Match::No, |t| pattern.matches(t)))
        };
        patterns.into_iter().map(best).max().unwrap_or(Match::No)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { path, line, column, message } = self;
        f.write_str(&printable(&format!("{}:{line}:{column}: {message}", path.display())))
    }
}

impl fmt::Display for Ban {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Listed => "is banned",
            Self::NotAllowed(Role::Session) => "is not in [session] allowed",
            Self::NotAllowed(Role::Subagent) => "is not in [subagents] allowed",
        })
    }
}
