//! Builds genai's request. It depends on nothing but its input, so each request begins with the bytes of the last.

use flect_protocol::Provider;
use genai::{
    Headers, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{self, CacheControl, ChatMessage, ChatOptions, ChatRequest, ChatRole, ContentPart, Tool, ToolResponse},
    resolver::{self, AuthData},
};
use serde_json::json;

use super::{Format, Request};
use crate::{
    Thought, ToolCall, ToolSpec,
    context::{Answer, Message, OWN_ID_PREFIX},
};

/// What Gemini accepts for a call that it did not sign.
const UNSIGNED: &str = "skip_thought_signature_validator";

pub(super) fn target(request: &Request, base: &str) -> ServiceTarget {
    let (adapter, name) = match request.format {
        Format::Anthropic => (AdapterKind::Anthropic, request.model),
        Format::Gemini => (AdapterKind::Gemini, request.model),
        // genai would take the `-max` of `qwen3-max` for a reasoning effort, so the real name goes in the body.
        Format::Responses => (AdapterKind::OpenAIResp, "model"),
        Format::ChatCompletions | Format::Ollama => (AdapterKind::OpenAI, "model"),
    };
    let auth = match request.endpoint.key() {
        None if request.format == Format::ChatCompletions => {
            AuthData::RequestOverride { url: format!("{base}/chat/completions"), headers: Headers::default() }
        }
        key => AuthData::from_single(key.unwrap_or_default()),
    };
    ServiceTarget {
        endpoint: resolver::Endpoint::from_owned(format!("{base}/")),
        auth,
        model: ModelIden::new(adapter, name),
    }
}

pub(super) fn options(request: &Request) -> ChatOptions {
    let model = request.model;
    let extra_body = match request.format {
        // genai would also ask for reasoning summaries, which OpenAI refuses to unverified organisations.
        Format::Responses => Some(json!({ "model": model, "reasoning": {} })),
        // genai cannot mark single messages here; given this, OpenRouter marks the last one itself.
        Format::ChatCompletions
            if request.endpoint.provider() == Provider::Openrouter && model.starts_with("anthropic/") =>
        {
            Some(json!({ "model": model, "cache_control": { "type": "ephemeral" } }))
        }
        Format::ChatCompletions => Some(json!({ "model": model })),
        _ => None,
    };
    ChatOptions {
        max_tokens: request.output_tokens.and_then(|tokens| tokens.try_into().ok()),
        capture_usage: Some(true),
        capture_tool_calls: Some(request.format != Format::ChatCompletions),
        capture_reasoning_content: Some(matches!(request.format, Format::Anthropic | Format::Responses)),
        extra_body,
        ..ChatOptions::default()
    }
}

pub(super) fn conversation(request: Request) -> ChatRequest {
    let Request { format, model, instructions, .. } = request;
    let mut messages: Vec<_> = request.messages.into_iter().map(|message| convert(message, format, model)).collect();
    let mut system = (!instructions.trim().is_empty()).then(|| instructions.to_owned());
    if format == Format::Anthropic {
        mark_for_cache(&mut messages);
        // Tools come before the instructions, so this mark covers both, across conversations too.
        messages.splice(..0, system.take().map(|text| ChatMessage::system(text).with_options(CacheControl::Ephemeral)));
    }
    let tools = (!request.tools.is_empty()).then(|| request.tools.iter().map(|spec| tool(spec, format)).collect());
    ChatRequest { system, tools, ..ChatRequest::new(messages) }
}

/// Marks the end of this request, to be written, and the end of the one before it, to be read.
fn mark_for_cache(messages: &mut [ChatMessage]) {
    let last_reply = messages.iter().rposition(|message| message.role == ChatRole::Assistant);
    for end in [last_reply, Some(messages.len())].into_iter().flatten() {
        if let Some(message) = messages[..end].last_mut() {
            message.options = Some(CacheControl::Ephemeral.into());
        }
    }
}

fn tool(spec: &ToolSpec, format: Format) -> Tool {
    let tool = Tool::new(spec.name.as_str()).with_description(&spec.description).with_schema(spec.schema.clone());
    // Left unsaid, the Responses API makes every optional argument required.
    if format == Format::Responses { tool.with_strict(false) } else { tool }
}

fn convert(message: Message, format: Format, model: &str) -> ChatMessage {
    match message {
        Message::User { text, images } => {
            let images =
                images.into_iter().map(|image| ContentPart::from_binary_base64(image.media_type, image.base64, None));
            ChatMessage::user(std::iter::once(ContentPart::Text(text)).chain(images).collect::<Vec<_>>())
        }
        Message::Assistant { text, mut calls, thoughts } => {
            if format == Format::Gemini
                && !model.starts_with("gemini-2")
                && let Some(first) = calls.first_mut()
            {
                first.signature.get_or_insert_with(|| UNSIGNED.to_owned());
            }
            let mut parts: Vec<_> = thoughts.into_iter().flat_map(thought_parts).collect();
            parts.extend((!text.is_empty()).then_some(ContentPart::Text(text)));
            parts.extend(calls.into_iter().map(|call| call_part(call, format)));
            ChatMessage::assistant(parts)
        }
        Message::Answers(answers) => {
            ChatMessage::tool(answers.into_iter().map(|answer| answer_part(answer, format)).collect::<Vec<_>>())
        }
    }
}

fn thought_parts(thought: Thought) -> impl Iterator<Item = ContentPart> {
    let parts = [
        thought.signature.map(ContentPart::ThoughtSignature),
        thought.text.map(ContentPart::ReasoningContent),
        thought.block.map(|block| ContentPart::from_custom(block, None)),
    ];
    parts.into_iter().flatten()
}

fn call_part(call: ToolCall, format: Format) -> ContentPart {
    ContentPart::ToolCall(chat::ToolCall {
        call_id: wire_id(call.id, format),
        fn_name: call.name,
        fn_arguments: call.arguments,
        thought_signatures: call.signature.map(|signature| vec![signature]),
    })
}

fn answer_part(answer: Answer, format: Format) -> ContentPart {
    if format == Format::Anthropic && answer.failed {
        let block =
            json!({ "type": "tool_result", "tool_use_id": answer.id, "content": answer.text, "is_error": true });
        return ContentPart::from_custom(block, None);
    }
    ToolResponse::new(wire_id(answer.id, format), answer.text).with_fn_name(answer.name).into()
}

/// Gemini pairs by order where it gave no id, and genai leaves an empty id out.
fn wire_id(id: String, format: Format) -> String {
    if format == Format::Gemini && id.starts_with(OWN_ID_PREFIX) { String::new() } else { id }
}
