//! Proposals: making one from an interface document, showing it, and settling it.

use flect_protocol::{
    Attempt, Caller, Edit, EditFiles, INTERFACE_FILE, InterfaceDocument, InterfaceView, Json, Problem, Proposed,
    Result, RevisionStatus, Target, Verdict, WorkspacePath, redact,
};
use tokio::task::block_in_place;

use crate::apps::App;

impl App {
    pub async fn interface(&self, caller: Caller) -> Result<InterfaceView> {
        let shows_proposal = self.stage.status().borrow().canvas.preview.as_ref().is_some_and(|it| it.entry.is_none());
        let head = if shows_proposal { self.workspace.candidate_head() } else { self.head_for(caller) };
        let document = head.tree.get(INTERFACE_FILE).filter(|_| flect_compiler::is_document(&head.tree));
        match document.and_then(|file| serde_json::from_str(&redact(&file.text())).ok()) {
            Some(document) => Ok(InterfaceView::Document { revision: head.revision, document }),
            None => self.stage.canvas(false).await?.snapshot(None).await.map(InterfaceView::Page),
        }
    }

    pub async fn propose_interface(&self, caller: Caller, Json(document): &Json) -> Result<Proposed> {
        let document = InterfaceDocument::read(document.clone())?;
        let head = self.workspace.candidate_head();
        if head.tree.contains_key(flect_compiler::HOME_PAGE) {
            return Err(Problem::rejected(
                "This app has an index.html, so an interface document would not be shown.",
                "Edit its files, or propose the document in a new workspace.",
            ));
        }
        let text = serde_json::to_string_pretty(&document).or_fail("write the document")? + "\n";
        let is_proposed = head.tree.get(INTERFACE_FILE).is_some_and(|file| file.text() == text);
        let candidate = match self.workspace.candidate().filter(|_| is_proposed) {
            Some(candidate) => candidate,
            None => {
                let edits = vec![Edit::write(WorkspacePath::new(INTERFACE_FILE)?, text)];
                let request = EditFiles { revision: head.revision, summary: document.name, edits };
                block_in_place(|| self.workspace.propose(&request))?
            }
        };
        // The rest of the turn is then about what it has proposed.
        if matches!(caller, Caller::Shaper(_)) {
            self.turn.lock().proposes = true;
        }
        self.stage.let_save().await;
        Ok(Proposed { result: self.stage.try_out(&candidate).await?, proposal: candidate.proposal })
    }

    pub async fn show_target(&self, target: Target) -> Result<()> {
        match self.workspace.candidate().filter(|_| target == Target::Shape) {
            Some(candidate) => self.stage.try_out(&candidate).await.map(drop),
            None => {
                self.stage.preview(None).await;
                Ok(())
            }
        }
    }

    pub async fn accept(&self, id: Option<&str>) -> Result<Verdict> {
        self.require_finished()?;
        let candidate = self.workspace.require_candidate()?;
        let tried = self.stage.try_out(&candidate).await?;
        if tried.status == RevisionStatus::Broken {
            let cause = tried.diagnostics.first().map(|fault| format!(" {fault}")).unwrap_or_default();
            return Err(Problem::rejected(
                format!("The proposal does not work, so the app was left as it is.{cause}"),
                "Have it repaired, or reject it.",
            ));
        }
        let revision = block_in_place(|| self.workspace.accept(id.unwrap_or(&candidate.proposal.id)))?;
        // Built first, so that the old revision does not come back on the way.
        self.stage.verdict(revision).await?;
        self.stage.preview(None).await;
        self.stage.verdict(revision).await
    }

    pub async fn reject(&self) -> Result<()> {
        self.require_finished()?;
        block_in_place(|| self.workspace.reject())?;
        if self.stage.status().borrow().canvas.preview.as_ref().is_none_or(|preview| preview.entry.is_some()) {
            return Ok(());
        }
        self.stage.preview(None).await;
        self.stage.verdict(self.workspace.head().revision).await.map(drop)
    }

    fn require_finished(&self) -> Result<()> {
        if self.chat.state().working.is_some() && self.turn.lock().proposes {
            return Err(Problem::conflict("The proposal is still being made.", "Wait for it to finish, or stop it."));
        }
        Ok(())
    }
}
