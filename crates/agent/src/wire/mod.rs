//! One request to a model and its streamed reply, in any provider's format.
//!
//! A [`Reply`] exists only if the provider said that it had finished. A stream that merely ends is a failure.

mod body;
mod frames;
mod ollama;
mod relay;
mod request;
mod stream;

use std::time::Duration;

use flect_protocol::{Provider, TokenUse};
use genai::adapter::AdapterKind;

use crate::{Endpoint, Progress, Thought, ToolCall, ToolSpec, context::Message, failure::Failure};

pub(crate) type Listener<'a> = &'a (dyn Fn(Progress) + Send + Sync);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Anthropic,
    Responses,
    ChatCompletions,
    Gemini,
    Ollama,
}

impl Format {
    pub fn of(provider: Provider, model: &str) -> Self {
        match provider {
            Provider::Anthropic => Self::Anthropic,
            Provider::Gemini => Self::Gemini,
            Provider::Ollama => Self::Ollama,
            Provider::Openai if matches!(AdapterKind::from_model(model), Ok(AdapterKind::OpenAIResp)) => {
                Self::Responses
            }
            _ => Self::ChatCompletions,
        }
    }
}

pub(crate) struct Request<'a> {
    pub endpoint: &'a Endpoint,
    pub format: Format,
    pub model: &'a str,
    pub instructions: &'a str,
    pub tools: &'a [ToolSpec],
    pub messages: Vec<Message>,
    /// `None` leaves it to the provider, or for Anthropic to genai's table.
    pub output_tokens: Option<usize>,
    /// The window to ask Ollama for.
    pub window_tokens: usize,
    pub stall: Duration,
}

#[derive(Debug, Default)]
pub(crate) struct Reply {
    pub text: String,
    /// Empty unless the reply is [`Finish::Complete`].
    pub calls: Vec<ToolCall>,
    pub thoughts: Vec<Thought>,
    pub finish: Finish,
    pub usage: TokenUse,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Finish {
    #[default]
    Complete,
    OutputLimit,
    /// The provider could not read the tool call that its model wrote.
    UnreadableCall,
}

/// Reports the text and the calls as they arrive.
pub(crate) async fn send(request: Request<'_>, listener: Listener<'_>) -> Result<Reply, Failure> {
    let mut reply = match request.format {
        Format::Ollama => ollama::send(request, listener).await?,
        _ => stream::send(request, listener).await?,
    };
    if reply.finish != Finish::Complete {
        reply.calls.clear();
        reply.thoughts.clear();
    }
    reply.usage.calls = 1;
    Ok(reply)
}
