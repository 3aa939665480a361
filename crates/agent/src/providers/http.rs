//! The HTTP clients, built on first use. Neither follows a redirect, so a key goes only to the address given.

use std::time::Duration;

use flect_protocol::Provider;
use reqwest::{Client, Method, RequestBuilder, Response, redirect::Policy};
use serde_json::Value;
use tokio::{net::TcpStream, sync::OnceCell};
use url::Url;

use super::Endpoint;
use crate::failure::{Cause, Failure};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(8);
const MAX_LOOKUP_BYTES: usize = 32 * 1024 * 1024;
const MAX_ERROR_BYTES: usize = 1024 * 1024;

static DIRECT: OnceCell<Client> = OnceCell::const_new();
static PROXIED: OnceCell<Client> = OnceCell::const_new();

pub(crate) async fn client(endpoint: &Endpoint) -> Result<Client, Failure> {
    shared_client(endpoint.is_loopback()).await
}

/// It uses no proxy.
pub(crate) async fn direct_client() -> Result<Client, Failure> {
    shared_client(true).await
}

async fn shared_client(direct: bool) -> Result<Client, Failure> {
    let build = move || {
        let builder = Client::builder()
            .user_agent(concat!("flect/", env!("CARGO_PKG_VERSION")))
            .redirect(Policy::none())
            .connect_timeout(CONNECT_TIMEOUT);
        if direct { builder.no_proxy() } else { builder }.build()
    };
    // Building reads the system's certificates, which is too slow for an async worker.
    let build_aside = || async {
        let built = tokio::task::spawn_blocking(build).await;
        built.map_err(|error| Failure::caused_by(Cause::Unreachable, &error))?.map_err(Failure::from)
    };
    if direct { &DIRECT } else { &PROXIED }.get_or_try_init(build_aside).await.cloned()
}

/// Fails fast if nothing listens on this computer, which is the usual answer at start-up and needs no client.
pub(crate) async fn check_listening(endpoint: &Endpoint) -> Result<(), Failure> {
    let url = Url::parse(endpoint.url()).ok().filter(|_| endpoint.is_loopback());
    let Some((host, port)) = url.as_ref().and_then(|url| url.host_str().zip(url.port_or_known_default())) else {
        return Ok(());
    };
    match tokio::time::timeout(LOOKUP_TIMEOUT, TcpStream::connect(format!("{host}:{port}"))).await {
        Ok(Ok(_)) => Ok(()),
        Ok(Err(error)) => Err(Failure::caused_by(Cause::Unreachable, &error)),
        Err(_) => Err(Failure::new(Cause::Stalled)),
    }
}

/// A request that carries the key in the way that the provider expects.
pub(crate) async fn request(endpoint: &Endpoint, method: Method, url: &str) -> Result<RequestBuilder, Failure> {
    let request = client(endpoint).await?.request(method, url);
    Ok(match (endpoint.provider(), endpoint.key()) {
        (_, None) => request,
        (Provider::Anthropic, Some(key)) => request.header("x-api-key", key).header("anthropic-version", "2023-06-01"),
        (Provider::Gemini, Some(key)) => request.header("x-goog-api-key", key),
        (_, Some(key)) => request.bearer_auth(key),
    })
}

/// Sends a request, and turns any answer but success into a failure.
pub(crate) async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    let response = request.send().await?;
    if response.status().is_success() {
        return Ok(response);
    }
    let (status, headers) = (response.status(), response.headers().clone());
    let body = read_body(response, MAX_ERROR_BYTES).await.unwrap_or_default();
    Err(Failure::from_response(status.as_u16(), &headers, &String::from_utf8_lossy(&body)))
}

/// A quick question with a JSON answer: a GET, or a POST if there is a `body`.
pub(crate) async fn look_up(endpoint: &Endpoint, url: &str, body: Option<Value>) -> Result<Value, Failure> {
    let request = match body {
        Some(body) => request(endpoint, Method::POST, url).await?.json(&body),
        None => request(endpoint, Method::GET, url).await?,
    };
    let body = read_body(send(request.timeout(LOOKUP_TIMEOUT)).await?, MAX_LOOKUP_BYTES).await?;
    serde_json::from_slice(&body).map_err(|_| Failure::new(Cause::Garbled))
}

/// Stops reading once it has `max_bytes`.
async fn read_body(mut response: Response, max_bytes: usize) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while body.len() < max_bytes
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
