//! The audit's view of an assistant line's `message`, and of the `progress` line that can hold one.

use modelgate_core::client::transcript::{Line, Message};
use modelgate_core::host::json::Json;
use modelgate_core::model::price::Tokens;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::borrow::Cow;

#[derive(Deserialize)]
pub struct Body<'a, Content = Vec<Block<'a>>> {
    #[serde(borrow)]
    model: Option<Json<'a>>,
    pub id: Option<Json<'a>>,
    pub usage: Option<Usage<'a>>,
    pub content: Option<Content>,
}

#[derive(Deserialize)]
pub struct Block<'a> {
    #[serde(borrow)]
    pub id: Option<Json<'a>>,
    /// Only a tool call has one.
    pub name: Option<Json<'a>>,
    pub input: Option<Json<'a>>,
}

/// Its later additions stay unparsed, so that an odd one cannot cost the response.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Usage<'a> {
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    #[serde(borrow)]
    cache_creation: Option<Json<'a>>,
    speed: Option<Json<'a>>,
    iterations: Option<Json<'a>>,
    /// An iteration has these two.
    #[serde(rename = "type")]
    kind: Option<Json<'a>>,
    model: Option<Json<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lifetimes {
    ephemeral_5m_input_tokens: u32,
    ephemeral_1h_input_tokens: u32,
}

/// A `progress` line. Those about a subagent hold one of its lines.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress<'a> {
    #[serde(rename = "type", borrow)]
    kind: Json<'a>,
    pub data: ProgressData<'a>,
    #[serde(rename = "parentToolUseID")]
    pub call: Option<Json<'a>>,
    pub session_id: Option<Json<'a>>,
    pub cwd: Option<Json<'a>>,
    pub timestamp: Option<Json<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProgressData<'a> {
    #[serde(borrow)]
    pub agent_id: Option<Json<'a>>,
    pub message: Line<'a, Body<'a>>,
}

impl<Content> Message for Body<'_, Content> {
    fn model(&self) -> Option<Json<'_>> {
        self.model
    }
}

impl<'a> Body<'a> {
    /// Reads a line in one pass. Content of an odd shape costs a second, but never the response.
    pub fn line(text: &'a str) -> Option<Line<'a, Self>> {
        Line::parse(text).or_else(|| {
            let line: Line<Body<IgnoredAny>> = Line::parse(text)?;
            Some(line.map(|Body { model, id, usage, .. }| Self { model, id, usage, content: None }))
        })
    }
}

impl<'a> Progress<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok().filter(|line: &Self| line.kind.raw() == r#""progress""#)
    }
}

impl<'a> Usage<'a> {
    pub fn tokens(&self) -> Tokens {
        let lifetimes: Lifetimes = self
            .cache_creation
            .and_then(|lifetimes| serde_json::from_str(lifetimes.raw()).ok())
            .unwrap_or_default();
        let cache_write_1h = lifetimes.ephemeral_1h_input_tokens;
        // Behind some gateways only the sum is filled in, and five minutes is the default.
        let rest = self.cache_creation_input_tokens.unwrap_or(0).saturating_sub(cache_write_1h);
        Tokens {
            input: self.input_tokens.unwrap_or(0),
            output: self.output_tokens.unwrap_or(0),
            cache_read: self.cache_read_input_tokens.unwrap_or(0),
            cache_write_5m: rest.max(lifetimes.ephemeral_5m_input_tokens),
            cache_write_1h,
        }
    }

    pub fn is_fast(&self) -> bool {
        self.speed.is_some_and(|speed| speed.raw() == r#""fast""#)
    }

    /// Each time that an advisor was consulted, with its model. The response's own usage leaves
    /// those out.
    pub fn advice(&self) -> impl Iterator<Item = (Option<Cow<'a, str>>, Self)> {
        const ADVICE: &str = r#""advisor_message""#;
        let iterations = self.iterations.filter(|all| all.raw().contains(ADVICE));
        iterations
            .into_iter()
            .flat_map(Json::items)
            .filter_map(|iteration| serde_json::from_str::<Self>(iteration.raw()).ok())
            .filter(|usage| usage.kind.is_some_and(|kind| kind.raw() == ADVICE))
            .map(|usage| (usage.model.and_then(Json::text), usage))
    }
}
