//! Ollama's chat API, spoken directly.
//!
//! genai's adapter cannot send `num_ctx`. Without it Ollama uses a small window and silently drops the start of the
//! conversation.

use flect_protocol::TokenUse;
use reqwest::Method;
use serde_json::{Value, json};

use super::{Finish, Listener, Reply, Request, body::Body};
use crate::{
    Progress, ToolCall,
    context::Message,
    failure::{Cause, Failure},
    providers::http,
};

pub(super) async fn send(request: Request<'_>, listener: Listener<'_>) -> Result<Reply, Failure> {
    match exchange(request, listener).await {
        // The same request would fail in the same way, so the model has to be told.
        Err(failure) if failure.blames_call() => {
            listener(Progress::Restarted);
            Ok(Reply { finish: Finish::UnreadableCall, ..Reply::default() })
        }
        outcome => outcome,
    }
}

async fn exchange(request: Request<'_>, listener: Listener<'_>) -> Result<Reply, Failure> {
    let url = format!("{}/api/chat", request.endpoint.url());
    let post = http::request(request.endpoint, Method::POST, &url).await?.json(&body(&request));
    let mut answer = Body::of(post, request.stall).await?;

    let mut reply = Reply::default();
    let mut line = Vec::new();
    while let Some(chunk) = answer.chunk().await? {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            line.extend_from_slice(piece);
            if piece.ends_with(b"\n") && read_line(&std::mem::take(&mut line), &mut reply, listener)? {
                return Ok(reply);
            }
        }
    }
    if read_line(&line, &mut reply, listener)? { Ok(reply) } else { Err(Failure::new(Cause::Cut)) }
}

fn body(request: &Request) -> Value {
    let mut messages = vec![json!({ "role": "system", "content": request.instructions })];
    for message in &request.messages {
        match message {
            Message::User { text, images } => {
                let images: Vec<_> = images.iter().map(|image| &image.base64).collect();
                messages.push(json!({ "role": "user", "content": text, "images": images }));
            }
            Message::Assistant { text, calls, thoughts } => {
                let call = |call: &ToolCall| json!({ "function": { "name": call.name, "arguments": call.arguments } });
                let calls: Vec<_> = calls.iter().map(call).collect();
                let thinking: String = thoughts.iter().filter_map(|thought| thought.text.as_deref()).collect();
                messages
                    .push(json!({ "role": "assistant", "content": text, "thinking": thinking, "tool_calls": calls }));
            }
            Message::Answers(answers) => messages.extend(
                answers
                    .iter()
                    .map(|answer| json!({ "role": "tool", "tool_name": answer.name, "content": answer.text })),
            ),
        }
    }
    let tools = request.tools.iter().map(|tool| {
        let function = json!({ "name": tool.name, "description": tool.description, "parameters": tool.schema });
        json!({ "type": "function", "function": function })
    });
    json!({
        "model": request.model,
        "stream": true,
        "options": { "num_ctx": request.window_tokens, "num_predict": request.output_tokens },
        "tools": tools.collect::<Vec<_>>(),
        "messages": messages,
    })
}

/// Whether this line ends the reply.
fn read_line(line: &[u8], reply: &mut Reply, listener: Listener) -> Result<bool, Failure> {
    if line.trim_ascii().is_empty() {
        return Ok(false);
    }
    let frame: Value = serde_json::from_slice(line)
        .map_err(|error| Failure::new(if error.is_eof() { Cause::Cut } else { Cause::Garbled }))?;
    if !frame["error"].is_null() {
        return Err(Failure::from_event(&frame));
    }
    if let Some(text) = frame["message"]["content"].as_str().filter(|text| !text.is_empty()) {
        reply.text.push_str(text);
        listener(Progress::Text(text.to_owned()));
    }
    if let Some(more) = frame["message"]["thinking"].as_str() {
        reply.thoughts.resize_with(1, Default::default);
        reply.thoughts[0].text.get_or_insert_default().push_str(more);
    }
    for call in frame["message"]["tool_calls"].as_array().into_iter().flatten() {
        let name = call["function"]["name"].as_str().unwrap_or_default().to_owned();
        listener(Progress::ToolCallStarted { name: name.clone() });
        let arguments = call["function"]["arguments"].clone();
        reply.calls.push(ToolCall { id: String::new(), name, arguments, signature: None });
    }
    let count = |field: &str| frame[field].as_u64().unwrap_or(0);
    reply.usage = TokenUse {
        calls: 1,
        input: count("prompt_eval_count"),
        cached: count("prompt_eval_cached_count"),
        output: count("eval_count"),
    };
    if frame["done_reason"] == "length" {
        reply.finish = Finish::OutputLimit;
    }
    Ok(frame["done"] == true)
}
