//! Reads from a stream's raw frames what genai loses.
//!
//! Its chat adapter drops calls that have no index, doubles a call whose index starts at 1, misses usage that comes
//! beside an empty choice, and forgets the reasoning that OpenRouter and others want back.

use flect_protocol::TokenUse;
use serde_json::Value;

use super::Format;
use crate::{Thought, ToolCall};

#[derive(Default)]
pub(super) struct Frames {
    /// A safety filter stepped in. genai gives no cause for that from Gemini, and takes OpenAI's for the output limit.
    pub filtered: bool,
    pub stop_reason: Option<String>,
    pub usage: TokenUse,
    calls: Vec<PartialCall>,
    reasoning: String,
    reasoning_blocks: Vec<Value>,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
}

impl Frames {
    pub fn read(&mut self, format: Format, data: &str) {
        let parse = || serde_json::from_str::<Value>(data).unwrap_or_default();
        match format {
            Format::ChatCompletions => self.read_chat(&parse()),
            Format::Gemini => self.filtered |= parse()["promptFeedback"]["blockReason"].is_string(),
            Format::Responses if data.contains("content_filter") => {
                self.filtered |= parse()["response"]["incomplete_details"]["reason"] == "content_filter";
            }
            _ => {}
        }
    }

    pub fn calls(&self) -> Vec<ToolCall> {
        let call = |call: &PartialCall| ToolCall {
            id: call.id.clone(),
            name: call.name.clone(),
            arguments: call.arguments.as_str().into(),
            signature: None,
        };
        self.calls.iter().map(call).collect()
    }

    /// Servers want reasoning back only beside the calls that it led to.
    pub fn thoughts(&self) -> Vec<Thought> {
        if self.calls.is_empty() {
            return Vec::new();
        }
        let text =
            (!self.reasoning.is_empty()).then(|| Thought { text: Some(self.reasoning.clone()), ..Thought::default() });
        let blocks =
            self.reasoning_blocks.iter().map(|block| Thought { block: Some(block.clone()), ..Thought::default() });
        text.into_iter().chain(blocks).collect()
    }

    fn read_chat(&mut self, frame: &Value) {
        let (usage, choice) = (&frame["usage"], &frame["choices"][0]);
        if let Some(input) = usage["prompt_tokens"].as_u64() {
            let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
            self.usage = TokenUse { calls: 1, input, cached, output: usage["completion_tokens"].as_u64().unwrap_or(0) };
        }
        if let Some(reason) = filled(&choice["finish_reason"]) {
            self.stop_reason = Some(reason.to_owned());
        }
        let delta = &choice["delta"];
        self.reasoning.push_str(delta["reasoning_content"].as_str().unwrap_or_default());
        for piece in delta["reasoning_details"].as_array().into_iter().flatten() {
            self.add_reasoning(piece);
        }
        for piece in delta["tool_calls"].as_array().into_iter().flatten() {
            self.add_to_call(piece);
        }
    }

    fn add_to_call(&mut self, piece: &Value) {
        let (index, id, name) = (piece["index"].as_u64(), filled(&piece["id"]), filled(&piece["function"]["name"]));
        // Some servers give every call the same index, or none, so a named piece with a new id starts a call too.
        let continues = |call: &PartialCall| {
            let same_id = id.map_or(index.is_some(), |id| id == call.id);
            call.index == index && (name.is_none() || call.name.is_empty() || same_id)
        };
        let position = self.calls.iter().rposition(continues).unwrap_or_else(|| {
            self.calls.push(PartialCall { index, id: id.unwrap_or_default().to_owned(), ..PartialCall::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[position];
        if let Some(name) = name {
            name.clone_into(&mut call.name);
        }
        match &piece["function"]["arguments"] {
            Value::String(more) => call.arguments.push_str(more),
            Value::Null => {}
            whole => call.arguments = whole.to_string(),
        }
    }

    /// A block's text comes in pieces, and its signature last.
    fn add_reasoning(&mut self, piece: &Value) {
        let field = if piece["type"] == "reasoning.summary" { "summary" } else { "text" };
        let open_block = self.reasoning_blocks.last_mut().filter(|block| {
            let same = block["type"] == piece["type"] && block["index"] == piece["index"];
            same && block["data"].is_null() && filled(&block["signature"]).is_none()
        });
        let Some(block) = open_block else {
            self.reasoning_blocks.extend(piece.is_object().then(|| piece.clone()));
            return;
        };
        match (&mut block[field], piece[field].as_str()) {
            (Value::String(text), Some(more)) => text.push_str(more),
            (missing, Some(first)) => *missing = first.into(),
            _ => {}
        }
        if let Some(signature) = filled(&piece["signature"]) {
            block["signature"] = signature.into();
        }
    }
}

fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
