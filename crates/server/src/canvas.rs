//! Carries a canvas's requests and messages.

use axum::{
    body::Body,
    extract::ws::{Message, WebSocket},
    response::Response,
};
use flect_canvas::{Canvas, Link};
use flect_protocol::limits::MAX_CANVAS_MESSAGE_BYTES;
use http::{HeaderValue, header, request::Parts};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::{Site, upgrade};

pub(crate) async fn respond(site: &Site, canvas: &Canvas, request: Parts) -> Response {
    if request.uri.path() == "/@flect/link" {
        return match upgrade(request, MAX_CANVAS_MESSAGE_BYTES).await {
            Ok(upgrade) => {
                let (link, outgoing) = canvas.link();
                upgrade.on_upgrade(|socket| relay(socket, link, outgoing))
            }
            Err(refusal) => refusal,
        };
    }
    let mut response = canvas.respond(&request.uri, &request.headers).await.map(Body::from);
    if let Ok(only_in_the_shell) = HeaderValue::try_from(format!("frame-ancestors 'self' {}", site.shell_origin())) {
        response.headers_mut().append(header::CONTENT_SECURITY_POLICY, only_in_the_shell);
    }
    response
}

async fn relay(mut socket: WebSocket, link: Link, mut outgoing: UnboundedReceiver<String>) {
    loop {
        tokio::select! {
            message = socket.recv() => match message {
                Some(Ok(Message::Text(text))) => link.receive(text.as_str().to_owned()),
                Some(Ok(Message::Close(_)) | Err(_)) | None => return,
                Some(Ok(_)) => {}
            },
            Some(text) = outgoing.recv() => drop(socket.send(text.into()).await),
        }
    }
}
