//! Why a request to a provider failed, in terms that decide what to do next.
//!
//! Providers share no error codes, and many causes show only in their words. All reading of those words is here.

mod explain;

use std::{
    error::Error,
    time::{Duration, SystemTime},
};

use reqwest::header::HeaderMap;
use serde_json::Value;

const WRONG_KEY: [&str; 5] =
    ["api_key_invalid", "api key not valid", "api key expired", "invalid_api_key", "authentication_error"];
const NO_CREDIT: [&str; 7] =
    ["insufficient_quota", "credit balance", "billing_hard_limit", "usage limits", "perday", "per-day", "limit: 0,"];
const OVERFLOW: [&str; 11] = [
    "context_length",
    "context length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "input is too long",
    "prompt too long",
    "maximum prompt length",
    "exceeds the maximum number of tokens",
    "reduce the length",
];
const NO_TOOLS: [&str; 3] = ["does not support tools", "support tool use", "enable-auto-tool-choice"];
const IMAGES: [&str; 4] = ["image", " vision", "multimodal", "multi-modal"];
const OUTPUT_LIMIT: [&str; 6] =
    ["max_tokens", "max_completion_tokens", "max_new_tokens", "maxoutputtokens", "in the completion", "in the output"];
const UNREADABLE_CALL: [&str; 3] = ["error parsing tool call", "xml syntax error", "expected element type"];
const THOUGHTS: [&str; 4] = ["signature", "encrypted", "reasoning_content", "`thinking`"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    WrongKey,
    Forbidden,
    NoCredit,
    RateLimited,
    Busy,
    Unreachable,
    /// The reply began and did not finish.
    Cut,
    Stalled,
    /// The answer is not in the provider's format.
    Garbled,
    /// The answer, or one event of it, is past Flect's limit.
    TooLarge,
    Overflow,
    NotFound,
    NoTools,
    Redirected,
    /// A safety filter stopped the request or the reply.
    Filtered,
    Refused,
}

/// Has no `Debug`: `detail` may hold the key until [`Failure::explain`] has removed it.
pub(crate) struct Failure {
    pub cause: Cause,
    pub retry_after: Option<Duration>,
    /// The provider's or the system's own words.
    detail: String,
    /// The whole error body, in lower case.
    body: String,
}

impl Failure {
    pub fn new(cause: Cause) -> Self {
        Self { cause, retry_after: None, detail: String::new(), body: String::new() }
    }

    pub fn caused_by(cause: Cause, error: &dyn Error) -> Self {
        Self { detail: flect_protocol::root_cause(error), ..Self::new(cause) }
    }

    pub fn from_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        // A gateway's error page says nothing about the request, whatever words it holds.
        let body = if body.trim_start().starts_with('<') { "" } else { body };
        let json = serde_json::from_str::<Value>(body).unwrap_or_default();
        let plain = if json.is_null() { body } else { "" };
        let detail = message_in(&json).unwrap_or(plain).to_owned();
        let body = body.to_lowercase();
        Self { cause: classify(status, &body), retry_after: retry_after(headers, &json), detail, body }
    }

    /// An error that arrived inside a stream that had begun well.
    pub fn from_event(event: &Value) -> Self {
        let error = event.get("error").filter(|error| error.is_object()).unwrap_or(event);
        let named = |name: &str| error["type"] == name || error["code"] == name;
        let status = match error["code"].as_u64() {
            Some(code @ 400..600) => code as u16,
            _ if named("rate_limit_error") || named("rate_limit_exceeded") => 429,
            _ if named("invalid_request_error") => 400,
            _ => 500,
        };
        Self::from_response(status, &HeaderMap::new(), &event.to_string())
    }

    pub fn may_pass(&self) -> bool {
        use Cause::*;
        matches!(self.cause, RateLimited | Busy | Unreachable | Cut | Stalled | Garbled)
    }

    pub fn blames_images(&self) -> bool {
        // Some local servers answer 500 to an image.
        matches!(self.cause, Cause::Refused | Cause::NotFound | Cause::Busy) && mentions(&self.body, &IMAGES)
    }

    pub fn blames_output_limit(&self) -> bool {
        matches!(self.cause, Cause::Refused | Cause::Overflow) && mentions(&self.body, &OUTPUT_LIMIT)
    }

    pub fn blames_call(&self) -> bool {
        mentions(&self.body, &UNREADABLE_CALL)
    }

    pub fn blames_thoughts(&self) -> bool {
        self.cause == Cause::Refused && mentions(&self.body, &THOUGHTS)
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::caused_by(transport_cause(&error), &error)
    }
}

impl From<genai::Error> for Failure {
    fn from(error: genai::Error) -> Self {
        match error {
            genai::Error::ChatResponse { body, .. } => Self::from_event(&body),
            genai::Error::WebStream { error, .. } => match error.downcast::<genai::Error>() {
                Ok(inner) => Self::from(*inner),
                Err(error) => Self::caused_by(Cause::Cut, &*error),
            },
            genai::Error::StreamParse { serde_error, .. } if serde_error.is_eof() => Self::new(Cause::Cut),
            // genai passes on a failed OpenAI response as a parse error that holds its message.
            genai::Error::StreamParse { serde_error, .. } if serde_error.is_data() => {
                Self::from_response(500, &HeaderMap::new(), &serde_error.to_string())
            }
            _ => Self::new(Cause::Garbled),
        }
    }
}

fn transport_cause(error: &reqwest::Error) -> Cause {
    match () {
        _ if error.is_connect() => Cause::Unreachable,
        _ if error.is_timeout() => Cause::Stalled,
        _ if error.is_request() => Cause::Unreachable,
        _ => Cause::Cut,
    }
}

fn classify(status: u16, body: &str) -> Cause {
    match status {
        300..=399 => Cause::Redirected,
        401 => Cause::WrongKey,
        402 => Cause::NoCredit,
        _ if mentions(body, &WRONG_KEY) => Cause::WrongKey,
        _ if mentions(body, &NO_CREDIT) => Cause::NoCredit,
        403 => Cause::Forbidden,
        413 => Cause::Overflow,
        // One request is larger than a minute's allowance, so waiting cannot help.
        429 if body.contains("request too large") => Cause::Overflow,
        429 => Cause::RateLimited,
        _ if mentions(body, &OVERFLOW) => Cause::Overflow,
        _ if mentions(body, &NO_TOOLS) => Cause::NoTools,
        404 | 405 => Cause::NotFound,
        408 | 500.. => Cause::Busy,
        _ => Cause::Refused,
    }
}

fn mentions(body: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| body.contains(phrase))
}

fn message_in(body: &Value) -> Option<&str> {
    ["/error/message", "/0/error/message", "/error", "/message", "/detail", ""]
        .iter()
        .find_map(|pointer| body.pointer(pointer)?.as_str())
}

fn retry_after(headers: &HeaderMap, body: &Value) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until =
        |date: &str| Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    // Gemini puts it in the body.
    let in_body = || {
        let delay = body["error"]["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
        seconds(delay.trim_end_matches('s'))
    };
    header("retry-after-ms")
        .and_then(|milliseconds| Some(seconds(milliseconds)? / 1000))
        .or_else(|| header("retry-after").and_then(|after| seconds(after).or_else(|| until(after))))
        .or_else(in_body)
}
