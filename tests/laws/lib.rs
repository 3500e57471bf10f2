//! modelgate's laws, written once. Each takes bytes and panics if it does not hold.
//! Proptest feeds them seeded random bytes, and the fuzzers feed them their own.

pub mod bytes;
pub mod content;
pub mod policies;
pub mod scene;
pub mod scripts;
pub mod witnesses;

use arbitrary::Unstructured;
use proptest::collection::vec;
use proptest::prelude::any;
use proptest::test_runner::{Config, RngSeed, TestRunner};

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

/// Tries a law on the same `cases` inputs every time, and returns the first breach.
pub fn breach(cases: u32, law: impl Fn(&[u8])) -> Option<String> {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&vec(any::<u8>(), 256..1024), |bytes| {
        law(&bytes);
        Ok(())
    });
    result.err().map(|error| error.to_string())
}
