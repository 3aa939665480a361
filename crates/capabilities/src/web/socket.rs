//! An app's WebSocket. It can send, so it needs the grant to write.

use base64::{Engine, prelude::BASE64_STANDARD};
use flect_protocol::{CallStep, Effect, Problem, Result};
use futures::{SinkExt, StreamExt};
use http::{StatusCode, header};
use reqwest::Upgraded;
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Message,
        handshake::{client::generate_key, derive_accept_key},
        protocol::{CloseFrame, Role, WebSocketConfig},
    },
};

use super::{parse, unreachable};
use crate::{Broker, permissions::Lease};

const MAX_MESSAGE_BYTES: usize = 16 << 20;

pub struct Socket {
    pub protocol: String,
    stream: WebSocketStream<Upgraded>,
    lease: Lease,
}

impl Broker {
    pub async fn open_socket(&self, address: &str, protocols: &[String]) -> Result<Socket> {
        let url = parse(&address.strip_prefix("ws").map_or_else(|| address.to_owned(), |rest| format!("http{rest}")))?;
        let lease =
            self.permit_origin(&url, Effect::Write, &format!("A live connection to {}", url.path()), true).await?;
        let key = generate_key();
        let mut request = (self.capabilities.web.client().await?.get(url.clone()))
            .header(header::CONNECTION, "Upgrade")
            .header(header::UPGRADE, "websocket")
            .header(header::SEC_WEBSOCKET_VERSION, "13")
            .header(header::SEC_WEBSOCKET_KEY, &key);
        if !protocols.is_empty() {
            request = request.header(header::SEC_WEBSOCKET_PROTOCOL, protocols.join(", "));
        }
        let upgrade = async {
            let response = request.send().await.map_err(|error| unreachable(&url, error))?;
            let said = |name| {
                response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default().to_owned()
            };
            if response.status() != StatusCode::SWITCHING_PROTOCOLS
                || said(header::SEC_WEBSOCKET_ACCEPT) != derive_accept_key(key.as_bytes())
            {
                return Err(broken(format_args!("the server answered {}", response.status())));
            }
            Ok((
                said(header::SEC_WEBSOCKET_PROTOCOL),
                response.upgrade().await.map_err(|error| unreachable(&url, error))?,
            ))
        };
        let (protocol, upgraded) = lease.cover(upgrade).await?;
        let limits = WebSocketConfig::default().max_message_size(Some(MAX_MESSAGE_BYTES));
        Ok(Socket {
            protocol,
            stream: WebSocketStream::from_raw_socket(upgraded, Role::Client, Some(limits)).await,
            lease,
        })
    }
}

impl Socket {
    /// Fails when the grant ends, for a reader who is waiting on something else.
    pub fn revocation(&self) -> impl Future<Output = Result<()>> + use<> {
        self.lease.clone().revocation()
    }

    /// Safe to drop before it finishes.
    pub async fn receive(&mut self) -> Result<CallStep> {
        let next = async {
            loop {
                return Ok(
                    match self.stream.next().await.ok_or_else(|| broken("it ended without closing"))?.map_err(broken)? {
                        Message::Text(text) => CallStep::Text { text: text.to_string() },
                        Message::Binary(bytes) => CallStep::Bytes { base64: BASE64_STANDARD.encode(bytes) },
                        Message::Close(frame) => {
                            let _ = self.stream.flush().await;
                            CallStep::End {
                                code: frame.as_ref().map(|it| it.code.into()),
                                reason: frame.map(|it| it.reason.to_string()).unwrap_or_default(),
                            }
                        }
                        _ => continue,
                    },
                );
            }
        };
        self.lease.cover(next).await
    }

    pub async fn send(&mut self, step: CallStep) -> Result<()> {
        let message = match step {
            CallStep::Text { text } => Message::text(text),
            CallStep::Bytes { base64 } => Message::binary(BASE64_STANDARD.decode(base64).map_err(broken)?),
            CallStep::End { code, reason } => {
                Message::Close(code.map(|code| CloseFrame { code: code.into(), reason: reason.into() }))
            }
            _ => return Ok(()),
        };
        self.lease.cover(async { self.stream.send(message).await.map_err(broken) }).await
    }
}

fn broken(cause: impl std::fmt::Display) -> Problem {
    Problem::unavailable(format!("The WebSocket failed: {cause}."), "Check the address and the connection.")
}
