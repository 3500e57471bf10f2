//! A request for a subagent, by whichever route.

use crate::client::catalog::Definition;
use crate::host::text::shown;
use std::fmt;

/// What a workflow's script is called when it is in the call itself.
pub(crate) const INLINE_SCRIPT: &str = "the script";
const LINES_SHOWN: usize = 5;

/// A subagent that a call asks for. It says nothing about who asks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spawn {
    /// How it is asked for.
    pub route: Route,
    /// The agent type, if one is named.
    pub agent_type: Option<String>,
    /// The model, if one is named.
    pub pin: Pin,
}

/// How a subagent is asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    /// An Agent or Task call.
    Agent,
    /// The skill of this name, which has `context: fork`.
    Skill(String),
    /// Like `agent()` calls in one workflow script.
    Workflow {
        /// The script's file, or else why it cannot be read.
        script: String,
        /// The lines of the calls. None if the script cannot be read.
        lines: Vec<usize>,
    },
}

/// What a spawn itself says about its model.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pin {
    /// Nothing.
    Absent,
    /// An alias, an id or `inherit`.
    Named(String),
    /// A value that only running the script would give.
    Computed,
    /// Its options cannot be seen.
    Hidden,
}

impl Spawn {
    /// The spawn that running a skill is, if the skill forks.
    pub fn of_skill(skill: &Definition) -> Option<Self> {
        let header = &skill.header;
        (header.context.as_deref() == Some("fork")).then(|| Self {
            route: Route::Skill(skill.name.clone()),
            agent_type: header.agent.clone(),
            pin: Pin::named(header.model.as_deref()),
        })
    }
}

impl Pin {
    /// A blank name is no pin.
    pub fn named(name: Option<&str>) -> Self {
        name.map(str::trim)
            .filter(|name| !name.is_empty())
            .map_or(Self::Absent, |name| Self::Named(name.to_owned()))
    }
}

/// The subject of a sentence.
impl fmt::Display for Spawn {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.route, &self.agent_type) {
            (Route::Agent, None) => f.write_str("this agent"),
            (Route::Agent, Some(agent_type)) => write!(f, "this {} agent", shown(agent_type)),
            (Route::Skill(name), _) => write!(f, "the forked skill {}", shown(name)),
            (Route::Workflow { script, lines }, _) if lines.is_empty() => f.write_str(script),
            (Route::Workflow { script, lines }, _) => {
                let mut places: Vec<_> =
                    lines.iter().take(LINES_SHOWN).map(|line| format!("line {line}")).collect();
                if lines.len() > LINES_SHOWN {
                    places.push(format!("and {} more", lines.len() - LINES_SHOWN));
                }
                write!(f, "agent() at {} of {}", places.join(", "), shown(script))
            }
        }
    }
}
