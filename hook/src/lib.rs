//! The host layer under both of modelgate's binaries. The rules are in `modelgate-core`.

#![forbid(unsafe_code)]
#![deny(missing_docs)]

#[doc(hidden)]
pub mod log;
mod machine;
#[doc(hidden)]
pub mod platform;
#[doc(hidden)]
pub mod state;
mod usage;

pub use machine::Machine;
