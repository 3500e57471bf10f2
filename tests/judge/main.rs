//! The judge, on a machine made of values.

mod backstop;
mod budget_keys;
mod case;
mod checkouts;
mod doors;
mod launches;
mod laws;
mod layout;
mod messages;
mod models;
mod policy;
mod policy_faults;
mod recognition;
mod resolver;
mod snapshots;
mod spending;
mod switches;
mod tamper;
mod witnesses;
mod workflows;
