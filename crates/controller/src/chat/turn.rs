//! Runs turns: the person's message goes to the agent, and its progress into the conversation.

use std::sync::Arc;

use flect_agent::{Item, Progress, Turn, run_turn};
use flect_protocol::{MessageBody, Problem, Result, limits::MAX_MESSAGE_BYTES};
use parking_lot::Mutex;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use super::{
    Chat, THINKING, briefing,
    tools::{self, Toolbox},
};
use crate::{Controller, apps::App};

const MAX_NAME_WORDS: usize = 4;

impl Controller {
    pub(crate) fn send_message(self: &Arc<Self>, app: &Arc<App>, text: &str) -> Result<()> {
        let text = text.trim();
        if text.is_empty() || text.len() > MAX_MESSAGE_BYTES {
            return Err(Problem::invalid(
                format!("A message needs some text, and at most {} KiB of it.", MAX_MESSAGE_BYTES >> 10),
                "Put a long text in a file in the app's folder, and mention the file.",
            ));
        }
        self.take_turns(app, Some(text))?;
        self.apps.change_catalog(|catalog| {
            catalog.save_draft(app.workspace.id, "")?;
            name_from(text).map_or(Ok(()), |name| catalog.name_if_unnamed(app.workspace.id, &name))
        })
    }

    pub(crate) fn retry_turn(self: &Arc<Self>, app: &Arc<App>) -> Result<()> {
        match app.chat.page(None)?.messages.pop().map(|message| message.body) {
            Some(MessageBody::Failure { .. }) => self.take_turns(app, None),
            _ => Err(Problem::rejected("The last turn did not fail.", "Send a message instead.")),
        }
    }

    fn take_turns(self: &Arc<Self>, app: &Arc<App>, text: Option<&str>) -> Result<()> {
        let Some(cancel) = app.chat.begin_or_queue(text)? else { return Ok(()) };
        let mut next = Some((text.map(str::to_owned), cancel));
        let (controller, app) = (Arc::clone(self), Arc::clone(app));
        tokio::spawn(async move {
            while let Some((text, cancel)) = next {
                // In a task of its own, so that even a panic ends the turn and frees the conversation.
                let outcome = tokio::spawn(Arc::clone(&controller).take_turn(Arc::clone(&app), text, cancel)).await;
                let outcome = flect_protocol::Attempt::or_fail(outcome, "finish the turn").flatten();
                next = block_in_place(|| {
                    if let Err(problem) = app.chat.close_turn(outcome.err()) {
                        controller.announce(flect_protocol::Event::Notice { text: problem.to_string() });
                    }
                    app.chat.begin_next().map(|(text, cancel)| (Some(text), cancel))
                });
            }
        });
        Ok(())
    }

    async fn take_turn(self: Arc<Self>, app: Arc<App>, text: Option<String>, cancel: CancellationToken) -> Result<()> {
        let conversation = app.chat.inner.lock().conversation.clone();
        if let Some(text) = text {
            *app.turn_entry.lock() = None;
            block_in_place(|| {
                let briefing = briefing::workspace(&app, &mut app.chat.inner.lock().notes.seen);
                conversation.add_item(&Item::user(briefing + &text))
            })?;
        }
        let (endpoint, model) =
            cancel.run_until_cancelled(self.models.active()).await.ok_or_else(flect_agent::stopped)??;

        // A conversation that cannot be stored must not go on as if it were.
        let storage_failure = Mutex::new(None);
        let progress = |progress| {
            if let Err(problem) = app.chat.follow(progress) {
                storage_failure.lock().get_or_insert(problem);
                cancel.cancel();
            }
        };
        let outcome = run_turn(Turn {
            endpoint: &endpoint,
            model: &model,
            instructions: &briefing::instructions(&app.workspace.head().tree),
            transcript: block_in_place(|| conversation.items())?,
            tools: &Toolbox { controller: &self, app: &app },
            progress: &progress,
            cancel: cancel.clone(),
        })
        .await;
        storage_failure.into_inner().map_or(outcome, Err)
    }
}

impl Chat {
    fn follow(&self, progress: Progress) -> Result<()> {
        match progress {
            Progress::Text(text) => return self.stream(&text),
            Progress::Restarted => return self.discard_streamed(),
            Progress::ToolCallStarted { name } => self.set_doing(tools::preparing(&name)),
            Progress::Retrying { problem, .. } => self.set_doing(&format!("{} Trying again", problem.message)),
            Progress::Summarising => self.set_doing("Summarising the conversation so far"),
            Progress::Usage(used) => self.change(|inner| {
                inner.notes.last_turn += used;
                inner.notes.total += used;
            }),
            Progress::Record(item) => {
                self.set_doing(THINKING);
                let mut inner = self.inner.lock();
                return block_in_place(|| inner.end_reply().and_then(|()| inner.conversation.add_item(&item)));
            }
        }
        Ok(())
    }
}

/// "Build me a habit tracker with streaks" names the app "Habit tracker".
fn name_from(message: &str) -> Option<String> {
    const OPENINGS: [&str; 19] = [
        "please", "can", "could", "you", "i", "i'd", "want", "need", "would", "like", "build", "make", "create", "me",
        "a", "an", "the", "simple", "my",
    ];
    const JOINS: [&str; 10] = ["with", "that", "which", "where", "for", "to", "so", "and", "in", "of"];
    let is_in = |list: &[&str], word: &str| list.contains(&word.to_lowercase().as_str());
    let words = message
        .split(['.', ',', ':', ';', '!', '?', '\n'])
        .next()?
        .split_whitespace()
        .skip_while(|word| is_in(&OPENINGS, word));
    let words = words.enumerate().take_while(|(index, word)| *index == 0 || !is_in(&JOINS, word)).take(MAX_NAME_WORDS);
    let name = flect_protocol::limits::shorten(&words.map(|(_, word)| word).collect::<Vec<_>>().join(" "), 40);
    let mut letters = name.chars();
    Some(letters.next()?.to_uppercase().chain(letters).collect())
}
