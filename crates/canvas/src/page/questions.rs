//! The questions that have been put to a page, or are waiting to be.

use std::{sync::Arc, time::Duration};

use flect_protocol::{
    Diagnostic, ErrorCode, Problem, Question, Result, RevisionId, ToCanvas,
    limits::{MAX_DIAGNOSTIC_CHARS, MAX_DIAGNOSTICS, shorten},
    redact,
};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::{Canvas, Input};
use crate::{Show, next_id};

pub(crate) struct Answer {
    /// The build that was running.
    pub show: Arc<Show>,
    /// `None` if the page left before it could answer.
    pub value: Option<Value>,
    /// What went wrong in the page meanwhile.
    pub diagnostics: Vec<Diagnostic>,
}

pub(super) struct Asked {
    id: u32,
    question: Question,
    revision: Option<RevisionId>,
    reply: oneshot::Sender<Result<Answer>>,
    /// Set once the question has been put.
    so_far: Option<Answer>,
}

impl Canvas {
    /// Dropping the future withdraws the question.
    pub(crate) async fn ask(&self, question: Question, patience: Duration) -> Result<Answer> {
        self.ask_of(None, question, patience).await
    }

    pub(crate) fn tell(&self, question: Question) {
        let _ = self.inputs.send(Input::Tell(question));
    }

    /// The question is put only if the page runs `revision`.
    pub(crate) async fn ask_of(
        &self,
        revision: Option<RevisionId>,
        question: Question,
        patience: Duration,
    ) -> Result<Answer> {
        struct Withdrawal<'a>(&'a mpsc::UnboundedSender<Input>, u32);

        impl Drop for Withdrawal<'_> {
            fn drop(&mut self) {
                let _ = self.0.send(Input::Withdraw(self.1));
            }
        }

        let (id, (reply, answer)) = (next_id(), oneshot::channel());
        let _ = self.inputs.send(Input::Ask(Asked { id, question, revision, reply, so_far: None }));
        let _withdrawal = Withdrawal(&self.inputs, id);
        let late = |_| {
            Problem::new(
                ErrorCode::TimedOut,
                format!("The canvas did not answer in {} s.", patience.as_secs()),
                "Read the diagnostics.",
            )
        };
        tokio::time::timeout(patience, answer).await.map_err(late)?.map_err(|_| closed())?
    }
}

fn closed() -> Problem {
    Problem::new(ErrorCode::Cancelled, "The canvas was closed before it answered.", "Try again.")
}

#[derive(Default)]
pub(super) struct Questions(Vec<Asked>);

impl Questions {
    pub fn add(&mut self, asked: Asked) {
        self.0.push(asked);
    }

    /// The messages that put every waiting question to a page that runs `show`.
    pub fn put(&mut self, show: &Arc<Show>) -> Vec<ToCanvas> {
        for Asked { reply, .. } in
            self.take(|asked| asked.so_far.is_none() && asked.revision.is_some_and(|seen| seen != show.revision))
        {
            let message = format!(
                "The page has changed since you saw it, and now shows revision {}. Nothing was done.",
                show.revision
            );
            let _ = reply.send(Err(Problem::conflict(message, "Inspect it again.")));
        }
        let put = |asked: &mut Asked| {
            asked.so_far = Some(Answer { show: Arc::clone(show), value: None, diagnostics: Vec::new() });
            ToCanvas::Ask { id: asked.id, question: asked.question.clone() }
        };
        self.0.iter_mut().filter(|asked| asked.so_far.is_none()).map(put).collect()
    }

    pub fn note(&mut self, diagnostic: &Diagnostic) {
        let open = self.0.iter_mut().filter_map(|asked| asked.so_far.as_mut());
        open.filter(|answer| answer.diagnostics.len() < MAX_DIAGNOSTICS)
            .for_each(|answer| answer.diagnostics.push(diagnostic.clone()));
    }

    pub fn answer(&mut self, id: u32, value: Result<Value>) {
        let Some(Asked { reply, so_far: Some(so_far), .. }) =
            self.take(|asked| asked.id == id && asked.so_far.is_some()).pop()
        else {
            return;
        };
        let tame = |text: &str| shorten(&redact(text), MAX_DIAGNOSTIC_CHARS);
        let value = value.map_err(|problem| Problem::new(problem.code, tame(&problem.message), tame(&problem.help)));
        let _ = reply.send(value.map(|value| Answer { value: Some(value), ..so_far }));
    }

    /// Says whether the page had been asked.
    pub fn withdraw(&mut self, id: u32) -> bool {
        self.take(|asked| asked.id == id).iter().any(|asked| asked.so_far.is_some())
    }

    pub fn page_left(&mut self) {
        for Asked { reply, so_far, .. } in self.take(|asked| asked.so_far.is_some()) {
            let _ = reply.send(so_far.ok_or_else(closed));
        }
    }

    pub fn fail_all(&mut self, problem: &Problem) {
        self.0.drain(..).for_each(|asked| drop(asked.reply.send(Err(problem.clone()))));
    }

    fn take(&mut self, mut which: impl FnMut(&Asked) -> bool) -> Vec<Asked> {
        self.0.extract_if(.., |asked| which(asked)).collect()
    }
}
