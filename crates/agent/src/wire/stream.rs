//! Reads a reply through genai.
//!
//! When a connection closes early, its Anthropic and chat adapters just stop, while its Gemini and Responses adapters
//! report an ordinary end. Only a stop reason shows that a reply is whole.

use std::{collections::HashSet, sync::Arc};

use flect_protocol::TokenUse;
use futures::StreamExt;
use genai::chat::{ChatStreamEvent, ContentPart, StopReason, StreamEnd, Usage};
use parking_lot::Mutex;

use super::{Finish, Format, Listener, Reply, Request, frames::Frames, relay::Relay, request};
use crate::{
    Progress, Thought, ToolCall,
    failure::{Cause, Failure},
    providers::http,
};

pub(super) async fn send(request: Request<'_>, listener: Listener<'_>) -> Result<Reply, Failure> {
    let (relay, port) = Relay::open().await.map_err(|error| Failure::caused_by(Cause::Unreachable, &error))?;
    let carrying = relay.carry(port, request.endpoint, request.stall);
    let outcome = tokio::select! {
        biased;
        outcome = read(request, &relay.url, listener) => outcome,
        Err(error) = carrying => Err(Failure::caused_by(Cause::Cut, &error)),
    };
    outcome.map_err(|failure| match failure.cause {
        Cause::Cut | Cause::Garbled => relay.failure().unwrap_or(failure),
        _ => failure,
    })
}

async fn read(request: Request<'_>, url: &str, listener: Listener<'_>) -> Result<Reply, Failure> {
    let format = request.format;
    let frames = Arc::new(Mutex::new(Frames::default()));
    let tap = Arc::clone(&frames);
    let options = request::options(&request).with_raw_frame_fn(move |_, frame| tap.lock().read(format, frame.data));
    let client = genai::Client::builder().with_reqwest(http::direct_client().await?).build()?;
    let target = request::target(&request, url);
    let mut events = client.exec_chat_stream(target, request::conversation(request), Some(&options)).await?.stream;

    let mut reply = Reply::default();
    let mut started = HashSet::new();
    let (mut name, mut arguments) = (String::new(), String::new());
    let mut end = None;
    while let Some(event) = events.next().await {
        if frames.lock().filtered {
            return Err(Failure::new(Cause::Filtered));
        }
        match event? {
            ChatStreamEvent::Chunk(chunk) if !chunk.content.is_empty() => {
                reply.text.push_str(&chunk.content);
                listener(Progress::Text(chunk.content));
            }
            ChatStreamEvent::ToolCallChunk(chunk) => {
                let call = chunk.tool_call;
                if !call.fn_name.is_empty() && started.insert(call.call_id) {
                    listener(Progress::ToolCallStarted { name: call.fn_name.clone() });
                }
                if let serde_json::Value::String(more) = call.fn_arguments {
                    // Where genai does not gather a call, it gives only the new piece, and a name only with the first.
                    if format != Format::ChatCompletions || !call.fn_name.is_empty() {
                        (name, arguments) = (call.fn_name, String::new());
                    }
                    arguments.push_str(&more);
                    listener(Progress::ToolCallGrew { name: name.clone(), arguments: arguments.clone() });
                }
            }
            ChatStreamEvent::End(ended) => end = Some(ended),
            _ => {}
        }
    }

    let frames = std::mem::take(&mut *frames.lock());
    let reason = match format {
        Format::ChatCompletions => complete_from_frames(&mut reply, frames, end.is_some()),
        _ => end.and_then(|end| complete_from_end(&mut reply, end, format)),
    };
    reply.finish = finish(reason)?;
    Ok(reply)
}

fn finish(reason: Option<StopReason>) -> Result<Finish, Failure> {
    match reason.ok_or(Failure::new(Cause::Cut))? {
        StopReason::Completed(_) | StopReason::ToolCall(_) | StopReason::StopSequence(_) => Ok(Finish::Complete),
        StopReason::MaxTokens(_) => Ok(Finish::OutputLimit),
        StopReason::ContentFilter(_) => Err(Failure::new(Cause::Filtered)),
        StopReason::Other(reason) => match reason.as_str() {
            "eos" | "eos_token" | "end" => Ok(Finish::Complete),
            "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" => Ok(Finish::UnreadableCall),
            _ => Err(Failure::new(Cause::Cut)),
        },
    }
}

/// Compatible servers leave out either the stop reason or the closing `[DONE]`. A tool call needs the reason.
fn complete_from_frames(reply: &mut Reply, frames: Frames, closed: bool) -> Option<StopReason> {
    reply.usage = frames.usage;
    reply.thoughts = frames.thoughts();
    reply.calls = frames.calls();
    let plain_ending = (closed && reply.calls.is_empty()).then(|| "stop".to_owned());
    frames.stop_reason.or(plain_ending).map(StopReason::from)
}

fn complete_from_end(reply: &mut Reply, end: StreamEnd, format: Format) -> Option<StopReason> {
    reply.usage = end.captured_usage.map(token_use).unwrap_or_default();
    let signs_calls = format == Format::Gemini;
    for part in end.captured_content.unwrap_or_default() {
        match part {
            ContentPart::ToolCall(call) => reply.calls.push(ToolCall {
                id: call.call_id,
                name: call.fn_name,
                arguments: call.fn_arguments,
                signature: call.thought_signatures.into_iter().flatten().next().filter(|_| signs_calls),
            }),
            ContentPart::ThoughtSignature(signature) if !signs_calls => {
                reply.thoughts.push(Thought { signature: Some(signature), ..Thought::default() });
            }
            // Follows the signature that it belongs to.
            ContentPart::ReasoningContent(text) => {
                if let Some(thought) = reply.thoughts.last_mut() {
                    thought.text = Some(text);
                }
            }
            ContentPart::Custom(part) => reply.thoughts.push(Thought { block: Some(part.data), ..Thought::default() }),
            _ => {}
        }
    }
    end.captured_stop_reason
}

fn token_use(usage: Usage) -> TokenUse {
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| tokens.try_into().ok()).unwrap_or(0);
    TokenUse {
        calls: 1,
        input: count(usage.prompt_tokens),
        cached: count(usage.prompt_tokens_details.and_then(|details| details.cached_tokens)),
        output: count(usage.completion_tokens),
    }
}
