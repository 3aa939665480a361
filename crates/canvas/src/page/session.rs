//! Moves one page towards the build that it should show, in place if it can and by a reload if not.
//!
//! One build is on trial at a time. Edits that arrive meanwhile are not queued: the next trial is of the newest.

use std::{collections::HashSet, sync::Arc, time::Duration};

use bytes::Bytes;
use flect_protocol::{
    Boot, Diagnostic, DiagnosticKind, ErrorCode, FromCanvas, HotUpdate, Problem, Severity, ToCanvas, WorkspacePath,
    limits::{MAX_APP_DATA_UNITS, MAX_DIAGNOSTICS, MAX_MATCH_CHARS, MAX_MESSAGE_BYTES, shorten},
    redact,
};
use flect_workspace::DataChange;
use http::Response;
use tokio::{
    sync::{broadcast::error::RecvError, mpsc, oneshot},
    time::Instant,
};

use super::{
    Input, Report, Request, Setup,
    errors::{diagnose, hang},
    pulse::{Check, Pulse},
    questions::Questions,
    serve,
};
use crate::{Host, Show};

const TIME_TO_OPEN: Duration = Duration::from_secs(30);
const TIME_TO_RELOAD: Duration = Duration::from_secs(4);
const TIME_TO_UPDATE: Duration = Duration::from_secs(4);
const TIME_TO_LOAD: Duration = Duration::from_secs(8);
const TIME_PER_MODULE: Duration = Duration::from_millis(5);
/// How long a new page waits for the last writes of the page before it.
const TIME_TO_UNLINK: Duration = Duration::from_millis(300);

enum Waiting {
    Nothing,
    ForHost,
    ForReload,
    ForUnlink(oneshot::Sender<Response<Bytes>>),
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
    /// The build of the latest page or update that was sent.
    sent: Option<Arc<Show>>,
    /// The build that stands in the page.
    running: Option<Arc<Show>>,
    failed: Option<u32>,
    waiting: Waiting,
    deadline: Instant,
    dialog_is_open: bool,
    restore_view: bool,
    fetched: HashSet<WorkspacePath>,
    /// Whether the page has asked for a file that was not there.
    missed: bool,
    pulse: Pulse,
    questions: Questions,
    /// Requests that came before there was anything to show.
    early: Vec<(Request, oneshot::Sender<Response<Bytes>>)>,
    link: Option<(u32, mpsc::UnboundedSender<String>)>,
    /// Holds messages from when a page's script is served until that page says hello.
    outbox: Option<Vec<String>>,
}

impl Session {
    pub fn new(id: u32, setup: Setup) -> Self {
        Self {
            id,
            setup,
            wanted: None,
            sent: None,
            running: None,
            failed: None,
            waiting: Waiting::ForHost,
            deadline: Instant::now() + TIME_TO_OPEN,
            dialog_is_open: false,
            restore_view: true,
            fetched: HashSet::new(),
            missed: false,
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
                change = data_changes.recv() => self.pass_on(change),
                input = inputs.recv() => match input {
                    Some(Input::Close) | None => return,
                    Some(input) => self.handle(input),
                },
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
            Input::Report(report) => self.report(report),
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
        let update = self.running.as_ref().and_then(|running| {
            wanted.build.update_from(&running.build, |path| {
                self.fetched.contains(path) || (self.missed && !running.build.tree().contains_key(path))
            })
        });
        let Some(update) = update else { return self.reload() };
        self.send(&ToCanvas::Update(HotUpdate {
            build: wanted.id,
            script: update.script,
            removed: update.removed,
            styles: update.styles,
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

    fn time_out(&mut self) {
        match std::mem::replace(&mut self.waiting, Waiting::Nothing) {
            Waiting::Nothing => {}
            Waiting::ForHost => self.report(Report::Unopened),
            Waiting::ForUnlink(reply) => self.serve_app(reply),
            Waiting::ForVerdict { show, began: true } => {
                let hang = diagnose(&show.build, &hang(None));
                self.failed = Some(show.id);
                self.report(Report::Failed(show, vec![hang]));
                self.report(Report::Lost);
            }
            Waiting::ForReload | Waiting::ForVerdict { .. } => self.report(Report::Lost),
        }
    }

    fn answer(&mut self, request: Request, reply: oneshot::Sender<Response<Bytes>>) {
        let Some(wanted) = self.wanted.clone() else { return self.early.push((request, reply)) };
        let path = request.path.as_str();
        if path == serve::APP_PATH {
            let is_linked = self.setup.host == Host::Browser && self.link.is_some();
            return if is_linked {
                self.wait(Waiting::ForUnlink(reply), TIME_TO_UNLINK)
            } else {
                self.serve_app(reply)
            };
        }
        let page = request.navigates.then(|| serve::page(&wanted.build, path)).flatten();
        if page.is_some() {
            (self.sent, self.missed) = (Some(wanted), false);
        }
        let response = page.or_else(|| serve::own_script(path)).or_else(|| self.serve_file(&request));
        let _ = reply.send(response.unwrap_or_else(serve::not_found));
    }

    fn serve_file(&mut self, request: &Request) -> Option<Response<Bytes>> {
        let show = Arc::clone(self.current()?);
        let Some((path, file)) = show.build.file(&request.path) else {
            // Browsers ask for this by themselves.
            (request.path != "/favicon.ico").then_some(())?;
            self.missed = true;
            let message = format!(
                "The app asked for {}, and has no such file.",
                shorten(&redact(&request.path), MAX_MATCH_CHARS)
            );
            self.note_error(
                &show,
                Diagnostic::error(DiagnosticKind::Resource, message).with_severity(Severity::Warning),
            );
            return None;
        };
        // An address with a version in it changes along with the file, through a hot update.
        self.fetched.extend((!request.versioned).then(|| path.clone()));
        Some(serve::file(path, file))
    }

    fn note_error(&mut self, show: &Arc<Show>, diagnostic: Diagnostic) {
        self.questions.note(&diagnostic);
        self.report(Report::Error(Arc::clone(show), diagnostic));
    }

    /// Questions wait until the page is at rest, so that no answer mixes two builds.
    fn put_questions(&mut self) {
        let (Waiting::Nothing, Some(show)) = (&self.waiting, self.current().cloned()) else { return };
        if self.sent.is_some() {
            self.questions.put(&show).iter().for_each(|message| self.send(message));
        }
    }

    fn check_pulse(&mut self) {
        match self.pulse.check() {
            Check::Ping => self.send(&ToCanvas::Ping),
            Check::Dead(cause) => {
                let Some(show) = self.current().cloned() else { return };
                let hang = diagnose(&show.build, &hang(cause));
                self.questions.fail_all(&Problem::new(
                    ErrorCode::TimedOut,
                    &hang.message,
                    "The app was started again. Read the diagnostics.",
                ));
                self.report(Report::Error(show, hang));
                self.report(Report::Crashed);
            }
        }
    }

    /// The build whose code is in the page.
    fn current(&self) -> Option<&Arc<Show>> {
        let standing =
            self.running.as_ref().filter(|_| self.sent.as_ref().is_some_and(|sent| self.failed == Some(sent.id)));
        standing.or(self.sent.as_ref()).or(self.wanted.as_ref())
    }

    fn serve_app(&mut self, reply: oneshot::Sender<Response<Bytes>>) {
        let Some(show) = self.sent.clone() else { return };
        let view = self.setup.memory.view.lock().clone().filter(|_| self.restore_view);
        let boot = Boot {
            build: show.id,
            styles: show.build.styles(),
            data: self.setup.data.entries(),
            session: self.setup.memory.session.entries(),
            max_data_units: MAX_APP_DATA_UNITS,
            lasting_origin: self.setup.host == Host::Window,
            hidden: self.setup.hidden,
            view: view.map(|(_, view)| view),
        };
        let _ = reply.send(serve::app(&show.build, &boot));
        (self.running, self.failed, self.dialog_is_open, self.outbox) = (None, None, false, Some(Vec::new()));
        self.pulse = Pulse::default();
        self.questions.page_left();
        self.begin_trial(show, true, TIME_TO_LOAD);
    }

    fn hear(&mut self, message: FromCanvas) {
        let on_trial =
            |waiting: &Waiting, build| matches!(waiting, Waiting::ForVerdict { show, .. } if show.id == build);
        match message {
            FromCanvas::Hello { build } if on_trial(&self.waiting, build) => {
                if let Waiting::ForVerdict { began, .. } = &mut self.waiting {
                    *began = true;
                }
                self.outbox.take().into_iter().flatten().for_each(|text| self.send_text(text));
            }
            FromCanvas::Rendered { build } if on_trial(&self.waiting, build) => {
                if let Waiting::ForVerdict { show, .. } = std::mem::replace(&mut self.waiting, Waiting::Nothing) {
                    (self.running, self.restore_view) = (Some(Arc::clone(&show)), false);
                    self.report(Report::Rendered(show));
                    self.advance();
                }
            }
            FromCanvas::NeedsReload { build } if on_trial(&self.waiting, build) => self.reload(),
            // A build can still fail just after it has rendered.
            FromCanvas::Failed { build, errors, intact } => {
                let Some(show) =
                    [&self.sent, &self.running].into_iter().flatten().find(|show| show.id == build).cloned()
                else {
                    return;
                };
                if on_trial(&self.waiting, build) {
                    self.waiting = Waiting::Nothing;
                }
                self.running.take_if(|_| !intact);
                self.failed = Some(build);
                let diagnostics =
                    errors.iter().take(MAX_DIAGNOSTICS).map(|error| diagnose(&show.build, error)).collect();
                self.report(Report::Failed(show, diagnostics));
                self.advance();
            }
            FromCanvas::Error { error } => {
                if let Some(show) = self.current().cloned() {
                    self.note_error(&show, diagnose(&show.build, &error));
                }
            }
            FromCanvas::Crashed => {
                self.restore_view = true;
                self.wait(Waiting::ForReload, TIME_TO_RELOAD);
            }
            // The page enforces the limit itself, and one that gets around it loses only its own writes.
            FromCanvas::Data { writes } => drop(self.setup.data.apply(writes, Some(self.id.into()))),
            FromCanvas::Session { writes } => drop(self.setup.memory.session.apply(writes, None)),
            FromCanvas::View { route, view } => {
                let is_path = route.starts_with('/')
                    && !route.contains(|character: char| character.is_control() || character == '\\');
                if is_path && route.len() + view.len() <= MAX_MESSAGE_BYTES * 8 {
                    *self.setup.memory.view.lock() = Some((route, view));
                }
            }
            FromCanvas::OpenLink { url } => self.report(Report::OpenLink(url)),
            FromCanvas::Dialog { open } => {
                self.dialog_is_open = open;
                self.pulse.give_time();
                self.deadline = self.deadline.max(Instant::now() + TIME_TO_LOAD);
            }
            FromCanvas::Focus => self.report(Report::Focused),
            FromCanvas::Busy { cause } => self.pulse.busy(cause),
            FromCanvas::Pong => self.pulse = Pulse::default(),
            FromCanvas::Answer { id, value } => self.questions.answer(id, Ok(value)),
            FromCanvas::Refusal { id, problem } => self.questions.answer(id, Err(problem)),
            FromCanvas::Hello { .. } | FromCanvas::Rendered { .. } | FromCanvas::NeedsReload { .. } => {}
        }
    }

    fn pass_on(&mut self, change: Result<DataChange, RecvError>) {
        match change {
            Ok(change) if change.writer == Some(self.id.into()) => {}
            Ok(change) => self.send(&ToCanvas::Data { writes: change.writes.to_vec() }),
            // It has missed writes, so only a fresh copy is right.
            Err(_) => self.reload(),
        }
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
