//! List prices, and amounts of money.

use super::ModelId;
use serde::{Deserialize, Serialize, Serializer};
use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;
use std::sync::LazyLock;

/// The built-in prices.
#[expect(clippy::expect_used, reason = "the table is built in, and every audit test reads it")]
pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    serde_json::from_str(include_str!("prices.json")).expect("prices.json is a price table")
});

/// ccusage charges this tier only on each kind's tokens beyond it. The audit agrees with ccusage.
const TIER_ON_THE_EXCESS: u32 = 200_000;
/// Anthropic's rule for an hour's cache write, where the list gives no rate for it.
const HOUR_WRITE_OVER_INPUT: f64 = 2.0;

/// Every model's price.
#[derive(Deserialize, Serialize)]
pub struct Table {
    /// When the prices were read.
    pub date: String,
    /// From where.
    pub source: String,
    #[serde(skip_serializing)]
    models: BTreeMap<String, Row>,
}

#[derive(Deserialize)]
struct Row {
    #[serde(flatten)]
    rates: Rates,
    long: Option<LongContext>,
    /// The multiplier of fast mode.
    fast: Option<f64>,
    /// The multiplier of Bedrock's regional endpoints.
    regional: Option<f64>,
}

#[derive(Deserialize)]
struct LongContext {
    above: u32,
    #[serde(flatten)]
    rates: Rates,
}

/// Dollars per million tokens.
#[derive(Deserialize)]
struct Rates {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write_5m: f64,
    cache_write_1h: Option<f64>,
}

/// The tokens of one response.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs, reason = "they are the API's own kinds")]
pub struct Tokens {
    pub input: u32,
    pub output: u32,
    pub cache_read: u32,
    pub cache_write_5m: u32,
    pub cache_write_1h: u32,
}

/// What one model costs, at one speed and endpoint.
#[derive(Clone, Copy)]
pub struct Price {
    row: &'static Row,
    multiplier: f64,
}

/// A sum of list prices. It is a whole number, so the order of adding does not change it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    nanodollars: u64,
    /// Whether it leaves out a response whose model has no price.
    is_partial: bool,
}

impl Tokens {
    fn map(self, change: impl Fn(u32) -> u32) -> Self {
        Self {
            input: change(self.input),
            output: change(self.output),
            cache_read: change(self.cache_read),
            cache_write_5m: change(self.cache_write_5m),
            cache_write_1h: change(self.cache_write_1h),
        }
    }

    /// Everything but the output.
    pub fn prompt(self) -> u64 {
        u64::from(self.input) + u64::from(self.cache_read) + self.cache_write()
    }

    /// Both lifetimes together.
    pub fn cache_write(self) -> u64 {
        u64::from(self.cache_write_5m) + u64::from(self.cache_write_1h)
    }
}

impl Price {
    /// The price of exactly this model. A neighbouring version's would be a guess.
    pub fn of(id: &ModelId, is_fast: bool) -> Option<Self> {
        let (model, spelling) = (id.model()?, id.as_str().to_lowercase());
        let (_, row) = TABLE.models.iter().find(|(name, _)| {
            ModelId::new(name).model() == Some(model)
                && (model.version.is_some() || spelling.contains(*name))
        })?;
        let is_fast = is_fast || spelling.ends_with("-fast");
        let is_regional = spelling.contains(".anthropic.") && !spelling.contains("global.");
        let multipliers = [row.fast.filter(|_| is_fast), row.regional.filter(|_| is_regional)];
        Some(Self { row, multiplier: multipliers.into_iter().flatten().product() })
    }

    /// The newest model of a family that has a price, which is what the family's alias gives.
    pub fn newest(family: &str) -> Option<(ModelId, Self)> {
        let models = TABLE.models.keys().map(|name| ModelId::new(name));
        let newest = models
            .filter(|id| id.model().is_some_and(|model| model.family == family))
            .max_by_key(|id| id.model().and_then(|model| model.version))?;
        Self::of(&newest, false).map(|price| (newest, price))
    }

    /// What one response costs.
    pub fn cost(self, tokens: Tokens) -> Cost {
        let usual = &self.row.rates;
        let microdollars = match &self.row.long {
            Some(LongContext { above: TIER_ON_THE_EXCESS, rates }) => {
                let excess = tokens.map(|count| count.saturating_sub(TIER_ON_THE_EXCESS));
                usual.charge(tokens) - usual.charge(excess) + rates.charge(excess)
            }
            Some(long) if tokens.prompt() > long.above.into() => long.rates.charge(tokens),
            _ => usual.charge(tokens),
        };
        let nanodollars = (microdollars * self.multiplier * 1e3).round() as u64;
        Cost { nanodollars, is_partial: false }
    }
}

impl Rates {
    /// In millionths of a dollar.
    fn charge(&self, tokens: Tokens) -> f64 {
        let cache_write_1h = self.cache_write_1h.unwrap_or(self.input * HOUR_WRITE_OVER_INPUT);
        f64::from(tokens.input) * self.input
            + f64::from(tokens.output) * self.output
            + f64::from(tokens.cache_read) * self.cache_read
            + f64::from(tokens.cache_write_5m) * self.cache_write_5m
            + f64::from(tokens.cache_write_1h) * cache_write_1h
    }
}

impl Cost {
    /// The cost of a response whose model is not in the table.
    pub const NO_PRICE: Self = Self { nanodollars: 0, is_partial: true };

    /// In dollars.
    pub fn usd(self) -> f64 {
        self.nanodollars as f64 / 1e9
    }

    /// This as a fraction of `whole`; 0 if the whole is nothing.
    pub fn share_of(self, whole: Self) -> f64 {
        self.nanodollars as f64 / whole.nanodollars.max(1) as f64
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.nanodollars = self.nanodollars.saturating_add(other.nanodollars);
        self.is_partial = self.is_partial || other.is_partial;
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        let mut sum = Self::default();
        costs.for_each(|cost| sum += cost);
        sum
    }
}

/// `$1,204.50`, with a `+` if something in it has no price.
impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cents = (self.usd() * 100.0).round() as u64;
        let more = if self.is_partial { "+" } else { "" };
        match cents {
            _ if *self == Self::NO_PRICE => f.write_str("no price"),
            0 if self.nanodollars > 0 => write!(f, "<$0.01{more}"),
            _ => write!(f, "${}.{:02}{more}", grouped(cents / 100), cents % 100),
        }
    }
}

fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// Dollars, or null if nothing in it has a price.
impl Serialize for Cost {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (*self != Self::NO_PRICE).then(|| self.usd()).serialize(serializer)
    }
}
