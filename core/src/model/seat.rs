//! The role that an operator gave a session.

use crate::host::Host;
use crate::host::text::shown;
use std::fmt;

/// The variable that names a session's seat.
pub const SEAT_VARIABLE: &str = "MODELGATE_SEAT";

/// A seat's name. Two seats are equal whatever their case.
#[derive(Clone, Debug)]
pub struct Seat(String);

impl Seat {
    /// The seat that the environment gives.
    pub fn from_variable(host: &dyn Host) -> Option<Self> {
        Self::new(&host.var(SEAT_VARIABLE)?)
    }

    /// A blank name is no seat.
    pub fn new(name: &str) -> Option<Self> {
        Some(name.trim()).filter(|name| !name.is_empty()).map(|name| Self(name.to_owned()))
    }
}

impl PartialEq for Seat {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_lowercase() == other.0.to_lowercase()
    }
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&shown(&self.0))
    }
}
