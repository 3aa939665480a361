//! What the session makes of each message from its page.

use std::sync::Arc;

use flect_protocol::{
    FromCanvas,
    limits::{MAX_DIAGNOSTICS, MAX_MESSAGE_BYTES},
};
use tokio::time::Instant;

use super::{Report, Session, TIME_TO_LOAD, TIME_TO_RELOAD, Waiting};
use crate::page::{diagnose, pulse::Pulse};

const MAX_VIEW_BYTES: usize = MAX_MESSAGE_BYTES * 8;

impl Session {
    pub(super) fn hear(&mut self, message: FromCanvas) {
        match message {
            FromCanvas::Hello { build } => self.take_up(build),
            FromCanvas::Rendered { build } => {
                let Some(show) = self.on_trial(build) else { return };
                self.writes.rendered(&show);
                (self.waiting, self.running, self.restore_view, self.loads) =
                    (Waiting::Nothing, Some(Arc::clone(&show)), false, 0);
                self.report(Report::Rendered(show));
                self.advance();
            }
            FromCanvas::Settled => self.writes.settle(),
            FromCanvas::NeedsReload { build } if self.on_trial(build).is_some() => self.reload(),
            FromCanvas::NeedsReload { .. } => {}
            // A build can still fail just after it has rendered.
            FromCanvas::Failed { build, errors, intact } => {
                let Some(show) =
                    [&self.sent, &self.running].into_iter().flatten().find(|show| show.id == build).cloned()
                else {
                    return;
                };
                let diagnostics =
                    errors.iter().take(MAX_DIAGNOSTICS).map(|error| diagnose(&show.build, error)).collect();
                self.fail(show, diagnostics, intact);
                self.advance();
            }
            FromCanvas::Error { error } => {
                if let Some(show) = self.current().cloned() {
                    self.note_error(&show, diagnose(&show.build, &error));
                }
            }
            FromCanvas::Crashed => {
                self.restore_view = true;
                self.report(Report::Crashed);
            }
            // If what follows is not one of the app's pages, the wait runs out and the app comes back.
            FromCanvas::Left if matches!(self.waiting, Waiting::Nothing) => {
                self.wait(Waiting::ForReload, TIME_TO_RELOAD)
            }
            FromCanvas::Left => {}
            FromCanvas::Data { writes } => self.writes.write(writes),
            FromCanvas::Session { writes } => drop(self.setup.memory.session.apply(writes, None)),
            FromCanvas::View { route, view } => {
                let is_path = route.starts_with('/')
                    && !route.contains(|character: char| character.is_control() || character == '\\');
                if is_path && route.len() + view.len() <= MAX_VIEW_BYTES {
                    *self.setup.memory.view.lock() = Some((route, view));
                }
            }
            FromCanvas::OpenLink { url } => self.report(Report::OpenLink(url)),
            FromCanvas::Interface { action, text } => {
                if self.current().is_some_and(|show| flect_compiler::is_document(show.build.tree())) {
                    self.report(Report::Interface(action, text.filter(|text| text.len() <= MAX_MESSAGE_BYTES)));
                }
            }
            FromCanvas::Dialog { open } => {
                self.dialog_is_open = open;
                self.pulse.give_time();
                self.deadline = self.deadline.max(Instant::now() + TIME_TO_LOAD);
            }
            FromCanvas::Focus => self.report(Report::Focused),
            FromCanvas::Busy { cause } => self.pulse.busy(cause),
            FromCanvas::Pong => self.pulse = Pulse::default(),
            FromCanvas::Call { id, call } => self.calls.begin(id, call),
            FromCanvas::CallStep { id, step } => self.calls.hear(id, step),
            FromCanvas::Answer { id, value } => self.questions.answer(id, Ok(value)),
            FromCanvas::Refusal { id, problem } => self.questions.answer(id, Err(problem)),
        }
    }

    fn take_up(&mut self, build: u32) {
        let Some(show) = self.on_trial(build) else { return };
        self.writes.begin_trial(&show);
        self.waiting = Waiting::ForVerdict { show, began: true };
        self.outbox.take().into_iter().flatten().for_each(|text| self.send_text(text));
    }
}
