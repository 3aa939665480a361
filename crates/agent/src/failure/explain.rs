//! Puts a failure into plain words that name the provider and a next step, and that never hold the key.

use std::time::Duration;

use flect_protocol::{
    ErrorCode::{NotFound, Rejected, Unauthorized, Unavailable, Unsupported},
    Problem, Provider,
    limits::{MAX_NAME_CHARS, shorten},
};

use super::{Cause, Failure};
use crate::{Endpoint, info};

const MAX_DETAIL_CHARS: usize = 240;
/// Servers often echo just the start or the end of a key.
const KEY_FRAGMENT_BYTES: usize = 8;
const CHECK_ADDRESS: &str = "Check its address in the model settings, then try again.";

impl Failure {
    /// `model` is absent when the request was not for one model.
    pub fn explain(&self, endpoint: &Endpoint, model: Option<&str>) -> Problem {
        let (subject, name) = match endpoint.provider() {
            Provider::Custom => ("The custom server", "the custom server"),
            provider => (info(provider).label, info(provider).label),
        };
        let url = shorten(endpoint.url(), MAX_NAME_CHARS);
        let said = self.quote(endpoint);
        let (code, message, help): (_, _, &str) = match self.cause {
            Cause::WrongKey if endpoint.key().is_none() => {
                (Unauthorized, format!("{subject} needs a key."), "Add one in the model settings.")
            }
            Cause::WrongKey => (
                Unauthorized,
                format!("{subject} did not accept the key."),
                "Copy the key again, or make a new one, and enter it in the model settings.",
            ),
            Cause::Forbidden => (
                Unauthorized,
                format!("{subject} does not allow this with your key.{said}"),
                "Check what your key and account may use, or choose another model.",
            ),
            Cause::NoCredit => (
                Unavailable,
                format!("{subject} says that your credit or allowance is used up."),
                "Add credit to your account there, wait until the allowance renews, or choose another model.",
            ),
            Cause::RateLimited => (
                Unavailable,
                format!("{subject} is getting too many requests from you and has reached its rate limit."),
                &format!("Wait {} and try again, or choose another model.", in_words(self.retry_after)),
            ),
            Cause::Busy => (
                Unavailable,
                format!("{subject} is busy or having trouble.{said}"),
                "Try again in a moment, or choose another model.",
            ),
            Cause::Unreachable => {
                (Unavailable, format!("Flect could not reach {name} at {url}.{said}"), how_to_reach(endpoint))
            }
            Cause::Cut => (
                Unavailable,
                format!("The reply from {name} was cut off, so Flect used none of it."),
                "Check your connection, then try again.",
            ),
            Cause::Stalled => {
                (Unavailable, format!("{subject} stopped answering."), "Try again, or choose another model.")
            }
            Cause::Garbled => (Unavailable, format!("Flect could not read the answer from {name}."), CHECK_ADDRESS),
            Cause::TooLarge => {
                (Unavailable, format!("{subject} sent an answer that is too large to read."), CHECK_ADDRESS)
            }
            Cause::Redirected => (
                Unavailable,
                format!("{subject} pointed to another address, which Flect does not follow with your key."),
                CHECK_ADDRESS,
            ),
            Cause::Overflow => (
                Rejected,
                format!("This is more than the model from {name} can take in at once."),
                match endpoint.provider() {
                    Provider::Lmstudio => "In LM Studio, load the model with a longer context, then try again.",
                    _ => "Send a shorter message, start a new conversation, or choose a larger model.",
                },
            ),
            Cause::NotFound => match model.map(|model| shorten(model, MAX_NAME_CHARS)) {
                Some(model) => {
                    (NotFound, format!("{subject} has no model called {model}.{said}"), "Choose another model.")
                }
                None => (NotFound, format!("{subject} has no list of models at {url}."), CHECK_ADDRESS),
            },
            Cause::NoTools => (
                Unsupported,
                format!("This model from {name} cannot use tools, so it cannot build apps.{said}"),
                "Choose another model.",
            ),
            Cause::Filtered => (
                Rejected,
                format!("{subject} declined to answer this request."),
                "Say it another way, or choose another model.",
            ),
            Cause::Refused => (
                Rejected,
                format!("{subject} refused the request.{said}"),
                "Try again, start a new conversation, or choose another model.",
            ),
        };
        Problem::new(code, message, help)
    }

    /// The detail on one line, as a bracketed aside, without any word that holds a piece of the key.
    fn quote(&self, endpoint: &Endpoint) -> String {
        let key = endpoint.key().unwrap_or_default().as_bytes();
        let fragment_bytes = KEY_FRAGMENT_BYTES.min(key.len()).max(1);
        let leaks = |word: &str| {
            key.windows(fragment_bytes).any(|piece| word.as_bytes().windows(fragment_bytes).any(|part| part == piece))
        };
        let words = self.detail.split(|letter: char| letter.is_whitespace() || letter.is_control());
        let words = words.filter(|word| !word.is_empty()).take(MAX_DETAIL_CHARS);
        let words = words.map(|word| shorten(word, MAX_DETAIL_CHARS));
        let line = words.map(|word| if leaks(&word) { "[key]".to_owned() } else { word }).collect::<Vec<_>>().join(" ");
        if line.is_empty() { line } else { format!(" ({})", shorten(&line, MAX_DETAIL_CHARS)) }
    }
}

fn how_to_reach(endpoint: &Endpoint) -> &'static str {
    match endpoint.provider() {
        Provider::Ollama => "Start Ollama, then try again.",
        Provider::Lmstudio => "Start the server in LM Studio, then try again.",
        Provider::Custom => "Check that the server is running and that its address is right, then try again.",
        _ => "Check your internet connection, then try again.",
    }
}

fn in_words(wait: Option<Duration>) -> String {
    match wait.unwrap_or_default().as_secs().div_ceil(60) {
        0 | 1 => "a minute".to_owned(),
        minutes @ 2..120 => format!("{minutes} minutes"),
        minutes => format!("{} hours", minutes.div_ceil(60)),
    }
}
