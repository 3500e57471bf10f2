//! The audit's view of a line's `message`.

use modelgate_core::client::transcript::{Line, Message};
use modelgate_core::host::json::Json;
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Deserialize)]
pub struct Body<'a, Content = Vec<Block<'a>>> {
    #[serde(borrow)]
    model: Option<Json<'a>>,
    pub id: Option<Json<'a>>,
    usage: Option<Usage>,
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

#[derive(Clone, Copy, Default, Deserialize)]
struct Usage {
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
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

    pub fn tokens(&self) -> [u32; 4] {
        let Usage {
            input_tokens,
            output_tokens,
            cache_read_input_tokens,
            cache_creation_input_tokens,
        } = self.usage.unwrap_or_default();
        [input_tokens, output_tokens, cache_read_input_tokens, cache_creation_input_tokens]
            .map(Option::unwrap_or_default)
    }
}
