//! What a rule has to say.

use crate::client::places::Scope;
use crate::facts::witness::{Evidence, Witness};
use crate::model::ModelId;
use crate::policy::{Code, Verdict};
use std::fmt;

/// One rule's objection.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule.
    pub code: Code,
    /// How strict it is, after `[rules]` and the amnesty.
    pub verdict: Verdict,
    /// The fact, the witness and the fix.
    pub message: String,
    /// The layer that objects.
    pub layer: Scope,
    /// The running model that it rests on, and who says so.
    pub witness: Option<(ModelId, Evidence)>,
    /// Whether a block also ends the turn.
    pub stops: bool,
    /// Who reads it, if it is an advisory.
    pub reader: Reader,
    /// What it announces, for things that are announced once.
    pub tells: Vec<String>,
}

/// Who an advisory is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// The person, on screen.
    User,
    /// The model that spawned a subagent.
    Parent,
}

impl Finding {
    pub(crate) fn at_most(self, verdict: Verdict) -> Self {
        Self { verdict: self.verdict.min(verdict), ..self }
    }

    pub(crate) fn seen_by(self, witness: Option<Witness>) -> Self {
        Self { witness: witness.map(|witness| (witness.model.clone(), witness.evidence)), ..self }
    }

    /// Whether this finding ends the caller's turn.
    pub fn ends_turn(&self) -> bool {
        self.stops && self.verdict == Verdict::Block
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}
