//! Times as people type and read them.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

/// A time with its offset, a local date or time, or a span ago such as `7d`.
pub fn parse(text: &str) -> Result<Timestamp, String> {
    let local = || TimeZone::system().to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let ago = || {
        Some(ZonedDateTime::now().checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp())
    };
    let expected = "expected a span such as 7d or 12h, a date such as 2026-09-06, or a time such as 2026-09-06T02:05:00Z";
    text.parse().ok().or_else(local).or_else(ago).ok_or_else(|| expected.to_owned())
}

/// Local time, to the second.
pub fn show(time: Timestamp) -> String {
    TimeZone::system().to_datetime(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
