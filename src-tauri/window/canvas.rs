//! The canvas in the window: a plain wry webview with its own web process and none of Tauri's IPC.
//!
//! Webviews belong to the main thread, so this state does too.

use std::{borrow::Cow, cell::RefCell, net::Ipv4Addr, sync::Arc, time::Duration};

use flect_canvas::{Canvas, Canvases, Host};
use flect_controller::Controller;
use flect_protocol::{Attempt, Event, Problem, Result, limits::GESTURE_LIFE};
use tauri::WebviewWindow;
use tokio::{net::TcpSocket, sync::Notify};
use wry::{
    NewWindowResponse, PermissionKind, PermissionResponse, ProxyConfig, ProxyEndpoint, WebContext, WebViewBuilder,
};

use super::{cannot_open, platform};

const SCHEME: &str = "flect-app";
/// A canvas's two processes would take the cores from the shell, so the first one waits until the shell places it.
static SHELL_IS_DRAWN: Notify = Notify::const_new();
const WAIT_FOR_SHELL: Duration = Duration::from_secs(3);

/// In CSS pixels, from the shell's top left corner.
#[derive(Clone, Copy, serde::Deserialize)]
pub struct Bounds {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Bounds {
    /// Beyond the window's edge, at a usual size.
    pub const PARKED: Self = Self { x: -10_000.0, y: 0.0, width: 880.0, height: 790.0 };
}

struct Frame {
    window: WebviewWindow,
    controller: Arc<Controller>,
    surface: platform::Surface,
    bounds: Option<Bounds>,
    shown: Option<Open>,
    hidden: Option<Open>,
    /// The canvas's proxy. It is bound so that nobody else can be, and never listens, so every connection fails.
    dead_end: TcpSocket,
}

struct Open {
    name: String,
    view: platform::View,
    _context: WebContext,
}

thread_local! {
    static FRAME: RefCell<Option<Frame>> = const { RefCell::new(None) };
}

fn with_frame(change: impl FnOnce(&mut Frame)) {
    FRAME.with_borrow_mut(|frame| frame.as_mut().map(change));
}

pub fn install(window: &WebviewWindow, controller: Arc<Controller>) -> Result<()> {
    let dead_end = TcpSocket::new_v4().or_fail("close the canvas to the network")?;
    dead_end.bind((Ipv4Addr::LOCALHOST, 0).into()).or_fail("close the canvas to the network")?;
    let mut seat = controller.seat(Host::Window);
    let surface = platform::Surface::new(window).map_err(cannot_open)?;
    FRAME.set(Some(Frame {
        window: window.clone(),
        controller,
        surface,
        bounds: None,
        shown: None,
        hidden: None,
        dead_end,
    }));
    let window = window.clone();
    tokio::spawn(async move {
        // The seat is taken at once, so that an edit waits for the canvas's verdict.
        let mut canvases = seat.next().await;
        let _ = tokio::time::timeout(WAIT_FOR_SHELL, SHELL_IS_DRAWN.notified()).await;
        loop {
            let _ = window.run_on_main_thread(move || with_frame(|frame| frame.fill(canvases)));
            canvases = seat.next().await;
        }
    });
    Ok(())
}

pub fn place(bounds: Option<Bounds>) {
    SHELL_IS_DRAWN.notify_one();
    with_frame(|frame| {
        frame.bounds = bounds;
        frame.arrange();
    });
}

pub fn focus() {
    with_frame(|frame| frame.shown.iter().for_each(|shown| drop(shown.view.webview.focus())));
}

/// Ends the canvases' processes, which would outlive Flect if they were stuck in a loop.
pub fn close() {
    FRAME.take();
}

/// Runs `work` on the main thread with the view of the canvas `name`, if that is still open.
fn with_view(window: &WebviewWindow, name: String, work: impl FnOnce(&platform::View) + Send + 'static) {
    let find = move |frame: &mut Frame| {
        if let Some(open) = frame.shown.iter().chain(&frame.hidden).find(|open| open.name == name) {
            work(&open.view);
        }
    };
    let _ = window.run_on_main_thread(move || with_frame(find));
}

impl Frame {
    fn fill(&mut self, canvases: Canvases) {
        let (shown, hidden) = (self.shown.take(), self.hidden.take());
        self.shown = self.keep_or_open(shown, canvases.shown, None);
        self.hidden = self.keep_or_open(hidden, canvases.hidden, Some(self.bounds.unwrap_or(Bounds::PARKED)));
        self.arrange();
    }

    fn keep_or_open(&self, open: Option<Open>, wanted: Option<Arc<Canvas>>, hidden_at: Option<Bounds>) -> Option<Open> {
        let wanted = wanted?;
        let announce = |problem: &Problem| self.controller.announce(Event::Notice { text: problem.to_string() });
        open.filter(|open| open.name == wanted.name)
            .or_else(|| self.open(&wanted, hidden_at).inspect_err(announce).ok())
    }

    fn arrange(&self) {
        self.surface.place(self.shown.as_ref().map(|shown| &shown.view), self.bounds);
    }

    /// A hidden canvas has the size of `hidden_at`.
    fn open(&self, canvas: &Arc<Canvas>, hidden_at: Option<Bounds>) -> Result<Open> {
        let host = canvas.workspace.map_or_else(|| canvas.name.clone(), |workspace| format!("app-{workspace}"));
        let origin = format!("{SCHEME}://{host}.localhost");
        let folder = canvas.workspace.map(|workspace| self.controller.browser_folder(workspace));
        let mut context = WebContext::new(folder.clone());
        let port = self.dead_end.local_addr().or_fail("close the canvas to the network")?.port();
        let (link, mut outgoing) = canvas.link();
        let gestures = platform::Gestures::default();

        let builder = WebViewBuilder::new_with_web_context(&mut context)
            .with_url(format!("{origin}{}", canvas.route))
            .with_incognito(folder.is_none())
            .with_focused(false)
            .with_accept_first_mouse(true)
            .with_proxy_config(ProxyConfig::Http(ProxyEndpoint {
                host: Ipv4Addr::LOCALHOST.to_string(),
                port: port.to_string(),
            }))
            .with_asynchronous_custom_protocol(SCHEME.into(), {
                let canvas = Arc::clone(canvas);
                move |_, request, responder| {
                    let canvas = Arc::clone(&canvas);
                    tauri::async_runtime::spawn(async move {
                        let response = canvas.respond(request.uri(), request.headers()).await;
                        responder.respond(response.map(|body| Cow::Owned(body.into())));
                    });
                }
            })
            .with_ipc_handler(move |message| link.receive(message.into_body()))
            .with_navigation_handler({
                let (canvas, gestures, own) = (Arc::clone(canvas), gestures.clone(), format!("{origin}/"));
                move |url| {
                    let stays = [own.as_str(), "blob:", "data:", "about:"].iter().any(|start| url.starts_with(start));
                    if !stays && gestures.within(GESTURE_LIFE) {
                        canvas.tried_to_open(url);
                    }
                    stays
                }
            })
            .with_new_window_req_handler(|_, _| NewWindowResponse::Deny)
            .with_permission_handler(|kind| {
                if kind == PermissionKind::PointerLock { PermissionResponse::Allow } else { PermissionResponse::Deny }
            })
            .with_download_started_handler({
                let (controller, gestures) = (Arc::clone(&self.controller), gestures.clone());
                move |_, destination| {
                    hidden_at.is_none() && gestures.spend(GESTURE_LIFE) && save_as(&controller, destination)
                }
            });
        let view = self.surface.build(builder, canvas, folder.as_deref(), gestures, hidden_at).map_err(cannot_open)?;

        let (window, name) = (self.window.clone(), canvas.name.clone());
        let _ = canvas
            .camera
            .set(Box::new(move |picture| with_view(&window, name.clone(), |view| view.photograph(picture))));
        let (window, name) = (self.window.clone(), canvas.name.clone());
        tauri::async_runtime::spawn(async move {
            while let Some(json) = outgoing.recv().await {
                with_view(&window, name.clone(), move |view| {
                    drop(view.webview.evaluate_script(&format!("void __flect.receive({json})")))
                });
            }
        });
        Ok(Open { name: canvas.name.clone(), view, _context: context })
    }
}

/// Points a download at a free name in the Downloads folder.
fn save_as(controller: &Controller, destination: &mut std::path::PathBuf) -> bool {
    let suggested = destination.file_name().unwrap_or_default().to_string_lossy();
    let Some(place) = flect_controller::place_in_downloads(suggested.trim_start_matches('.')) else { return false };
    *destination = place;
    let name = destination.file_name().unwrap_or_default().display();
    controller.announce(Event::Notice { text: format!("Saving {name} to Downloads.") });
    true
}
