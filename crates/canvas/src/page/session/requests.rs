//! How the session answers its page's requests.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use flect_protocol::{
    Boot, Diagnostic, DiagnosticKind, FromCanvas, Severity,
    limits::{GESTURE_LIFE, MAX_APP_DATA_UNITS, MAX_MATCH_CHARS, shorten},
    redact,
};
use http::Response;

use super::{Request, Responder, Session, TIME_TO_LOAD, Waiting};
use crate::{
    Host, Show,
    page::{outside, pulse::Pulse, serve},
};

const TIME_TO_UNLINK: Duration = Duration::from_millis(300);
const MAX_LOADS_WITHOUT_VERDICT: u32 = 8;

impl Session {
    pub(super) fn answer(&mut self, request: Request, reply: Responder) {
        let Some(wanted) = self.wanted.clone() else { return self.early.push((request, reply)) };
        let offered = Arc::clone(self.offered.as_ref().unwrap_or(&wanted));
        let response = match request.path.as_str() {
            "/@flect/boot.js" if self.setup.host == Host::Browser && self.link.is_some() => {
                return self.wait(Waiting::ForUnlink(reply), TIME_TO_UNLINK);
            }
            "/@flect/boot.js" => return self.boot(reply),
            "/@flect/boot-frame.js" => {
                self.has_frames = true;
                Some(serve::boot(&Boot { data: Vec::new(), ..self.boot_of(&offered) }))
            }
            serve::APP_PATH => Some(serve::app(&offered.build)),
            // A page that opens a dialog before its socket has connected can only say so this way.
            "/@flect/dialog" => {
                self.hear(FromCanvas::Dialog { open: true });
                Some(serve::nothing())
            }
            path => match request.navigates.then(|| serve::page(&wanted.build, path)).flatten() {
                Some(page) => {
                    (self.offered, self.missed) = (Some(wanted), false);
                    Some(page)
                }
                None => serve::own_script(path).or_else(|| self.serve_file(&request)),
            },
        };
        let _ = reply.send(response.unwrap_or_else(serve::not_found));
    }

    /// A new page is starting.
    pub(super) fn boot(&mut self, reply: Responder) {
        let Some(show) = self.offered.clone() else { return };
        self.writes.begin_trial(&show);
        let _ = reply.send(serve::boot(&self.boot_of(&show)));
        (self.running, self.failed, self.outbox, self.pulse) = (None, None, Some(Vec::new()), Pulse::default());
        (self.dialog_is_open, self.has_frames) = (false, false);
        self.questions.page_left();
        self.calls.page_left();
        self.begin_trial(show, true, TIME_TO_LOAD);
        self.loads += 1;
        if self.loads > MAX_LOADS_WITHOUT_VERDICT {
            self.die(Diagnostic::error(DiagnosticKind::Hang, "The app loads itself again and again."));
        }
    }

    fn boot_of(&self, show: &Show) -> Boot {
        let view = self.setup.memory.view.lock().clone().filter(|_| self.restore_view);
        Boot {
            build: show.id,
            proven: show.has_settled(),
            styles: outside::in_styles(show.build.styles()),
            data: self.writes.entries(),
            session: self.setup.memory.session.entries(),
            max_data_units: MAX_APP_DATA_UNITS,
            gesture_life_ms: GESTURE_LIFE.as_millis() as u32,
            lasting_origin: self.setup.host == Host::Window,
            hidden: self.setup.hidden,
            view: view.map(|(_, view)| view),
        }
    }

    fn serve_file(&mut self, request: &Request) -> Option<Response<Bytes>> {
        // A page asks for its files alongside its first script, so one that was just served is the one asking.
        let is_loading = matches!(self.waiting, Waiting::ForHost | Waiting::ForReload | Waiting::ForUnlink(_));
        let show = Arc::clone(self.offered.as_ref().filter(|_| is_loading).or(self.current())?);
        let Some((path, file)) = show.build.file(&request.path) else {
            // Browsers ask for this by themselves.
            (request.path != "/favicon.ico").then_some(())?;
            self.missed = true;
            let message = format!(
                "The app asked for {}, and has no such file.",
                shorten(&redact(&show.build.conceal(&request.path)), MAX_MATCH_CHARS)
            );
            self.note_error(
                &show,
                Diagnostic::error(DiagnosticKind::Resource, message).with_severity(Severity::Warning),
            );
            return None;
        };
        // An address with a version in it changes along with the file, through a hot update.
        self.fetched.extend((!request.versioned).then(|| path.clone()));
        Some(serve::file(&path, &file))
    }
}
