//! Gets one whole reply from a model: it waits out passing failures, and leaves out what the model refuses.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use flect_protocol::Provider;

use crate::{
    Endpoint, Item, Limits, Progress, ToolSpec,
    context::{self, Message, Reader},
    failure::{Cause, Failure},
    info,
    providers::{self, Abilities},
    wire::{self, Format, Listener, Reply, Request},
};

/// Longer conversations are slower and dearer, and models follow them less well.
const MAX_WINDOW_TOKENS: usize = 200_000;
const USUAL_WINDOW_TOKENS: usize = 128_000;
/// What most computers have the memory for.
const LOCAL_WINDOW_TOKENS: usize = 32_768;
/// An overflow teaches no smaller window than this: it may have had another cause, such as a large image.
const MIN_LEARNED_WINDOW_TOKENS: usize = 16_000;
const COMPATIBLE_OUTPUT_TOKENS: usize = 32_000;
const MODEST_OUTPUT_TOKENS: usize = 8192;
/// Each stall has already cost minutes.
const MAX_STALLED_ATTEMPTS: u32 = 2;

pub(crate) struct Prompt<'a> {
    pub instructions: &'a str,
    pub tools: &'a [ToolSpec],
    pub items: &'a [Item],
    /// Whether the person sees the reply as it streams.
    pub shown: bool,
}

/// Lasts for one turn.
pub(crate) struct Chat<'a> {
    endpoint: &'a Endpoint,
    model: &'a str,
    limits: &'a Limits,
    listener: Listener<'a>,
    abilities: Abilities,
    format: Format,
    takes_thoughts: bool,
    takes_output_limit: bool,
}

impl<'a> Chat<'a> {
    pub async fn open(endpoint: &'a Endpoint, model: &'a str, limits: &'a Limits, listener: Listener<'a>) -> Self {
        let abilities = providers::abilities(endpoint, model).await;
        let format = Format::of(endpoint.provider(), model);
        Self { endpoint, model, limits, listener, abilities, format, takes_thoughts: true, takes_output_limit: true }
    }

    pub fn model_id(&self) -> String {
        format!("{}/{}", info(self.endpoint.provider()).slug, self.model)
    }

    /// The window to plan with, given that `needed` tokens cannot be left out.
    pub fn window_tokens(&self, needed: usize) -> usize {
        let stated = self.abilities.window_tokens;
        let window = match self.endpoint.provider() {
            // Ollama reloads the model for each new size, so sizes come in large steps.
            Provider::Ollama => {
                (needed + needed / 3).next_power_of_two().max(LOCAL_WINDOW_TOKENS).min(stated.unwrap_or(usize::MAX))
            }
            Provider::Lmstudio => stated.unwrap_or(LOCAL_WINDOW_TOKENS),
            Provider::Anthropic | Provider::Gemini => stated.unwrap_or(MAX_WINDOW_TOKENS),
            _ => stated.unwrap_or(USUAL_WINDOW_TOKENS),
        };
        window.min(MAX_WINDOW_TOKENS)
    }

    /// Remembers, for later turns too, that a request of about this size was too large.
    pub fn overflowed_at(&mut self, tokens: usize) {
        let window_tokens = Some(tokens.max(MIN_LEARNED_WINDOW_TOKENS).min(self.window_tokens(tokens)));
        self.abilities.window_tokens = window_tokens;
        let known = self.endpoint.abilities(self.model).unwrap_or_default();
        self.endpoint.learn(self.model, Abilities { window_tokens, ..known });
    }

    pub async fn ask(&mut self, prompt: &Prompt<'_>) -> Result<Reply, Failure> {
        let listener = self.listener;
        let streamed = AtomicBool::new(false);
        let relay = |progress| {
            if prompt.shown {
                streamed.store(true, Ordering::Relaxed);
                listener(progress);
            }
        };
        let mut attempt = 1;
        loop {
            let request = self.request(prompt)?;
            let has_images = |message: &Message| matches!(message, Message::User { images, .. } if !images.is_empty());
            let sent_images = request.messages.iter().any(has_images);
            let failure = match wire::send(request, &relay).await {
                Ok(reply) => {
                    listener(Progress::Usage(reply.usage));
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            if streamed.swap(false, Ordering::Relaxed) {
                listener(Progress::Restarted);
            }
            if self.adapt(&failure, sent_images) {
                continue;
            }
            let Some(wait) = self.wait_after(attempt, &failure) else { return Err(failure) };
            attempt += 1;
            listener(Progress::Retrying { attempt, wait, problem: failure.explain(self.endpoint, Some(self.model)) });
            tokio::time::sleep(wait).await;
        }
    }

    fn request<'b>(&'b self, prompt: &Prompt<'b>) -> Result<Request<'b>, Failure> {
        let input_tokens = context::fixed_tokens(prompt.instructions, prompt.tools) + context::tokens(prompt.items);
        let window_tokens = self.window_tokens(input_tokens);
        // Ollama would cut the conversation short without saying so.
        if self.format == Format::Ollama && input_tokens >= window_tokens {
            return Err(Failure::new(Cause::Overflow));
        }
        let id = self.model_id();
        let reader = Reader {
            thoughts_of: self.takes_thoughts.then_some(id.as_str()),
            takes_images: self.abilities.takes_images != Some(false),
        };
        Ok(Request {
            endpoint: self.endpoint,
            format: self.format,
            model: self.model,
            instructions: prompt.instructions,
            tools: prompt.tools,
            messages: context::sendable(prompt.items, &reader),
            output_tokens: self.output_tokens(window_tokens.saturating_sub(input_tokens)),
            window_tokens,
            stall: self.limits.stall.unwrap_or(usual_stall(self.endpoint.provider())),
        })
    }

    /// A whole app is written in one call, so this is as much as the model can give.
    fn output_tokens(&self, free_tokens: usize) -> Option<usize> {
        let stated = self.abilities.output_tokens;
        match self.endpoint.provider() {
            Provider::Ollama => Some(free_tokens),
            Provider::Anthropic if !self.takes_output_limit => Some(MODEST_OUTPUT_TOKENS),
            _ if !self.takes_output_limit => None,
            Provider::Anthropic | Provider::Gemini => stated,
            // With no limit these give all that they can.
            Provider::Openai | Provider::Lmstudio => None,
            // With no limit some servers stop at 4,096 tokens, and OpenRouter wants credit for the model's maximum.
            Provider::Openrouter | Provider::Custom => Some(
                COMPATIBLE_OUTPUT_TOKENS.min(stated.unwrap_or(usize::MAX)).min(free_tokens.max(MODEST_OUTPUT_TOKENS)),
            ),
        }
    }

    /// Whether the next request will be without something that this one was refused for. Each change happens once.
    fn adapt(&mut self, failure: &Failure, sent_images: bool) -> bool {
        if sent_images && failure.blames_images() {
            self.abilities.takes_images = Some(false);
        } else if self.takes_output_limit && failure.blames_output_limit() {
            self.takes_output_limit = false;
        } else if self.takes_thoughts && failure.blames_thoughts() {
            self.takes_thoughts = false;
        } else if self.format == Format::Responses && failure.cause == Cause::NotFound {
            // A gateway in OpenAI's place often has only the older API.
            self.format = Format::ChatCompletions;
        } else {
            return false;
        }
        true
    }

    /// `None` when another attempt is not worth making.
    fn wait_after(&self, attempt: u32, failure: &Failure) -> Option<Duration> {
        let stalled_enough = failure.cause == Cause::Stalled && attempt >= MAX_STALLED_ATTEMPTS;
        if !failure.may_pass() || attempt >= self.limits.attempts || stalled_enough {
            return None;
        }
        let longest = self.limits.longest_wait;
        match failure.retry_after {
            Some(asked) => (asked <= longest).then_some(asked),
            None => {
                let doubled = self.limits.first_wait.saturating_mul(2u32.saturating_pow(attempt - 1)).min(longest);
                Some(doubled.mul_f64(0.7 + 0.4 * fastrand::f64()))
            }
        }
    }
}

fn usual_stall(provider: Provider) -> Duration {
    Duration::from_mins(match provider {
        // These keep a quiet stream alive.
        Provider::Anthropic | Provider::Openrouter => 3,
        // These are silent while the model thinks, and Gemini while it writes a call.
        Provider::Openai | Provider::Gemini | Provider::Custom => 6,
        // A laptop may first load the model, and then write a whole call before it sends any.
        Provider::Ollama | Provider::Lmstudio => 15,
    })
}
