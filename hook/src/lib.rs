//! The host layer under both of modelgate's binaries. The rules are in `modelgate-core`.

#![forbid(unsafe_code)]
#![deny(missing_docs)]

pub mod log;
mod machine;
pub mod platform;

pub use machine::Machine;
