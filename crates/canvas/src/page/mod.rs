//! One canvas: an origin, and the page that runs on it. All that the page says is untrusted.

mod calls;
mod errors;
mod outside;
mod pulse;
mod questions;
mod serve;
mod session;
mod writes;

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use flect_capabilities::Broker;
use flect_protocol::{Diagnostic, InterfaceAction, Problem, Question, WorkspaceId, limits::MAX_CANVAS_MESSAGE_BYTES};
use flect_workspace::AppData;
use http::{HeaderMap, Response, Uri, header};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

pub(crate) use self::{errors::diagnose, questions::Answer, writes::Probation};
use crate::{Host, Show, next_id};

/// Takes a PNG of a canvas with the host's own means.
pub type Camera = Box<dyn Fn(oneshot::Sender<Vec<u8>>) + Send + Sync>;

/// A host's handle on a canvas.
pub struct Canvas {
    pub(crate) id: u32,
    /// Unguessable, and never used twice.
    pub name: String,
    /// The app whose origin it may use. `None` when it runs on a copy of the data.
    pub workspace: Option<WorkspaceId>,
    /// The path at which to open it.
    pub route: String,
    pub(crate) is_hidden: bool,
    /// Set by a host that has one. Without it, screenshots are drawn from the DOM.
    pub camera: OnceLock<Camera>,
    broker: Broker,
    inputs: mpsc::UnboundedSender<Input>,
}

struct Request {
    /// As it is in the URL, without the query.
    path: String,
    /// Whether it is for a page to show, and not for something that a page uses.
    navigates: bool,
    /// Whether the compiler wrote the address.
    versioned: bool,
}

/// What carries over from one canvas to the next in the same seat.
pub(crate) struct Memory {
    session: Arc<AppData>,
    /// The route, and the view there.
    view: Mutex<Option<(String, String)>>,
}

impl Memory {
    /// The same route and session, for a canvas that must not affect this one.
    pub fn copy(&self) -> Self {
        Self { session: self.session.copy(), view: Mutex::new(self.view.lock().clone()) }
    }
}

impl Default for Memory {
    fn default() -> Self {
        Self { session: AppData::temporary(), view: Mutex::default() }
    }
}

pub(crate) struct Setup {
    pub host: Host,
    pub hidden: bool,
    pub broker: Broker,
    pub workspace: Option<WorkspaceId>,
    pub data: Arc<AppData>,
    pub memory: Arc<Memory>,
    pub report: Box<dyn Fn(u32, Report) + Send>,
}

pub(crate) enum Report {
    Rendered(Arc<Show>),
    Failed(Arc<Show>, Vec<Diagnostic>),
    /// The page is stuck or gone, and the canvas has to be replaced.
    Lost,
    /// The data has changed under it, and it has stopped.
    Outdated,
    /// A build that had settled hung, died or emptied its page.
    Crashed,
    Focused,
    /// The host never opened it, or its page is waiting on the person. No verdict should wait for it.
    Inattentive,
    Error(Arc<Show>, Diagnostic),
    OpenLink(String),
    Interface(InterfaceAction, Option<String>),
}

enum Input {
    Show(Arc<Show>),
    Request(Request, oneshot::Sender<Response<Bytes>>),
    Linked(u32, mpsc::UnboundedSender<String>),
    Unlinked(u32),
    Message(String),
    Died,
    TriedToOpen(String),
    /// Something from another origin could not be had.
    Missed(Problem),
    Ask(questions::Asked),
    Withdraw(u32),
    /// A question whose answer does not matter.
    Tell(Question),
    Close,
}

impl Canvas {
    pub(crate) fn new(setup: Setup) -> Arc<Self> {
        let (inputs, received) = mpsc::unbounded_channel();
        let route = setup.memory.view.lock().as_ref().map_or_else(|| "/".into(), |(route, _)| route.clone());
        let canvas = Self {
            id: next_id(),
            name: uuid::Uuid::new_v4().simple().to_string(),
            workspace: setup.workspace,
            route,
            is_hidden: setup.hidden,
            camera: OnceLock::new(),
            broker: setup.broker.clone(),
            inputs,
        };
        tokio::spawn(session::Session::new(canvas.id, setup).run(received));
        Arc::new(canvas)
    }

    pub(crate) fn show(&self, show: &Arc<Show>) {
        let _ = self.inputs.send(Input::Show(Arc::clone(show)));
    }

    /// Nothing that its page says or asks for is heard after this.
    pub(crate) fn close(&self) {
        let _ = self.inputs.send(Input::Close);
    }

    pub async fn respond(&self, uri: &Uri, headers: &HeaderMap) -> Response<Bytes> {
        let request = Request {
            path: uri.path().to_owned(),
            navigates: headers
                .get(header::ACCEPT)
                .is_some_and(|accepted| accepted.as_bytes().starts_with(b"text/html")),
            versioned: uri.query().is_some_and(|query| query.starts_with(flect_compiler::VERSION_QUERY)),
        };
        if let Some(rest) = uri.path_and_query().and_then(|it| it.as_str().strip_prefix(outside::PREFIX)) {
            // Another site's page must never come to run as the app.
            if request.navigates || self.inputs.is_closed() {
                return serve::not_found();
            }
            return outside::fetch(&self.broker, rest, headers).await.unwrap_or_else(|problem| {
                let _ = self.inputs.send(Input::Missed(problem));
                serve::not_found()
            });
        }
        let (sender, response) = oneshot::channel();
        let _ = self.inputs.send(Input::Request(request, sender));
        response.await.unwrap_or_else(|_| serve::not_found())
    }

    /// Opens a channel to the page. The receiver has the messages to pass on to it.
    pub fn link(&self) -> (Link, mpsc::UnboundedReceiver<String>) {
        let (sender, outgoing) = mpsc::unbounded_channel();
        let link = Link { id: next_id(), inputs: self.inputs.clone() };
        let _ = self.inputs.send(Input::Linked(link.id, sender));
        (link, outgoing)
    }

    /// The page's process has died.
    pub fn crashed(&self) {
        let _ = self.inputs.send(Input::Died);
    }

    /// The host stopped the page from leaving for `url`.
    pub fn tried_to_open(&self, url: String) {
        let _ = self.inputs.send(Input::TriedToOpen(url));
    }
}

pub struct Link {
    id: u32,
    inputs: mpsc::UnboundedSender<Input>,
}

impl Link {
    pub fn receive(&self, message: String) {
        if message.len() <= MAX_CANVAS_MESSAGE_BYTES {
            let _ = self.inputs.send(Input::Message(message));
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let _ = self.inputs.send(Input::Unlinked(self.id));
    }
}
