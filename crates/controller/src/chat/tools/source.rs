//! The tools that read and change source. The loop tracks what the model has seen, so it never copies a revision.

use flect_protocol::{
    EditFiles, ErrorCode, ReadFile, ReloadCanvas, Result, RevisionStatus, Verdict,
    limits::{MAX_NAME_CHARS, shorten},
};
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::{Outcome, Toolbox, decode};
use crate::chat::seen::Seen;

/// An editor may save between the check of what the model has seen and the edit itself.
const EDIT_ATTEMPTS: usize = 3;

impl Toolbox<'_> {
    pub(super) async fn read(&self, request: ReadFile) -> Result<Outcome> {
        let head = self.app.shapers_head();
        let read = self.ask(request.clone()).await?;
        if let Some(file) = head.tree.get(&read.path).filter(|_| head.revision == read.revision) {
            self.with_seen(|seen| seen.will_read(&read.path, file, request.from.unwrap_or(1), read.next));
        }
        // As plain text: a model that reads escaped source tends to write it back escaped.
        let text =
            format!("{}\n{}", json!({ "revision": read.revision, "path": read.path, "next": read.next }), read.content);
        Ok(Outcome { files: vec![read.path], ..Outcome::new("Read part of the app", text) })
    }

    pub(super) async fn edit(&self, mut arguments: Value) -> Result<Outcome> {
        arguments["revision"] = 0.into();
        if arguments["summary"].is_null() {
            arguments["summary"] = "".into();
        }
        let restart = arguments.as_object_mut().and_then(|fields| fields.shift_remove("restart")) == Some(true.into());
        let mut request: EditFiles = decode(arguments)?;
        let mut attempts = 0;
        let (before, verdict) = loop {
            let before = self.app.shapers_head();
            self.with_seen(|seen| seen.require_current(&request.edits, &before.tree))?;
            request.revision = before.revision;
            attempts += 1;
            match self.ask(request.clone()).await {
                Err(problem) if problem.code == ErrorCode::Conflict && attempts < EDIT_ATTEMPTS => {}
                outcome => break (before, outcome?),
            }
        };
        let added = verdict.added.clone();
        let verdict = if restart { self.ask(ReloadCanvas {}).await? } else { verdict };
        let after = if self.app.turn.lock().proposes {
            self.app.shapers_head().tree
        } else {
            block_in_place(|| self.app.workspace.tree_after(before.revision))?
        };
        self.with_seen(|seen| seen.wrote(&request.edits, &before.tree, &after));

        let summary = shorten(request.summary.trim(), MAX_NAME_CHARS);
        let mut label = if summary.is_empty() { "Changed the app".into() } else { summary };
        if !added.is_empty() {
            label = format!("{label} (added {})", added.join(", "));
        }
        let mut outcome = self.judged(&label, Verdict { added, ..verdict.clone() });
        outcome.output.failed = verdict.status == RevisionStatus::Broken;
        outcome.files = flect_protocol::changes(&before.tree, &after).map(|change| change.path.clone()).collect();
        Ok(outcome)
    }

    pub(super) fn judged(&self, label: &str, verdict: Verdict) -> Outcome {
        let canvas = match (verdict.status, verdict.showing) {
            (RevisionStatus::Live, _) => "It shows this revision.",
            (RevisionStatus::Built, _) => "It has not run this revision.",
            (RevisionStatus::Broken, Some(_)) => {
                "It still shows the last working revision. This one is saved: repair it."
            }
            (RevisionStatus::Broken, None) => "It has no working revision to show. This one is saved: repair it.",
        };
        let diagnostics = self.explained(&verdict.diagnostics);
        let mut text = json!({ "revision": verdict.revision, "status": verdict.status, "diagnostics": diagnostics, "canvas": canvas });
        let requests = self.app.capabilities.permissions.requests(self.app.workspace.id);
        if !requests.is_empty() {
            text["waitingForTheUserToAllow"] =
                requests.into_iter().map(|request| request.permission.scope.name).collect();
        }
        if !verdict.added.is_empty() {
            text["addedToPackageJson"] = json!(verdict.added);
        }
        Outcome { diagnostics: verdict.diagnostics, ..Outcome::new(label, text) }
    }

    fn with_seen<T>(&self, use_it: impl FnOnce(&mut Seen) -> T) -> T {
        use_it(&mut self.app.chat.inner.lock().notes.seen)
    }
}
