//! One API response, and sums of them.

use super::{Millis, Place, ThreadKey};
use modelgate_core::model::ModelId;
use modelgate_core::model::price::{Cost, Price, Tokens};
use serde::Serialize;
use std::ops::AddAssign;
use std::sync::Arc;

/// One API response. There can be millions, so it is small.
pub struct Response {
    /// A hash of `message.id`.
    pub id: u64,
    pub time: Millis,
    pub place: Place,
    pub thread: ThreadKey,
    pub served: Arc<Served>,
    pub tokens: Tokens,
}

/// What many responses have in common.
pub struct Served {
    pub model: ModelId,
    pub requested: Option<ModelId>,
    /// The advisor that was on offer.
    pub advisor: Option<ModelId>,
    pub price: Option<Price>,
    pub source: Source,
}

/// Where a response is written down. Of two copies, the earlier kind is the original.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// An assistant line.
    OwnLine,
    /// A `progress` line of the parent, as clients of early 2026 wrote a subagent's replies.
    Progress,
    /// The usage of the response that consulted this advisor.
    Advisor,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Totals {
    pub responses: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    #[serde(rename = "usd")]
    pub cost: Cost,
}

impl Response {
    pub fn cost(&self) -> Cost {
        self.served.price.map_or(Cost::NO_PRICE, |price| price.cost(self.tokens))
    }

    pub fn is_advice(&self) -> bool {
        self.served.source == Source::Advisor
    }

    /// Whether the rules cannot tell the two apart.
    pub fn is_like(&self, other: &Self) -> bool {
        let (one, other) = (&self.served, &other.served);
        Arc::ptr_eq(one, other)
            || (&one.model, &one.requested, &one.advisor)
                == (&other.model, &other.requested, &other.advisor)
    }

    /// Takes the usage of another line of this response, if that is further along.
    pub fn catch_up(&mut self, other: &Self) {
        let progress = |it: &Self| (it.tokens.output, it.tokens.prompt(), it.cost());
        if progress(other) > progress(self) {
            self.tokens = other.tokens;
            // Only a response's last line may say that it was fast.
            if self.is_like(other) && self.served.source == other.served.source {
                self.served = Arc::clone(&other.served);
            }
        }
    }
}

impl Served {
    /// What was asked for, as far as the client says.
    pub fn asked(&self) -> &ModelId {
        self.requested.as_ref().unwrap_or(&self.model)
    }
}

impl Totals {
    pub fn of<'a>(responses: impl IntoIterator<Item = &'a Response>) -> Self {
        let mut totals = Self::default();
        responses.into_iter().for_each(|response| totals += response);
        totals
    }

    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens + self.cache_read_tokens + self.cache_write_tokens
    }

    /// What things are ordered by. Tokens tell apart those that have no price.
    pub fn weight(&self) -> (Cost, u64) {
        (self.cost, self.tokens())
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.responses += other.responses;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.cache_read_tokens += other.cache_read_tokens;
        self.cache_write_tokens += other.cache_write_tokens;
        self.cost += other.cost;
    }
}

impl AddAssign<&Response> for Totals {
    fn add_assign(&mut self, response: &Response) {
        *self += Self {
            responses: 1,
            input_tokens: response.tokens.input.into(),
            output_tokens: response.tokens.output.into(),
            cache_read_tokens: response.tokens.cache_read.into(),
            cache_write_tokens: response.tokens.cache_write(),
            cost: response.cost(),
        };
    }
}
