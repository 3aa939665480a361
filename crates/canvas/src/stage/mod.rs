//! A workspace's stage compiles each new revision and keeps every seat on the right one.

mod director;
mod lineup;

use std::sync::Arc;

use flect_compiler::Toolchain;
use flect_protocol::{CanvasState, ErrorCode, Preview, Problem, Result, RevisionId, Verdict};
use flect_workspace::{Head, Workspace};
use tokio::sync::{mpsc, oneshot, watch};

use crate::{Canvas, Host, page::Report};

#[derive(Clone, Default, PartialEq)]
pub struct StageStatus {
    pub canvas: CanvasState,
    /// On the newest revision that has one.
    pub verdict: Option<Verdict>,
}

/// A handle. The stage runs until the last one is dropped.
#[derive(Clone)]
pub struct Stage {
    cues: mpsc::UnboundedSender<Cue>,
    status: watch::Receiver<StageStatus>,
}

enum Cue {
    TakeSeat(Host, watch::Sender<Option<Arc<Canvas>>>),
    LeaveSeat,
    Preview(Option<(Preview, Head)>, oneshot::Sender<()>),
    Reload,
    DismissLink,
    Report(u32, Report),
}

impl Stage {
    pub fn start(workspace: Arc<Workspace>, toolchain: Arc<Toolchain>) -> Self {
        let (cues, received) = mpsc::unbounded_channel();
        let (publisher, status) = watch::channel(StageStatus::default());
        let director = director::Director::new(workspace, toolchain, cues.downgrade(), publisher);
        tokio::spawn(director.run(received));
        Self { cues, status }
    }

    pub fn status(&self) -> watch::Receiver<StageStatus> {
        self.status.clone()
    }

    /// Waits to hear how `revision` fares, or the one that has overtaken it.
    pub async fn verdict(&self, revision: RevisionId) -> Result<Verdict> {
        let mut status = self.status();
        let status =
            status.wait_for(|status| status.verdict.as_ref().is_some_and(|verdict| verdict.revision >= revision)).await;
        let closed = || Problem::new(ErrorCode::Cancelled, "The app was closed.", "Open it again.");
        status.ok().and_then(|status| status.verdict.clone()).ok_or_else(closed)
    }

    /// Shows an old revision on a copy of the data, until the next revision or until `None` is passed.
    pub async fn preview(&self, preview: Option<(Preview, Head)>) {
        let (sender, done) = oneshot::channel();
        self.cue(Cue::Preview(preview, sender));
        let _ = done.await;
    }

    /// Starts every canvas afresh, and gives the newest revision another try.
    pub fn reload(&self) {
        self.cue(Cue::Reload);
    }

    pub fn dismiss_link(&self) {
        self.cue(Cue::DismissLink);
    }

    pub(crate) fn take_seat(&self, host: Host) -> watch::Receiver<Option<Arc<Canvas>>> {
        let (sender, canvases) = watch::channel(None);
        self.cue(Cue::TakeSeat(host, sender));
        canvases
    }

    fn cue(&self, cue: Cue) {
        let _ = self.cues.send(cue);
    }
}
