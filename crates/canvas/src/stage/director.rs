//! The task behind a stage. It alone changes what the seats show, so its decisions never race.

use std::sync::Arc;

use flect_compiler::{Compiler, HOME_PAGE, Outcome, Toolchain};
use flect_protocol::{CanvasPhase, CanvasState, Diagnostic, DiagnosticKind, Preview, Tree, is_openable};
use flect_workspace::{AppData, Head, Workspace};
use parking_lot::Mutex;
use tokio::{
    sync::{mpsc, watch},
    task::spawn_blocking,
};

use super::{Cue, StageStatus, lineup::Lineup};
use crate::{
    Canvas, Host,
    page::{Memory, Report, Setup},
};

/// If this many revisions that were once good all fail, the cause is not in the code.
const MAX_FAILURES: usize = 4;

pub(super) struct Director {
    workspace: Arc<Workspace>,
    compiler: Arc<Mutex<Compiler>>,
    cues: mpsc::WeakUnboundedSender<Cue>,
    status: watch::Sender<StageStatus>,
    live: Lineup,
    preview: Option<Previewing>,
    seats: Vec<Occupied>,
    link: Option<String>,
}

struct Previewing {
    shown: Preview,
    lineup: Lineup,
    data: Arc<AppData>,
}

struct Occupied {
    host: Host,
    canvas: watch::Sender<Option<Arc<Canvas>>>,
    memory: Arc<Memory>,
    /// False once the host has left a canvas unopened for too long to wait for it.
    attentive: bool,
}

impl Director {
    pub fn new(
        workspace: Arc<Workspace>,
        toolchain: Arc<Toolchain>,
        cues: mpsc::WeakUnboundedSender<Cue>,
        status: watch::Sender<StageStatus>,
    ) -> Self {
        let compiler = Arc::new(Mutex::new(Compiler::new(toolchain)));
        let director = Self {
            workspace,
            compiler,
            cues,
            status,
            live: Lineup::default(),
            preview: None,
            seats: Vec::new(),
            link: None,
        };
        director.publish();
        director
    }

    pub async fn run(mut self, mut cues: mpsc::UnboundedReceiver<Cue>) {
        let mut heads = self.workspace.heads();
        heads.mark_changed();
        let mut compiling = tokio::task::JoinSet::new();
        loop {
            tokio::select! {
                Ok(()) = heads.changed(), if compiling.is_empty() => {
                    let Head { revision, tree } = heads.borrow_and_update().clone();
                    let outcome = self.compile(tree);
                    compiling.spawn(async move { (revision, outcome.await) });
                    continue;
                }
                Some(Ok((revision, outcome))) = compiling.join_next() => {
                    self.live.compiled(revision, outcome);
                    if self.preview.take().is_some() {
                        self.replace_canvases(|_| true);
                    }
                }
                cue = cues.recv() => match cue {
                    Some(cue) => self.follow(cue).await,
                    None => return,
                },
            }
            self.recall_good().await;
            self.direct();
            self.publish();
        }
    }

    fn compile(&self, tree: Tree) -> impl Future<Output = Outcome> + use<> {
        let compiler = Arc::clone(&self.compiler);
        let outcome = spawn_blocking(move || compiler.lock().build(&tree));
        let panicked = |error| {
            Outcome::Broken(vec![Diagnostic::error(DiagnosticKind::Compile, format!("The compiler failed: {error}"))])
        };
        async move { outcome.await.unwrap_or_else(panicked) }
    }

    async fn follow(&mut self, cue: Cue) {
        match cue {
            Cue::TakeSeat(host, canvas) => {
                let (watched, cues) = (canvas.clone(), self.cues.clone());
                tokio::spawn(async move {
                    watched.closed().await;
                    cues.upgrade().map(|cues| cues.send(Cue::LeaveSeat))
                });
                // The host may still be showing another app's canvas.
                canvas.send_replace(None);
                self.seats.push(Occupied { host, canvas, memory: Arc::default(), attentive: true });
            }
            Cue::LeaveSeat => self.seats.retain(|seat| !seat.canvas.is_closed()),
            Cue::Preview(preview, done) => {
                self.preview = None;
                if let Some((shown, Head { revision, tree })) = preview {
                    let mut lineup = Lineup::default();
                    lineup.compiled(revision, self.compile(tree).await);
                    self.preview = Some(Previewing { shown, lineup, data: self.workspace.data.copy() });
                }
                self.replace_canvases(|_| true);
                self.publish();
                let _ = done.send(());
            }
            Cue::Reload => {
                self.lineup_mut().forgive();
                self.replace_canvases(|_| true);
            }
            Cue::DismissLink => self.link = None,
            Cue::Report(canvas, report) => self.hear(canvas, report),
        }
    }

    fn hear(&mut self, canvas: u32, report: Report) {
        // A canvas that was replaced may still have had something to say.
        let Some(seat) = self.seats.iter_mut().find(|seat| seat.holds(canvas)) else { return };
        seat.attentive = !matches!(report, Report::Unopened);
        match report {
            Report::Rendered(show) => {
                let revision = show.revision;
                if self.lineup_mut().rendered(show) && self.preview.is_none() {
                    let workspace = Arc::clone(&self.workspace);
                    // If this fails the next start falls back one revision further, which is safe.
                    spawn_blocking(move || workspace.mark_good(revision));
                }
            }
            Report::Failed(show, diagnostics) => self.lineup_mut().failed(show.revision, diagnostics),
            Report::Error(show, diagnostic) => self.lineup_mut().error(show.revision, diagnostic),
            Report::Lost => self.replace_canvases(|seat| seat.holds(canvas)),
            // The first request stands, so that the app cannot swap the address under the person's click.
            Report::OpenLink(url) if self.link.is_none() && is_openable(&url) => self.link = Some(url),
            Report::OpenLink(_) | Report::Unopened => {}
        }
    }

    async fn recall_good(&mut self) {
        while let Some(limit) = self.live.needs_good_below().filter(|_| self.live.failure_count() <= MAX_FAILURES) {
            let workspace = Arc::clone(&self.workspace);
            let Ok(Ok(Some(Head { revision, tree }))) = spawn_blocking(move || workspace.good_before(limit)).await
            else {
                return;
            };
            let outcome = self.compile(tree).await;
            self.live.recall(revision, outcome);
        }
    }

    /// Gives each seat a canvas, or none, and tells it what to show.
    fn direct(&self) {
        let wanted = self.lineup().wanted();
        // A canvas opens while the first build is still compiling. One that hangs is not opened again.
        let hangs = self.phase() == CanvasPhase::Failed;
        let is_shown = !hangs && (wanted.is_some() || self.phase() == CanvasPhase::Loading);
        for seat in &self.seats {
            if seat.canvas.borrow().is_some() != is_shown {
                seat.canvas.send_replace(is_shown.then(|| self.new_canvas(seat)));
            }
            if let (Some(canvas), Some(wanted)) = (&*seat.canvas.borrow(), wanted) {
                canvas.show(wanted);
            }
        }
    }

    fn replace_canvases(&self, which: impl Fn(&Occupied) -> bool) {
        for seat in self.seats.iter().filter(|seat| which(seat)) {
            seat.canvas.send_replace(None);
        }
    }

    fn new_canvas(&self, seat: &Occupied) -> Arc<Canvas> {
        let cues = self.cues.clone();
        let report =
            Box::new(move |canvas, report| drop(cues.upgrade().map(|cues| cues.send(Cue::Report(canvas, report)))));
        let (workspace, data, memory) = match &self.preview {
            Some(preview) => (None, Arc::clone(&preview.data), Arc::default()),
            None => (Some(self.workspace.id), Arc::clone(&self.workspace.data), Arc::clone(&seat.memory)),
        };
        Canvas::new(Setup { host: seat.host, workspace, data, memory, report })
    }

    fn publish(&self) {
        let preview = self.preview.as_ref().map(|preview| preview.shown.clone());
        let has_canvas = preview.is_none() && self.seats.iter().any(|seat| seat.attentive);
        let canvas = CanvasState {
            phase: self.phase(),
            diagnostics: self.lineup().diagnostics(),
            preview,
            link: self.link.clone(),
        };
        let status = StageStatus { canvas, verdict: self.live.verdict(has_canvas) };
        self.status.send_if_modified(|current| std::mem::replace(current, status.clone()) != status);
    }

    fn phase(&self) -> CanvasPhase {
        match self.lineup().phase() {
            CanvasPhase::Loading
                if self.lineup().wanted().is_none() && !self.workspace.head().tree.contains_key(HOME_PAGE) =>
            {
                CanvasPhase::Empty
            }
            CanvasPhase::Broken
                if self.lineup().diagnostics().iter().any(|fault| fault.kind == DiagnosticKind::Hang) =>
            {
                CanvasPhase::Failed
            }
            phase => phase,
        }
    }

    fn lineup(&self) -> &Lineup {
        self.preview.as_ref().map_or(&self.live, |preview| &preview.lineup)
    }

    fn lineup_mut(&mut self) -> &mut Lineup {
        self.preview.as_mut().map_or(&mut self.live, |preview| &mut preview.lineup)
    }
}

impl Occupied {
    fn holds(&self, canvas: u32) -> bool {
        self.canvas.borrow().as_ref().is_some_and(|held| held.id == canvas)
    }
}
