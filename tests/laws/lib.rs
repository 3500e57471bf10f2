//! modelgate's laws, written once. Each takes bytes and panics if it does not hold.
//! It returns a [`Trial`], so that a law which skips its cases cannot pass for one that holds.
//! Proptest feeds them seeded random bytes, and the fuzzers feed them their own.

pub mod bytes;
pub mod commands;
pub mod content;
pub mod doors;
pub mod faults;
pub mod life;
pub mod policies;
pub mod scene;
pub mod scripts;
pub mod session;
pub mod transcripts;
pub mod witnesses;

use arbitrary::Unstructured;
use proptest::collection::vec;
use proptest::prelude::any;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::Cell;

/// A source of choices. When its bytes run out, it takes the first of everything.
pub struct Dice<'a>(Unstructured<'a>);

impl<'a> Dice<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    pub fn up_to(&mut self, most: usize) -> usize {
        self.0.int_in_range(0..=most).unwrap_or(0)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.up_to(odds - 1) == odds - 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.up_to(choices.len() - 1)]
    }

    pub fn several<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.up_to(most)).map(|_| make(self)).collect()
    }
}

/// Whether a case reached a law's assertion, with something at stake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    Checked,
    Skipped,
}

impl Trial {
    pub fn checked_if(had_something_at_stake: bool) -> Self {
        if had_something_at_stake { Self::Checked } else { Self::Skipped }
    }
}

/// Tries a law on the same `cases` inputs every time, and returns the first breach.
/// Fewer than `floor` checked cases is a breach too.
pub fn breach(cases: u32, floor: u32, law: impl Fn(&[u8]) -> Trial) -> Option<String> {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    };
    let checked = Cell::new(0);
    let result = TestRunner::new(config).run(&vec(any::<u8>(), 256..1024), |bytes| {
        checked.set(checked.get() + u32::from(law(&bytes) == Trial::Checked));
        Ok(())
    });
    let count = format!("{} of {cases} cases were checked, and {floor} must be", checked.get());
    println!("{count}");
    match result {
        Ok(()) => (checked.get() < floor).then_some(count),
        Err(error) => Some(error.to_string()),
    }
}
