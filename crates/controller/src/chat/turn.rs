//! Runs turns: the person's message goes to the agent, and its progress into the conversation.

use std::sync::Arc;

use flect_agent::{Endpoint, Item, Progress, Turn, run_turn};
use flect_protocol::{
    Attempt, Event, Image, MessageBody, Problem, Result, SendMessage,
    limits::{MAX_IMAGE_BYTES, MAX_IMAGES, MAX_MESSAGE_BYTES},
};
use parking_lot::Mutex;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use super::{
    Chat, THINKING, briefing,
    domains::{Course, Domain},
    naming::name_from,
    tools::{self, Toolbox},
};
use crate::{Controller, apps::App};

impl Controller {
    pub(crate) fn send_message(self: &Arc<Self>, app: &Arc<App>, message: &SendMessage) -> Result<()> {
        check(message)?;
        self.take_turns(app, Some(message))?;
        self.apps.change_catalog(|catalog| {
            catalog.save_draft(app.workspace.id, "")?;
            name_from(message.text.trim()).map_or(Ok(()), |name| catalog.name_if_unnamed(app.workspace.id, &name))
        })
    }

    pub(crate) fn retry_turn(self: &Arc<Self>, app: &Arc<App>) -> Result<()> {
        let was_in_safe_mode = app.chat.inner.lock().notes.domain == Some(Domain::Guardian);
        match app.chat.page(None)?.messages.pop().map(|message| message.body) {
            Some(MessageBody::Failure { .. }) if was_in_safe_mode == self.safety.is_on() => self.take_turns(app, None),
            _ => Err(Problem::rejected("There is no turn that can be tried again now.", "Send a message instead.")),
        }
    }

    /// Without a message, the last turn is tried again.
    fn take_turns(self: &Arc<Self>, app: &Arc<App>, message: Option<&SendMessage>) -> Result<()> {
        let Some(cancel) = app.chat.begin_or_queue(message)? else { return Ok(()) };
        let mut next = Some((message.cloned(), cancel));
        let (controller, app) = (Arc::clone(self), Arc::clone(app));
        tokio::spawn(async move {
            while let Some((message, cancel)) = next {
                // In a task of its own, so that even a panic ends the turn and frees the conversation.
                let outcome = tokio::spawn(Arc::clone(&controller).take_turn(Arc::clone(&app), message, cancel)).await;
                app.stage.close_hidden();
                next = block_in_place(|| {
                    let entry = *app.turn_entry.lock();
                    if let Err(problem) = app.chat.close_turn(outcome.or_fail("finish the turn").flatten().err(), entry)
                    {
                        controller.announce(Event::Notice { text: problem.to_string() });
                    }
                    app.chat.begin_next().map(|(message, cancel)| (Some(message), cancel))
                });
            }
        });
        Ok(())
    }

    async fn take_turn(
        self: Arc<Self>,
        app: Arc<App>,
        message: Option<SendMessage>,
        cancel: CancellationToken,
    ) -> Result<()> {
        // The agent works on the app as it is, so that is what must be on show.
        app.stage.preview(None).await;
        if let Some(message) = message {
            *app.turn_entry.lock() = None;
            block_in_place(|| app.chat.open_turn(&app, message, self.safety.is_on()))?;
        }
        let course = {
            let inner = app.chat.inner.lock();
            Mutex::new(Course::new(inner.conversation.clone(), inner.notes.domain))
        };
        let legs = async {
            let (endpoint, model) =
                cancel.run_until_cancelled(self.models.active()).await.ok_or_else(flect_agent::stopped)??;
            loop {
                let outcome = self.run_leg(&app, &course, &endpoint, &model, cancel.child_token()).await;
                if cancel.is_cancelled() || !course.lock().leg_is_over() {
                    return outcome;
                }
            }
        };
        let outcome = legs.await;
        let course = course.into_inner();
        app.chat.inner.lock().notes.domain = course.domain;
        outcome.and(block_in_place(|| course.finish()))
    }

    async fn run_leg(
        self: &Arc<Self>,
        app: &App,
        course: &Mutex<Course>,
        endpoint: &Endpoint,
        model: &str,
        leg: CancellationToken,
    ) -> Result<()> {
        // A conversation that cannot be stored must not go on as if it were.
        let storage_failure = Mutex::new(None);
        let progress = |progress| {
            let followed = app.chat.follow(progress, course);
            if followed.is_err() || course.lock().leg_is_over() {
                leg.cancel();
            }
            if let Err(problem) = followed {
                storage_failure.lock().get_or_insert(problem);
            }
        };
        let domain = course.lock().current();
        let transcript = block_in_place(|| course.lock().begin_leg())?;
        let outcome = run_turn(Turn {
            endpoint,
            model,
            instructions: &briefing::instructions(domain, &app.workspace.head().tree),
            transcript,
            tools: &Toolbox::new(self, app, course),
            progress: &progress,
            cancel: leg.clone(),
        })
        .await;
        storage_failure.into_inner().map_or(outcome, Err)
    }
}

impl Chat {
    fn open_turn(&self, app: &App, message: SendMessage, is_safe: bool) -> Result<()> {
        let inner = &mut *self.inner.lock();
        inner.notes.domain = is_safe.then_some(Domain::Guardian);
        let (domain, briefing) = match inner.notes.domain {
            Some(guardian) => (guardian, briefing::failure(app)),
            None => (Domain::Shaper, briefing::workspace(app, &mut inner.notes.seen, message.element.as_ref())),
        };
        if !briefing.is_empty() {
            inner.conversation.add_item(Some(domain.audience()), &Item::note(briefing))?;
        }
        let text = briefing::pointed_at(message.element.as_ref()) + message.text.trim();
        let images = message.images.into_iter().flatten().map(|attachment| attachment.image).collect();
        inner.conversation.add_item(inner.notes.domain.map(Domain::audience), &Item::User { text, images }).map(drop)
    }

    fn follow(&self, progress: Progress, course: &Mutex<Course>) -> Result<()> {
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
                return block_in_place(|| {
                    self.inner.lock().end_reply()?;
                    course.lock().record(&item)
                });
            }
        }
        Ok(())
    }
}

fn check(message: &SendMessage) -> Result<()> {
    if message.text.trim().is_empty() || message.text.len() > MAX_MESSAGE_BYTES {
        return Err(Problem::invalid(
            format!("A message needs some text, and at most {} KiB of it.", MAX_MESSAGE_BYTES >> 10),
            "Put a long text in a file in the app's folder, and mention the file.",
        ));
    }
    let is_sound = |image: &Image| {
        matches!(image.media_type.as_str(), "image/png" | "image/jpeg" | "image/webp" | "image/gif")
            && image.base64.len() <= MAX_IMAGE_BYTES
            && image.base64.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
    };
    let images = message.images.as_deref().unwrap_or_default();
    if images.len() > MAX_IMAGES
        || !images.iter().all(|attachment| is_sound(&attachment.image) && is_sound(&attachment.thumbnail))
    {
        return Err(Problem::invalid(
            format!(
                "A message takes up to {MAX_IMAGES} PNG, JPEG, WebP or GIF images of {} MiB each.",
                MAX_IMAGE_BYTES >> 20
            ),
            "Attach fewer or smaller ones.",
        ));
    }
    Ok(())
}
