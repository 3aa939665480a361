//! One provider's address and key, checked once on entry. The key leaves only in a request's headers.

use std::{
    collections::HashMap,
    fmt,
    net::{Ipv4Addr, Ipv6Addr},
    sync::Arc,
};

use flect_protocol::{Problem, Provider, Result};
use parking_lot::Mutex;
use url::{Host, Url};

use super::info;

const MAX_URL_BYTES: usize = 2048;
const MAX_KEY_BYTES: usize = 8192;
/// People often paste the address of one operation instead of the base.
const OPERATIONS: [&str; 4] = ["/chat/completions", "/messages", "/responses", "/models"];

/// Clones share what has been learned about the provider's models, so keep one and clone it for each turn.
#[derive(Clone)]
pub struct Endpoint {
    provider: Provider,
    url: String,
    key: Option<String>,
    loopback: bool,
    abilities: Arc<Mutex<HashMap<String, Abilities>>>,
}

/// What a provider has said about one of its models.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Abilities {
    pub window_tokens: Option<usize>,
    pub output_tokens: Option<usize>,
    pub takes_images: Option<bool>,
}

impl Endpoint {
    /// An empty `url` means the provider's default, and a blank key means none.
    pub fn new(provider: Provider, url: &str, key: Option<String>) -> Result<Self> {
        let written = match unquote(url) {
            "" => info(provider).default_url.unwrap_or_default(),
            written => written,
        };
        // The address is not repeated, since a key is easily pasted into the wrong field.
        let mut url = parse_address(provider, written).ok_or_else(|| {
            Problem::invalid(
                format!("The address for {} is not a plain web address.", info(provider).label),
                format!(
                    "Enter one such as {}, with no password or question mark in it.",
                    info(provider).default_url.unwrap_or("http://localhost:8080/v1")
                ),
            )
        })?;
        url.set_path(&base_path(provider, url.path()));
        Ok(Self {
            provider,
            loopback: is_loopback(&url),
            url: url.as_str().trim_end_matches('/').to_owned(),
            key: check_key(provider, key.as_deref().unwrap_or_default())?,
            abilities: Arc::default(),
        })
    }

    pub fn provider(&self) -> Provider {
        self.provider
    }

    /// The base address of the provider's API, with no trailing slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    pub(crate) fn is_loopback(&self) -> bool {
        self.loopback
    }

    pub(crate) fn abilities(&self, model: &str) -> Option<Abilities> {
        self.abilities.lock().get(model).copied()
    }

    pub(crate) fn learn(&self, model: &str, abilities: Abilities) {
        self.abilities.lock().insert(model.to_owned(), abilities);
    }
}

impl PartialEq for Endpoint {
    fn eq(&self, other: &Self) -> bool {
        (self.provider, &self.url, &self.key) == (other.provider, &other.url, &other.key)
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Endpoint")
            .field("provider", &self.provider)
            .field("url", &self.url)
            .field("has_key", &self.key.is_some())
            .finish()
    }
}

fn unquote(pasted: &str) -> &str {
    pasted.trim().trim_matches(['"', '\'']).trim()
}

fn check_key(provider: Provider, pasted: &str) -> Result<Option<String>> {
    let key = unquote(pasted);
    if key.len() > MAX_KEY_BYTES || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Problem::invalid(
            format!("That does not look like a key for {}.", info(provider).label),
            "Copy the key again, without any text around it.",
        ));
    }
    Ok((!key.is_empty()).then(|| key.to_owned()))
}

fn parse_address(provider: Provider, written: &str) -> Option<Url> {
    if written.is_empty() || written.len() > MAX_URL_BYTES {
        return None;
    }
    let mut url = if written.contains("://") { Url::parse(written).ok()? } else { add_scheme(provider, written)? };
    let plain = url.username().is_empty() && url.password().is_none() && url.query().is_none();
    if !plain || !matches!(url.scheme(), "http" | "https") {
        return None;
    }
    url.set_fragment(None);
    // `OLLAMA_HOST` is also where the server listens, so it often says "every interface".
    match url.host()? {
        Host::Ipv4(Ipv4Addr::UNSPECIFIED) | Host::Ipv6(Ipv6Addr::UNSPECIFIED) => {
            url.set_ip_host(Ipv4Addr::LOCALHOST.into()).ok()?;
        }
        _ => {}
    }
    Some(url)
}

fn add_scheme(provider: Provider, written: &str) -> Option<Url> {
    let address = match written.parse::<Ipv6Addr>() {
        Ok(address) => format!("[{address}]"),
        Err(_) if written.starts_with(':') => format!("127.0.0.1{written}"),
        Err(_) => written.to_owned(),
    };
    let mut url = Url::parse(&format!("http://{address}")).ok()?;
    let names_port = url.port().is_some() || address.split('/').next()?.ends_with(":80");
    let usual_port = match provider {
        Provider::Ollama => Some(11434),
        Provider::Lmstudio => Some(1234),
        _ => None,
    };
    let public = url.domain().is_some_and(|name| name.contains('.') && !name.ends_with(".local")) && !is_loopback(&url);
    if url.port() == Some(443) || (public && usual_port.is_none()) {
        return Url::parse(&format!("https://{address}")).ok();
    }
    if !names_port {
        url.set_port(usual_port).ok()?;
    }
    Some(url)
}

fn base_path(provider: Provider, path: &str) -> String {
    let path = path.trim_end_matches('/');
    let path = OPERATIONS.iter().find_map(|operation| path.strip_suffix(operation)).unwrap_or(path);
    let versioned = ["/v1", "/v1beta", "/v1alpha"].iter().any(|version| path.ends_with(version));
    match provider {
        Provider::Ollama => path.trim_end_matches("/v1").trim_end_matches("/api").to_owned(),
        _ if versioned => path.to_owned(),
        Provider::Anthropic | Provider::Lmstudio => format!("{path}/v1"),
        Provider::Gemini => format!("{path}/v1beta"),
        Provider::Openrouter if path.is_empty() => "/api/v1".to_owned(),
        _ if matches!(path, "" | "/api") => format!("{path}/v1"),
        // Compatible servers live under all kinds of paths, such as `/v1beta/openai`.
        _ => path.to_owned(),
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        None => false,
    }
}
