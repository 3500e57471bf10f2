//! `[budget]`: the limits past which no new agent starts.

use toml::de::DeValue;

/// One layer's limits. Each is finite and not negative, and none has a default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    /// How many agents one prompt may start, by any route and at any depth.
    pub agents: Option<u32>,
    /// The session's cost in US dollars, as the client counts it.
    pub usd: Option<f64>,
    /// The percentage used of any of the plan's usage windows, up to 100.
    pub quota: Option<f64>,
}

pub(super) fn agents(value: &DeValue) -> Result<u32, String> {
    let count = amount(value, &[]).and_then(|count| count.to_string().parse().ok());
    count.ok_or_else(|| expected("a whole number of agents from 0 up, such as 25"))
}

pub(super) fn usd(value: &DeValue) -> Result<f64, String> {
    amount(value, &["$", "usd"]).ok_or_else(|| expected("US dollars from 0 up, such as 20 or 7.50"))
}

pub(super) fn quota(value: &DeValue) -> Result<f64, String> {
    let percent = amount(value, &["%"]).filter(|percent| *percent <= 100.0);
    let percent = percent.ok_or_else(|| expected("a percentage from 0 to 100, such as 90"))?;
    let is_plainly_percent = value.is_integer() || value.as_str().is_some_and(|s| s.contains('%'));
    if percent > 0.0 && percent <= 1.0 && !is_plainly_percent {
        let whole = (percent * 10_000.0).round() / 100.0;
        return Err(format!(
            "quota is a percentage; write {whole} for {whole}%, or \"{percent}%\" if you mean that"
        ));
    }
    Ok(percent)
}

/// Of two values for one limit, the stricter.
pub(super) fn lower<T: PartialOrd>(limit: &mut Option<T>, value: Option<T>) {
    if limit.is_none() || (value.is_some() && value < *limit) {
        *limit = value;
    }
}

/// A number from 0 up. In quotes, it may have one of `units` before or after it.
fn amount(value: &DeValue, units: &[&str]) -> Option<f64> {
    let number: f64 = match value {
        DeValue::Integer(whole) => i32::from_str_radix(whole.as_str(), whole.radix()).ok()?.into(),
        DeValue::Float(number) => number.as_str().parse().ok()?,
        DeValue::String(text) => {
            let text = text.trim().to_lowercase();
            let bare = |unit: &&str| text.strip_prefix(unit).or_else(|| text.strip_suffix(unit));
            units.iter().find_map(bare).unwrap_or(&text).trim().parse().ok()?
        }
        _ => return None,
    };
    // `abs` turns -0 into 0.
    (number.is_finite() && number >= 0.0).then_some(number.abs())
}

fn expected(what: &str) -> String {
    format!("expected {what}; for no limit, remove the line")
}
