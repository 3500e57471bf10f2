//! One policy file, and the questions that rules ask of it.

use crate::client::places::Scope;
use crate::host::text::printable;
use crate::model::ModelId;
use crate::model::seat::Seat;
use crate::model::{Match, Pattern};
use crate::policy::overrides::{Claim, Overrides};
use crate::policy::{Budget, Code, Verdict};
use jiff::Timestamp;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::OnceLock;

/// One policy file.
#[derive(Clone, Debug)]
pub struct Layer {
    /// Whose it is.
    pub scope: Scope,
    /// Where it is. Absent for the layer that only holds the defaults.
    pub path: Option<PathBuf>,
    /// Models that never run.
    pub banned: Vec<Pattern>,
    /// Models that may run a main thread, but never run as a subagent.
    pub reserved: Option<Vec<Pattern>>,
    /// Seats that may launch a reserved model.
    pub apex_seats: Option<Vec<Seat>>,
    /// When the amnesty ends.
    pub enforce_after: Option<Timestamp>,
    /// Each `allowed` list. A role has two only by a fault, and then a model must be in both.
    pub allowed: Vec<(Role, Vec<Pattern>)>,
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
    /// Whether the file exists, but could not be read to its end.
    pub is_unread: bool,
    pub(super) replaces_default_reserved: bool,
    /// Empty until the policy meets an id that names no model.
    pub(super) overrides: OnceLock<Overrides>,
    pub(super) text: String,
}

/// Something wrong in a policy file.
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
    /// The roles whose `allowed` list it is in.
    #[serde(skip)]
    pub(super) narrows: Vec<Role>,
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
            allowed: Vec::new(),
            require_pin: false,
            pin_to: None,
            exempt: Vec::new(),
            budget: Budget::default(),
            rules: BTreeMap::new(),
            aliases: Vec::new(),
            faults: Vec::new(),
            defaults: Vec::new(),
            is_unread: false,
            replaces_default_reserved: false,
            overrides: OnceLock::new(),
            text: String::new(),
        }
    }

    /// `id`, with the meaning that `[aliases]` or the client's `modelOverrides` gives it.
    pub fn interpret<'a>(&self, id: &'a ModelId) -> Cow<'a, ModelId> {
        let overridden = || match self.trusted_claims(id).next()?.models.as_slice() {
            [only] => Some(only),
            _ => None,
        };
        match self.alias(id).or_else(overridden) {
            Some(target) => Cow::Owned(id.meaning(target.model().cloned())),
            None => Cow::Borrowed(id),
        }
    }

    /// Whether `id` means anything here: it names a model, has an alias or matches a pattern.
    pub fn recognises(&self, id: &ModelId) -> bool {
        id.model().is_some()
            || self.alias(id).is_some()
            || self.trusted_claims(id).next().is_some()
            || self.patterns().any(|pattern| pattern.matches(id) == Match::Yes)
    }

    /// Whether `served` is known to be another model than `wanted`. Another vendor's id is.
    pub fn tells_apart(&self, wanted: &ModelId, served: &ModelId) -> bool {
        if let Some(claim) = self.trusted_claims(served).next() {
            return claim.models.iter().all(|model| self.tells_apart(wanted, model));
        }
        let (wanted, served) = (self.interpret(wanted), self.interpret(served));
        match (wanted.model(), served.model()) {
            (Some(wanted), Some(served)) => wanted.differs_from(served),
            // An ARN stands for any model, the wanted one included.
            (Some(_), None) => !served.key().starts_with("arn:"),
            (None, _) => false,
        }
    }

    /// The patterns of every list.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let allowed = self.allowed.iter().flat_map(|(_, list)| list);
        self.reserved.iter().flatten().chain(allowed).chain(&self.banned)
    }

    /// Why `id` may not run in this role. An alias gets the benefit of the doubt about its version.
    pub fn ban(&self, id: &ModelId, role: Role) -> Option<Ban> {
        if let Some(halves) = id.halves() {
            return halves.iter().find_map(|half| self.ban(half, role));
        }
        if self.refusal(&self.banned, id) == Match::Yes {
            return Some(Ban::Listed);
        }
        (self.admission(id, role) == Match::No).then_some(Ban::NotAllowed(role))
    }

    /// The same for a model that is only asked for. An id that names none is left to the running check.
    pub fn target_ban(&self, id: &ModelId, role: Role) -> Option<Ban> {
        self.ban(id, role).filter(|ban| *ban == Ban::Listed || self.recognises(id))
    }

    /// The fault that may have kept a model out of an `allowed` list.
    pub fn fault_behind(&self, ban: Ban) -> Option<&Fault> {
        let Ban::NotAllowed(role) = ban else { return None };
        self.faults.iter().find(|fault| self.is_unread || fault.narrows.contains(&role))
    }

    /// Whether `id` may run in this role, whichever version it turns out to be.
    pub(crate) fn surely_allows(&self, id: &ModelId, role: Role) -> bool {
        let reserved = self.reserved.as_deref().filter(|_| role == Role::Subagent);
        self.refusal(&self.banned, id) == Match::No
            && self.refusal(reserved.unwrap_or_default(), id) == Match::No
            && self.admission(id, role) == Match::Yes
    }

    /// Whether any model is banned in this role.
    pub fn bans_something(&self, role: Role) -> bool {
        !self.banned.is_empty() || self.allowed.iter().any(|(of, _)| *of == role)
    }

    /// Whether `id` is reserved.
    pub fn reserves(&self, id: &ModelId) -> bool {
        match id.halves() {
            Some(halves) => halves.iter().any(|half| self.reserves(half)),
            None => self.refusal(self.reserved.as_deref().unwrap_or_default(), id) == Match::Yes,
        }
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

    fn alias(&self, id: &ModelId) -> Option<&ModelId> {
        self.aliases.iter().find(|(name, _)| name.key() == id.key()).map(|(_, target)| target)
    }

    /// What the settings say that `id` stands for, unless `[aliases]` says so.
    fn claims(&self, id: &ModelId) -> impl Iterator<Item = &Claim> {
        let overrides = self.overrides.get().filter(|_| self.alias(id).is_none());
        overrides.map_or(&[][..], |overrides| overrides.about(id)).iter()
    }

    fn trusted_claims(&self, id: &ModelId) -> impl Iterator<Item = &Claim> {
        self.claims(id).filter(|claim| claim.is_trusted_by(self.scope))
    }

    /// How `id` stands to a list that refuses. One that may be several models must hit as each.
    fn refusal(&self, list: &[Pattern], id: &ModelId) -> Match {
        let as_each = |claim: &Claim| claim.models.iter().map(|it| best(list, it)).min();
        self.claims(id).filter_map(as_each).fold(self.as_spelt_or_aliased(list, id), Match::max)
    }

    /// How `id` stands to a role's `allowed`. One that may be several models may pass as any.
    fn admission(&self, id: &ModelId, role: Role) -> Match {
        let in_list = |list: &[Pattern]| {
            let models = self.trusted_claims(id).take(1).flat_map(|claim| &claim.models);
            models.map(|it| best(list, it)).fold(self.as_spelt_or_aliased(list, id), Match::max)
        };
        let lists = self.allowed.iter().filter(|(of, _)| *of == role);
        lists.map(|(_, list)| in_list(list)).min().unwrap_or(Match::Yes)
    }

    fn as_spelt_or_aliased(&self, list: &[Pattern], id: &ModelId) -> Match {
        match self.alias(id) {
            Some(target) => {
                best(list, &id.meaning(target.model().cloned())).max(best(list, target))
            }
            None => best(list, id),
        }
    }
}

fn best(list: &[Pattern], id: &ModelId) -> Match {
    list.iter().map(|pattern| pattern.matches(id)).max().unwrap_or(Match::No)
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { path, line, column, message, .. } = self;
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
