//! Finds tool calls that a model wrote as text, as small models and badly set up servers do.
//!
//! A call is recovered only if it is whole and ends the reply. Anything else that looks like one is unreadable: it
//! does not run, and it does not pass for an answer.

use serde_json::{Deserializer, Value};

use crate::{ToolCall, ToolSpec};

/// What chat templates put around calls, longest first where one starts with another.
const WRAPPERS: [&str; 13] = [
    "<tool_call>",
    "</tool_call>",
    "<tools>",
    "</tools>",
    "[TOOL_CALLS]",
    "[TOOL_REQUEST]",
    "[END_TOOL_REQUEST]",
    "<|python_tag|>",
    "```json",
    "```",
    "[",
    "]",
    ",",
];
const CALL_MARKERS: [&str; 7] =
    ["<tool_call>", "</tool_call>", "<function=", "<invoke name=", "[TOOL_CALLS]", "[TOOL_REQUEST]", "```tool_code"];
const NAME_FIELDS: [&str; 2] = ["name", "tool"];
const ARGUMENT_FIELDS: [&str; 4] = ["arguments", "parameters", "args", "input"];
/// Each try can read to the end of the text.
const MAX_TRIES: usize = 64;

pub(crate) enum Written {
    Nothing,
    Calls { prose: String, calls: Vec<ToolCall> },
    Unreadable,
}

pub(crate) fn find(text: &str, tools: &[ToolSpec]) -> Written {
    let objects = text.match_indices('{').filter(|(start, _)| text[start + 1..].trim_start().starts_with('"'));
    let first_call = objects.take(MAX_TRIES).find(|(start, _)| read_call(&text[*start..], tools).is_some());
    let Some((start, _)) = first_call else {
        return if looks_like_call(text, tools) { Written::Unreadable } else { Written::Nothing };
    };
    let (mut rest, mut calls) = (&text[start..], Vec::new());
    while !rest.is_empty() {
        let Some((call, after)) = read_call(rest, tools) else { return Written::Unreadable };
        calls.push(call);
        rest = after.trim_start();
        while let Some(inner) = WRAPPERS.iter().find_map(|wrapper| rest.strip_prefix(wrapper)) {
            rest = inner.trim_start();
        }
    }
    let mut prose = text[..start].trim_end();
    while let Some(inner) = WRAPPERS.iter().find_map(|wrapper| prose.strip_suffix(wrapper)) {
        prose = inner.trim_end();
    }
    if looks_like_call(prose, tools) { Written::Unreadable } else { Written::Calls { prose: prose.to_owned(), calls } }
}

/// The call that `text` starts with, and what follows it.
fn read_call<'a>(text: &'a str, tools: &[ToolSpec]) -> Option<(ToolCall, &'a str)> {
    let mut values = Deserializer::from_str(text).into_iter::<Value>();
    let value = values.next()?.ok()?;
    let call = value.get("function").unwrap_or(&value);
    let name = NAME_FIELDS.iter().find_map(|field| call[field].as_str())?;
    let tool = tools.iter().find(|tool| tool.name == name)?;
    let arguments = ARGUMENT_FIELDS.iter().find_map(|field| call.get(field))?.clone();
    let call = ToolCall { id: String::new(), name: tool.name.clone(), arguments, signature: None };
    Some((call, &text[values.byte_offset()..]))
}

fn looks_like_call(text: &str, tools: &[ToolSpec]) -> bool {
    let tight: String = text.split_whitespace().collect();
    let is_written = |tool: &ToolSpec| {
        let name = &tool.name;
        NAME_FIELDS.iter().any(|field| tight.contains(&format!("\"{field}\":\"{name}\"")))
            || ["({", "{\""].iter().any(|opening| tight.contains(&format!("{name}{opening}")))
    };
    !tools.is_empty() && (CALL_MARKERS.iter().any(|marker| text.contains(marker)) || tools.iter().any(is_written))
}
