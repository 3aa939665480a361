//! Pictures, fonts, scripts and sheets from other origins. The page asks its own origin for them, and the broker fetches.

use std::{borrow::Cow, sync::LazyLock, time::Duration};

use bytes::Bytes;
use flect_capabilities::{Broker, WebRequest};
use flect_compiler::sheet_pieces;
use flect_protocol::{Problem, Result};
use http::{HeaderMap, HeaderValue, Response, StatusCode, header};
use lol_html::{RewriteStrSettings, element, html_content::Element, rewrite_str};
use regex::{Captures, Regex};
use tokio::sync::Semaphore;

use super::serve;

/// It is followed by the scheme, a slash, and the rest of the address. So what is relative to one stays relative.
pub(super) const PREFIX: &str = "/@flect/web/";
const MAX_BYTES: usize = 64 << 20;
const TIME: Duration = Duration::from_secs(60);
/// Each is held whole in memory.
static TURNS: Semaphore = Semaphore::const_new(16);

/// `rest` is what follows the prefix, with the query.
pub(super) async fn fetch(broker: &Broker, rest: &str, headers: &HeaderMap) -> Result<Response<Bytes>> {
    let _turn = TURNS.acquire().await;
    let late = |_| {
        Problem::unavailable(format!("It did not load in {} seconds.", TIME.as_secs()), "Read a stream with fetch.")
    };
    tokio::time::timeout(TIME, load(broker, rest, headers)).await.map_err(late)?
}

async fn load(broker: &Broker, rest: &str, headers: &HeaderMap) -> Result<Response<Bytes>> {
    let (scheme, rest) = rest.split_once('/').ok_or_else(|| Problem::invalid("That is no address.", "Correct it."))?;
    // A font service picks its format by the browser.
    let passed = [header::ACCEPT, header::USER_AGENT]
        .into_iter()
        .filter_map(|name| Some((name.to_string(), headers.get(name)?.to_str().ok()?.to_owned())));
    let request = WebRequest {
        method: "GET".into(),
        url: format!("{scheme}://{rest}"),
        headers: passed.collect(),
        body: Bytes::new(),
        waits: false,
    };
    let fetched = broker.fetch(request).await?;
    let (status, origin) =
        (StatusCode::from_u16(fetched.status()).unwrap_or_default(), fetched.url().origin().ascii_serialization());
    let kind = fetched
        .headers()
        .into_iter()
        .find(|(name, _)| name == "content-type")
        .map(|(_, kind)| kind)
        .unwrap_or_default();
    let body = fetched.whole(MAX_BYTES).await?;
    let body = if kind.starts_with("text/css") {
        rewrite_css(&String::from_utf8_lossy(&body), Some(&origin)).into_owned().into()
    } else {
        body
    };
    let mut response = serve::respond("bin", body);
    *response.status_mut() = status;
    if let Ok(kind) = HeaderValue::try_from(kind) {
        response.headers_mut().insert(header::CONTENT_TYPE, kind);
    }
    Ok(response)
}

fn own_address(url: &str) -> Option<String> {
    let (scheme, rest) = url.trim().split_once("//")?;
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "" | "https:" => "https",
        "http:" => "http",
        _ => return None,
    };
    Some(format!("{PREFIX}{scheme}/{rest}"))
}

pub(super) fn in_styles(styles: Vec<(String, String)>) -> Vec<(String, Vec<String>)> {
    let pieces = |css: &str| sheet_pieces(css).iter().map(|piece| rewrite_css(piece, None).into_owned()).collect();
    styles.into_iter().map(|(id, css)| (id, pieces(&css))).collect()
}

/// `origin` is the sheet's own, if it is from elsewhere.
fn rewrite_css<'a>(css: &'a str, origin: Option<&str>) -> Cow<'a, str> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(url\(\s*["']?|@import\s*["'])((?:https?:)?//|/)"#).expect("it is valid"));
    START.replace_all(css, |found: &Captures| {
        let start = if &found[2] == "/" {
            origin.and_then(|origin| own_address(&format!("{origin}/")))
        } else {
            own_address(&found[2])
        };
        format!("{}{}", &found[1], start.as_deref().unwrap_or(&found[2]))
    })
}

/// What a script adds later is the runtime's to reroute.
pub(super) fn in_page(html: String) -> String {
    let reroute = |element: &mut Element| {
        let name = if element.tag_name() == "link" { "href" } else { "src" };
        if let Some(address) = element.get_attribute(name).and_then(|url| own_address(&url)) {
            element.set_attribute(name, &address)?;
            if name == "href" {
                // The sheet's own addresses will have been changed.
                element.remove_attribute("integrity");
            }
        }
        Ok(())
    };
    let elements =
        "script[src], img[src], source[src], video[src], audio[src], link[rel~='stylesheet' i], link[as='style']";
    let rewritten = html.contains("//").then(|| {
        rewrite_str(&html, RewriteStrSettings::new().append_element_content_handler(element!(elements, reroute))).ok()
    });
    rewritten.flatten().unwrap_or(html)
}
