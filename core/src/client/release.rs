//! The client's version.

use crate::host::Host;
use std::fmt;

/// A version of the client, such as 2.1.358.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u32, pub u32, pub u32);

impl Release {
    /// The first three numbers in `text`.
    pub fn in_text(text: &str) -> Option<Self> {
        let digits = text.split(|c: char| !c.is_ascii_digit());
        let mut numbers = digits.filter_map(|number| number.parse().ok());
        Some(Self(numbers.next()?, numbers.next()?, numbers.next()?))
    }

    /// The client that runs the hook. It sets `AI_AGENT` to `claude-code_2-1-358_harness` or the like.
    pub fn running(host: &dyn Host) -> Option<Self> {
        Self::in_text(host.var("AI_AGENT")?.strip_prefix("claude-code")?)
    }

    /// The name and value of the variable from which [`Self::running`] would read this release.
    pub fn variable(self) -> (String, String) {
        ("AI_AGENT".into(), format!("claude-code_{self}"))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
