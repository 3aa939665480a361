//! Moves one page towards the build that it should show, in place if it can and by a reload if not.
//!
//! One build is on trial at a time. Edits that arrive meanwhile are not queued: the next trial is of the newest.

mod messages;
mod requests;

use std::{collections::HashSet, sync::Arc, time::Duration};

use bytes::Bytes;
use flect_protocol::{
    Diagnostic, DiagnosticKind, ErrorCode, HotUpdate, Problem, Severity, ToCanvas, WorkspacePath, redact,
};
use http::Response;
use tokio::{
    sync::{mpsc, oneshot},
    time::Instant,
};

use super::{
    Input, Report, Request, Setup,
    calls::Calls,
    errors::{diagnose, hang},
    outside,
    pulse::{Check, Pulse},
    questions::Questions,
    writes::Writes,
};
use crate::Show;

const TIME_TO_OPEN: Duration = Duration::from_secs(30);
const TIME_TO_RELOAD: Duration = Duration::from_secs(4);
const TIME_TO_UPDATE: Duration = Duration::from_secs(4);
const TIME_TO_LOAD: Duration = Duration::from_secs(8);
const TIME_PER_MODULE: Duration = Duration::from_millis(5);

type Responder = oneshot::Sender<Response<Bytes>>;

enum Waiting {
    Nothing,
    ForHost,
    ForReload,
    /// For the last writes of the page before, so that the next one starts with them.
    ForUnlink(Responder),
    /// `began` is false until the page has taken the build up; before that, a silence is not the build's fault.
    ForVerdict {
        show: Arc<Show>,
        began: bool,
    },
}

pub(super) struct Session {
    id: u32,
    setup: Setup,
    wanted: Option<Arc<Show>>,
    /// The build of the latest page that was served.
    offered: Option<Arc<Show>>,
    /// The build of the latest page to start, or of the latest update to it.
    sent: Option<Arc<Show>>,
    /// The build that stands in the page.
    running: Option<Arc<Show>>,
    failed: Option<u32>,
    waiting: Waiting,
    deadline: Instant,
    /// How many pages have started since the last verdict.
    loads: u32,
    dialog_is_open: bool,
    restore_view: bool,
    fetched: HashSet<WorkspacePath>,
    /// Whether the page has asked for a file that was not there.
    missed: bool,
    /// Whether the page holds another of the app's pages, which no hot update would reach.
    has_frames: bool,
    writes: Writes,
    pulse: Pulse,
    questions: Questions,
    calls: Calls,
    /// Requests that came before there was anything to show.
    early: Vec<(Request, Responder)>,
    link: Option<(u32, mpsc::UnboundedSender<String>)>,
    /// Holds messages from when a page starts until it says hello.
    outbox: Option<Vec<String>>,
}

impl Session {
    pub fn new(id: u32, setup: Setup) -> Self {
        Self {
            id,
            writes: Writes::new(Arc::clone(&setup.data), id, !setup.hidden),
            calls: Calls::new(setup.broker.clone()),
            setup,
            wanted: None,
            offered: None,
            sent: None,
            running: None,
            failed: None,
            waiting: Waiting::ForHost,
            deadline: Instant::now() + TIME_TO_OPEN,
            loads: 0,
            dialog_is_open: false,
            restore_view: true,
            fetched: HashSet::new(),
            missed: false,
            has_frames: false,
            pulse: Pulse::default(),
            questions: Questions::default(),
            early: Vec::new(),
            link: None,
            outbox: None,
        }
    }

    pub async fn run(mut self, mut inputs: mpsc::UnboundedReceiver<Input>) {
        let mut data_changes = self.setup.data.changes();
        loop {
            self.put_questions();
            let at_rest = matches!(self.waiting, Waiting::Nothing);
            let deadline = if at_rest { self.pulse.deadline() } else { Some(self.deadline) };
            let deadline = deadline.filter(|_| !self.dialog_is_open);
            tokio::select! {
                biased;
                change = data_changes.recv() => match change {
                    Ok(change) if change.writer == Some(self.id.into()) => {}
                    Ok(change) if change.writer.is_some() => self.send(&ToCanvas::Data { writes: change.writes.to_vec(), foreign: true }),
                    // History replaced the data, or writes were missed. What the page holds in memory must never be saved now.
                    _ => return self.report(Report::Outdated),
                },
                input = inputs.recv() => match input {
                    Some(Input::Close) | None => return,
                    Some(input) => self.handle(input),
                },
                Some((id, step)) = self.calls.next() => self.send(&ToCanvas::Call { id, step }),
                () = tokio::time::sleep_until(deadline.unwrap_or(self.deadline)), if deadline.is_some() => {
                    if at_rest { self.check_pulse() } else { self.time_out() }
                }
            }
        }
    }

    fn handle(&mut self, input: Input) {
        match input {
            Input::Show(show) => {
                self.wanted = Some(show);
                std::mem::take(&mut self.early).into_iter().for_each(|(request, reply)| self.answer(request, reply));
                self.advance();
            }
            Input::Request(request, reply) => self.answer(request, reply),
            Input::Linked(id, sender) => self.link = Some((id, sender)),
            Input::Unlinked(id) => {
                if self.link.take_if(|(current, _)| *current == id).is_some()
                    && matches!(self.waiting, Waiting::ForUnlink(_))
                {
                    self.time_out();
                }
            }
            Input::Message(text) => serde_json::from_str(&text).into_iter().for_each(|message| self.hear(message)),
            Input::Died => self.die(Diagnostic::error(
                DiagnosticKind::Hang,
                "The app's process ended. It may have run out of memory.",
            )),
            Input::TriedToOpen(url) => self.report(Report::OpenLink(url)),
            Input::Missed(problem) => {
                let kind = if problem.code == ErrorCode::Unauthorized {
                    DiagnosticKind::Permission
                } else {
                    DiagnosticKind::Resource
                };
                if let Some(show) = self.current().cloned() {
                    self.note_error(
                        &show,
                        Diagnostic::error(kind, redact(&show.build.conceal(&problem.to_string())))
                            .with_severity(Severity::Warning),
                    );
                }
            }
            Input::Ask(asked) => self.questions.add(asked),
            Input::Withdraw(id) if self.questions.withdraw(id) => self.send(&ToCanvas::Withdraw { id }),
            Input::Tell(question) => self.send(&ToCanvas::Ask { id: 0, question }),
            Input::Withdraw(_) | Input::Close => {}
        }
    }

    fn advance(&mut self) {
        let (Waiting::Nothing, Some(wanted), Some(_)) = (&self.waiting, self.wanted.clone(), &self.sent) else {
            return;
        };
        if self.failed == Some(wanted.id) || self.running.as_ref().is_some_and(|running| running.id == wanted.id) {
            return;
        }
        if self.dialog_is_open {
            self.report(Report::Inattentive);
        }
        let update = self.running.as_ref().filter(|_| !self.has_frames).and_then(|running| {
            wanted.build.update_from(&running.build, |path| {
                self.fetched.contains(path) || (self.missed && !running.build.tree().contains_key(path))
            })
        });
        let Some(update) = update else { return self.reload() };
        self.send(&ToCanvas::Update(HotUpdate {
            build: wanted.id,
            script: update.script,
            removed: update.removed,
            styles: outside::in_styles(update.styles),
        }));
        self.begin_trial(wanted, false, TIME_TO_UPDATE);
    }

    fn reload(&mut self) {
        self.restore_view = true;
        self.send(&ToCanvas::Reload);
        self.wait(Waiting::ForReload, TIME_TO_RELOAD);
    }

    fn begin_trial(&mut self, show: Arc<Show>, began: bool, time: Duration) {
        let time = time + TIME_PER_MODULE * show.build.module_count() as u32;
        self.sent = Some(Arc::clone(&show));
        self.wait(Waiting::ForVerdict { show, began }, time);
    }

    fn wait(&mut self, waiting: Waiting, time: Duration) {
        (self.waiting, self.deadline) = (waiting, Instant::now() + time);
    }

    fn fail(&mut self, show: Arc<Show>, diagnostics: Vec<Diagnostic>, is_intact: bool) {
        if self.on_trial(show.id).is_some() {
            self.waiting = Waiting::Nothing;
        }
        self.running.take_if(|_| !is_intact);
        (self.failed, self.loads) = (Some(show.id), 0);
        let writes = self.writes.failed(&show, is_intact);
        self.send(&ToCanvas::Data { writes, foreign: false });
        self.report(Report::Failed(show, diagnostics));
    }

    fn on_trial(&self, build: u32) -> Option<Arc<Show>> {
        match &self.waiting {
            Waiting::ForVerdict { show, .. } if show.id == build => Some(Arc::clone(show)),
            _ => None,
        }
    }

    fn time_out(&mut self) {
        if let Waiting::ForVerdict { show, began: true } = &self.waiting {
            return self.die(diagnose(&show.build, &hang(None)));
        }
        match std::mem::replace(&mut self.waiting, Waiting::Nothing) {
            Waiting::Nothing => {}
            Waiting::ForHost => self.report(Report::Inattentive),
            Waiting::ForUnlink(reply) => self.boot(reply),
            Waiting::ForReload | Waiting::ForVerdict { .. } => self.report(Report::Lost),
        }
    }

    fn check_pulse(&mut self) {
        match (self.pulse.check(), self.current()) {
            (Check::Dead(cause), Some(show)) => self.die(diagnose(&show.build, &hang(cause))),
            _ => self.send(&ToCanvas::Ping),
        }
    }

    /// The page has hung or is gone. That counts against its build unless the build had settled.
    fn die(&mut self, why: Diagnostic) {
        self.questions.fail_all(&Problem::new(
            ErrorCode::TimedOut,
            &why.message,
            "The app was started again. Read the diagnostics.",
        ));
        let on_trial = match std::mem::replace(&mut self.waiting, Waiting::Nothing) {
            Waiting::ForVerdict { show, began: true } => Some(show),
            _ => None,
        };
        if let Some(show) = on_trial.or_else(|| self.writes.on_probation()) {
            self.fail(show, vec![why], false);
        } else if let Some(show) = self.current().cloned() {
            self.report(Report::Error(show, why));
            self.report(Report::Crashed);
        }
        self.report(Report::Lost);
    }

    fn note_error(&mut self, show: &Arc<Show>, diagnostic: Diagnostic) {
        self.questions.note(&diagnostic);
        self.report(Report::Error(Arc::clone(show), diagnostic));
    }

    /// Questions wait until the page is at rest, so that no answer mixes two builds.
    fn put_questions(&mut self) {
        if let (Waiting::Nothing, Some(_), Some(show)) = (&self.waiting, &self.sent, self.current().cloned()) {
            self.questions.put(&show).iter().for_each(|message| self.send(message));
        }
    }

    /// The build whose code is in the page.
    fn current(&self) -> Option<&Arc<Show>> {
        let standing =
            self.running.as_ref().filter(|_| self.sent.as_ref().is_some_and(|sent| self.failed == Some(sent.id)));
        standing.or(self.sent.as_ref()).or(self.wanted.as_ref())
    }

    fn send(&mut self, message: &ToCanvas) {
        if let Ok(text) = serde_json::to_string(message) {
            self.send_text(text);
        }
    }

    fn send_text(&mut self, text: String) {
        match (&mut self.outbox, &self.link) {
            (Some(outbox), _) => outbox.push(text),
            (None, Some((_, link))) => drop(link.send(text)),
            (None, None) => {}
        }
    }

    fn report(&self, report: Report) {
        (self.setup.report)(self.id, report);
    }
}
