//! The responses that a canvas gets. Every one carries the policy that closes it to the network.

use bytes::Bytes;
use flect_compiler::Build;
use flect_protocol::{Boot, File, WorkspacePath};
use http::{HeaderValue, Response, StatusCode, header};

const RUNTIME_PATH: &str = "/@flect/runtime.js";
pub(super) const APP_PATH: &str = "/@flect/app.js";

const POLICY: [(&str, &str); 6] = [
    ("content-security-policy", "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'self'"),
    // A CSP leaves preconnects and WebRTC open. In Chromium this closes them; the window uses a dead proxy.
    ("connection-allowlist", "(response-origin)"),
    ("x-dns-prefetch-control", "off"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub(super) fn page(build: &Build, path: &str) -> Option<Response<Bytes>> {
    let runtime = format!("<script src=\"{RUNTIME_PATH}\"></script><script src=\"{APP_PATH}\"></script>");
    Some(respond("html", super::outside::in_page(build.page(path, &runtime)?)))
}

/// The runtime, or one of its tools.
pub(super) fn own_script(path: &str) -> Option<Response<Bytes>> {
    Some(respond(path.rsplit('.').next()?, flect_embedded::canvas_file(path.strip_prefix("/@flect/")?)?))
}

pub(super) fn boot(boot: &Boot) -> Response<Bytes> {
    respond("js", format!("__flect.boot({});", serde_json::json!(boot)))
}

pub(super) fn app(build: &Build) -> Response<Bytes> {
    respond("js", build.script())
}

pub(super) fn nothing() -> Response<Bytes> {
    respond("txt", "")
}

pub(super) fn file(path: &WorkspacePath, file: &File) -> Response<Bytes> {
    respond(path.rsplit('.').next().unwrap_or_default(), file.bytes.clone())
}

pub(super) fn not_found() -> Response<Bytes> {
    let mut response = respond("txt", "The app has no such file.");
    *response.status_mut() = StatusCode::NOT_FOUND;
    response
}

pub(super) fn respond(extension: &str, body: impl Into<Bytes>) -> Response<Bytes> {
    let mut response = Response::new(body.into());
    let kind = mime_guess::from_ext(extension).first_or_octet_stream();
    let charset = if kind.type_() == "text" { "; charset=utf-8" } else { "" };
    let headers = response.headers_mut();
    headers.extend(HeaderValue::try_from(format!("{kind}{charset}")).map(|kind| (header::CONTENT_TYPE, kind)));
    for (name, value) in POLICY {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}
