//! The shell's files and its socket. Whoever has the private URL is the person.

use std::sync::Arc;

use axum::{
    extract::ws::{Message, WebSocket},
    response::{IntoResponse, Redirect, Response},
};
use flect_canvas::{Canvas, Canvases, Host};
use flect_protocol::{Caller, Event, Reply, limits::MAX_COMMAND_BYTES};
use http::{StatusCode, header, request::Parts};
use serde::Deserialize;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use tokio::sync::mpsc;

use crate::{Site, upgrade};

#[derive(Deserialize)]
struct Call {
    id: u64,
    command: Value,
}

pub(crate) async fn respond(site: Arc<Site>, request: Parts) -> Response {
    let path = request.uri.path().trim_start_matches('/').to_owned();
    let (token, rest) = path.split_once('/').map_or((path.as_str(), None), |(token, rest)| (token, Some(rest)));
    if !bool::from(token.as_bytes().ct_eq(site.token.as_bytes())) {
        return (StatusCode::NOT_FOUND, "Open the whole address that `flect serve` printed.").into_response();
    }
    let name = match rest {
        None => return Redirect::temporary(&format!("/{token}/")).into_response(),
        Some("socket") => {
            let upgrade = upgrade(request, MAX_COMMAND_BYTES).await;
            return upgrade.map(|upgrade| upgrade.on_upgrade(|socket| converse(site, socket))).into_response();
        }
        Some("") => "index.html",
        Some(name) => name,
    };
    let Some(bytes) = flect_embedded::shell_file(name) else { return StatusCode::NOT_FOUND.into_response() };
    let policy = format!(
        "{}; connect-src ws://127.0.0.1:{port}; frame-src http://*.localhost:{port}; frame-ancestors 'none'",
        flect_embedded::SHELL_POLICY,
        port = site.port
    );
    let headers = [
        (header::CONTENT_TYPE, mime_guess::from_path(name).first_or_octet_stream().to_string()),
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::REFERRER_POLICY, "no-referrer".into()),
        (header::CACHE_CONTROL, "no-store".into()),
    ];
    (headers, bytes).into_response()
}

async fn converse(site: Arc<Site>, mut socket: WebSocket) {
    let (mut events, mut seat) = (site.controller.subscribe(), site.controller.seat(Host::Browser));
    let (replies, mut answered) = mpsc::unbounded_channel();
    loop {
        let frame = tokio::select! {
            // A command's events go out before its reply.
            biased;
            event = events.next() => match event {
                Some(event) => json!({ "event": event }),
                None => return,
            },
            Canvases { shown, hidden } = seat.next() => {
                let [url, hidden_url] = [shown, hidden].map(|canvas| canvas.map(|canvas| admit(&site, &canvas)));
                json!({ "event": Event::CanvasAddress { url, hidden_url } })
            }
            Some(reply) = answered.recv() => reply,
            message = socket.recv() => {
                let Some(Ok(message)) = message else { return };
                if let Message::Text(text) = message && let Ok(Call { id, command }) = serde_json::from_str(&text) {
                    let (controller, replies) = (Arc::clone(&site.controller), replies.clone());
                    tokio::spawn(async move {
                        let reply: Reply = controller.dispatch_json(Caller::Shell, command).await;
                        replies.send(json!({ "id": id, "reply": reply }))
                    });
                }
                continue;
            }
        };
        if socket.send(frame.to_string().into()).await.is_err() {
            return;
        }
    }
}

/// Starts to answer for a canvas's name, and returns its address.
fn admit(site: &Site, canvas: &Arc<Canvas>) -> String {
    let mut canvases = site.canvases.lock();
    canvases.retain(|_, canvas| canvas.strong_count() > 0);
    canvases.insert(canvas.name.clone(), Arc::downgrade(canvas));
    format!("http://{}.localhost:{}{}", canvas.name, site.port, canvas.route)
}
