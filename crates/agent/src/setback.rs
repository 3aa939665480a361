//! Replies that arrive but cannot be used: what the model is told, and what the person is told if it keeps happening.

use flect_protocol::{ErrorCode, Problem};

use crate::{
    Item, Progress, ToolSpec,
    wire::{Finish, Listener, Reply},
    written_calls::{self, Written},
};

#[derive(Clone, Copy)]
pub(crate) enum Setback {
    TooLong,
    UnreadableCall,
    Empty,
}

impl Setback {
    /// Also turns calls that were written as text into real ones, and takes that text off the screen.
    pub fn find(reply: &mut Reply, specs: &[ToolSpec], previous: Option<&Item>, listener: Listener) -> Option<Self> {
        match reply.finish {
            Finish::OutputLimit => return Some(Self::TooLong),
            Finish::UnreadableCall => return Some(Self::UnreadableCall),
            Finish::Complete if !reply.calls.is_empty() => return None,
            Finish::Complete => {}
        }
        match written_calls::find(&reply.text, specs) {
            // Having done the work, a model may have nothing to add.
            Written::Nothing => {
                let worked = matches!(previous, Some(Item::ToolResult { failed: false, .. }));
                (reply.text.trim().is_empty() && !worked).then_some(Self::Empty)
            }
            Written::Unreadable => {
                listener(Progress::Restarted);
                Some(Self::UnreadableCall)
            }
            Written::Calls { prose, calls } => {
                listener(Progress::Restarted);
                if !prose.is_empty() {
                    listener(Progress::Text(prose.clone()));
                }
                (reply.text, reply.calls) = (prose, calls);
                None
            }
        }
    }

    pub fn note(self) -> Item {
        Item::note(match self {
            Self::TooLong => {
                "Your reply reached the output limit and was cut off, so none of its tool calls ran. Work in smaller \
                 parts: split the code into several short files and write one or two in each reply."
            }
            Self::UnreadableCall => {
                "Your reply held a tool call that could not be read, so nothing ran and nothing changed. Make the \
                 call again through the tool interface, with valid JSON arguments, and not as text."
            }
            Self::Empty => "Your reply was empty. Carry on with the request, or say why you cannot.",
        })
    }

    /// `model` starts a sentence.
    pub fn problem(self, model: &str) -> Problem {
        match self {
            Self::TooLong => Problem::rejected(
                format!("{model} kept writing more than fits in one reply."),
                "Ask for a smaller part first, or choose another model.",
            ),
            Self::UnreadableCall => Problem::new(
                ErrorCode::Unsupported,
                format!("{model} kept writing its changes in a form that Flect cannot use, so they were not made."),
                "Try again, or choose a model that is better with tools.",
            ),
            Self::Empty => {
                Problem::unavailable(format!("{model} gave no answer."), "Try again, or choose another model.")
            }
        }
    }
}
