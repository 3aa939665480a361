//! Serves the shell and the canvas to a browser, and local control to programs, on loopback only.
//!
//! The `Host` header decides what a request may reach. `127.0.0.1` is the shell, behind a secret
//! path; each `NAME.localhost` is one canvas. Any other name is refused, which stops DNS rebinding.

mod canvas;
mod control;
mod shell;

use std::{
    collections::HashMap,
    io,
    net::{Ipv4Addr, Ipv6Addr},
    sync::{Arc, Weak},
};

use axum::{
    Router,
    extract::{FromRequestParts, Request, State, WebSocketUpgrade},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
pub use control::open_door;
use flect_canvas::Canvas;
use flect_controller::Controller;
use flect_protocol::{Problem, Result};
use http::{StatusCode, header, request::Parts};
use parking_lot::Mutex;
use tokio::net::TcpListener;

struct Site {
    controller: Arc<Controller>,
    port: u16,
    token: String,
    canvases: Mutex<HashMap<String, Weak<Canvas>>>,
}

impl Site {
    fn shell_origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

/// Serves until the runtime ends, and returns the private URL. Port 0 is any free one.
pub async fn start(controller: Arc<Controller>, port: u16) -> Result<String> {
    let cannot_listen = |error: io::Error| {
        Problem::unavailable(
            format!("Flect cannot listen on port {port}: {error}."),
            "Choose another port, or leave it out.",
        )
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(cannot_listen)?;
    let port = listener.local_addr().map_err(cannot_listen)?.port();
    flect_capabilities::reserve_port(port);
    // Browsers try `NAME.localhost` here first, so no other program may have it.
    let second = match TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await {
        Err(error) if error.kind() == io::ErrorKind::AddrInUse => return Err(cannot_listen(error)),
        bound => bound.ok(),
    };
    let token = [uuid::Uuid::new_v4(), uuid::Uuid::new_v4()].map(|half| half.simple().to_string()).concat();
    let site = Arc::new(Site { controller, port, token, canvases: Mutex::default() });
    let router = Router::new().fallback(route).with_state(Arc::clone(&site));
    for listener in [Some(listener), second].into_iter().flatten() {
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        tokio::spawn(axum::serve(listener, router.clone()).into_future());
    }
    Ok(format!("{}/{}/", site.shell_origin(), site.token))
}

async fn route(State(site): State<Arc<Site>>, request: Request) -> Response {
    let (request, _body) = request.into_parts();
    let host = request.headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default().to_owned();
    if request.headers.get(header::ORIGIN).is_some_and(|origin| *origin != format!("http://{host}")) {
        return (StatusCode::FORBIDDEN, "Flect does not answer other sites.").into_response();
    }
    let name = host.strip_suffix(&format!(":{}", site.port)).unwrap_or_default();
    let canvas = name.strip_suffix(".localhost").and_then(|name| site.canvases.lock().get(name)?.upgrade());
    match canvas {
        Some(canvas) => canvas::respond(&site, &canvas, request).await,
        None if name == "127.0.0.1" => shell::respond(site, request).await,
        None => (StatusCode::MISDIRECTED_REQUEST, "Open the address that `flect serve` printed.").into_response(),
    }
}

/// A browser always names its origin when it opens a socket, and `route` has checked it.
async fn upgrade(mut request: Parts, max_message_bytes: usize) -> Result<WebSocketUpgrade, Response> {
    if !request.headers.contains_key(header::ORIGIN) {
        return Err((StatusCode::FORBIDDEN, "A socket needs an Origin.").into_response());
    }
    let upgrade = WebSocketUpgrade::from_request_parts(&mut request, &()).await.map_err(IntoResponse::into_response)?;
    Ok(upgrade.max_message_size(max_message_bytes).max_frame_size(max_message_bytes))
}
