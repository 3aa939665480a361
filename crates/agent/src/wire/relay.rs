//! Carries one request from genai to the provider, by way of loopback.
//!
//! genai keeps an unfinished event, or an error's body, however long it grows, and has no hook that sees either.

use std::{convert::Infallible, io, net::Ipv4Addr, sync::Arc, time::Duration};

use bytes::Bytes;
use futures::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::{
    Request, Response,
    body::{Frame, Incoming},
    header::HOST,
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::net::TcpListener;

use super::body::Body;
use crate::{
    Endpoint,
    failure::{Cause, Failure},
    providers::http,
};

/// Several times an event that repeats the longest reply whole.
const MAX_EVENT_BYTES: usize = 4 << 20;

pub(super) struct Relay {
    /// It stands for the endpoint's.
    pub url: String,
    /// genai sees only an answer that ends.
    failure: Arc<Mutex<Option<Failure>>>,
}

impl Relay {
    pub async fn open() -> io::Result<(Self, TcpListener)> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok((Self { url: format!("http://{}", listener.local_addr()?), failure: Arc::default() }, listener))
    }

    /// Why the answer ended, if the provider did not end it.
    pub fn failure(&self) -> Option<Failure> {
        self.failure.lock().take()
    }

    /// It adds no key, so another program that connects first gains nothing. genai is then refused, and tries again.
    pub async fn carry(&self, listener: TcpListener, endpoint: &Endpoint, stall: Duration) -> io::Result<()> {
        // A client is slow to build the first time, so the provider's is built while genai's is.
        let (accepted, _) = tokio::join!(listener.accept(), http::client(endpoint));
        let (socket, _) = accepted?;
        drop(listener);
        socket.set_nodelay(true)?;
        let answer = |request| async move {
            let events = forward(request, endpoint, stall).await.map(Events::new);
            let chunks = stream::unfold((events, Arc::clone(&self.failure)), |(events, failure)| async move {
                let next = async {
                    let mut events = events?;
                    Ok(events.chunk().await?.map(|chunk| (chunk, events)))
                };
                let (chunk, events) = next.await.map_err(|cause| *failure.lock() = Some(cause)).ok()??;
                Some((Ok::<_, Infallible>(Frame::data(chunk)), (Ok(events), failure)))
            });
            Ok::<_, Infallible>(Response::new(StreamBody::new(chunks)))
        };
        let served = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service_fn(answer));
        served.await.map_err(io::Error::other)
    }
}

async fn forward(request: Request<Incoming>, endpoint: &Endpoint, stall: Duration) -> Result<Body, Failure> {
    let (mut head, content) = request.into_parts();
    head.headers.remove(HOST);
    let path = head.uri.path_and_query().map(|path| path.as_str()).filter(|path| path.starts_with('/'));
    let url = format!("{}{}", endpoint.url(), path.unwrap_or("/"));
    let content = content.collect().await.map_err(|error| Failure::caused_by(Cause::Unreachable, &error))?;
    let request = http::client(endpoint).await?.request(head.method, url);
    Body::of(request.headers(head.headers).body(content.to_bytes()), stall).await
}

/// Server-sent events, each of which ends at an empty line.
struct Events {
    body: Body,
    unfinished_bytes: usize,
    last: u8,
}

impl Events {
    fn new(body: Body) -> Self {
        Self { body, unfinished_bytes: 0, last: 0 }
    }

    async fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        let chunk = self.body.chunk().await?;
        for &byte in chunk.iter().flatten() {
            let ends_event = matches!((self.last, byte), (b'\n', b'\n' | b'\r') | (b'\r', b'\r'));
            (self.unfinished_bytes, self.last) = (if ends_event { 0 } else { self.unfinished_bytes + 1 }, byte);
            if self.unfinished_bytes > MAX_EVENT_BYTES {
                return Err(Failure::new(Cause::TooLarge));
            }
        }
        Ok(chunk)
    }
}
