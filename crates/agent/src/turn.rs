//! The agent loop: ask the model, run its tools, give it the results, and repeat until it has finished.

use std::time::Duration;

use flect_protocol::{Problem, Result, TokenUse};
use tokio_util::sync::CancellationToken;

use crate::{Endpoint, Item, Tools, Transcript};

pub struct Turn<'a> {
    pub endpoint: &'a Endpoint,
    /// The model's name, without the provider's slug.
    pub model: &'a str,
    pub instructions: &'a str,
    /// Ends with the person's message, or is a failed turn that is being tried again.
    pub transcript: Transcript,
    pub tools: &'a dyn Tools,
    pub progress: &'a (dyn Fn(Progress) + Send + Sync),
    pub cancel: CancellationToken,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    /// The next piece of the reply.
    Text(String),
    /// The model has begun to write a call. It runs only if the whole reply arrives.
    ToolCallStarted {
        name: String,
    },
    /// Attempt number `attempt` (2 for the first retry) starts after `wait`.
    Retrying {
        attempt: u32,
        wait: Duration,
        problem: Problem,
    },
    /// Discard the text and the started calls that were streamed in this step.
    Restarted,
    Summarising,
    /// What one model call used.
    Usage(TokenUse),
    /// Append this to the stored transcript.
    Record(Item),
}

/// How long a turn keeps trying.
#[derive(Debug, Clone)]
pub struct Limits {
    /// Replies from the model in one turn.
    pub steps: usize,
    /// Tries for one reply, the first included.
    pub attempts: u32,
    /// The wait before the first retry. It doubles each time.
    pub first_wait: Duration,
    /// A provider that asks for a longer wait than this is not tried again.
    pub longest_wait: Duration,
    /// The silence that counts as a stall, instead of the one that suits the provider.
    pub stall: Option<Duration>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            steps: 60,
            attempts: 4,
            first_wait: Duration::from_secs(1),
            longest_wait: Duration::from_secs(20),
            stall: None,
        }
    }
}

/// Runs one turn to its end. Whatever the outcome, the recorded transcript can be sent again.
pub async fn run_turn(turn: Turn<'_>) -> Result<()> {
    run_turn_within(turn, &Limits::default()).await
}

pub async fn run_turn_within(turn: Turn<'_>, _limits: &Limits) -> Result<()> {
    Err(Problem::unavailable(format!("Flect cannot use {} yet.", turn.model), "Try again later."))
}
