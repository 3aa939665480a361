//! The services that the person has connected, each as a list of named operations.

mod call;
mod credential;
mod mcp;
mod openapi;
mod request;
mod schema;
mod search;

use std::{collections::HashMap, sync::Arc};

use flect_protocol::{
    AddConnection, Attempt, Connection, ConnectionKind, Effect, Problem, Result, Role, limits::shorten,
};
use flect_store::{Database, Secrets, from_json, to_json};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::task::{block_in_place, spawn_blocking};

use self::{credential::Credential, mcp::Server, openapi::Document};
use crate::web::{self, address};

const MAX_NAME_BYTES: usize = 40;

pub struct Connections {
    database: Database,
    secrets: Secrets,
    /// A description is read on its first use.
    loaded: Mutex<HashMap<String, Arc<Product>>>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    shown: Connection,
    has_token: bool,
}

struct Product {
    name: String,
    target: String,
    operations: Vec<Listed>,
    source: Source,
    client: tokio::sync::OnceCell<reqwest::Client>,
}

enum Source {
    OpenApi(Document),
    Mcp(Server),
}

/// Enough of an operation to find it by.
struct Listed {
    /// Without the product's name.
    name: String,
    title: String,
    effect: Effect,
    /// More words about it, in lower case.
    words: String,
}

impl Product {
    fn read(shown: &Connection, description: &str) -> Result<Self> {
        let (operations, source) = match shown.kind {
            ConnectionKind::OpenApi => {
                Document::read(description).map(|(listed, document)| (listed, Source::OpenApi(document)))?
            }
            _ => Server::read(description).map(|(listed, server)| (listed, Source::Mcp(server)))?,
        };
        Ok(Self {
            name: shown.name.clone(),
            target: shown.target.clone(),
            operations,
            source,
            client: Default::default(),
        })
    }

    /// The JSON Schemas of an operation's input and output.
    fn schemas(&self, index: usize) -> (Value, Value) {
        match &self.source {
            Source::OpenApi(document) => document.schemas(index),
            Source::Mcp(server) => server.schemas(index),
        }
    }
}

impl Connections {
    pub(crate) fn new(database: Database, secrets: Secrets) -> Self {
        Self { database, secrets, loaded: Mutex::default() }
    }

    pub fn names(&self) -> Result<Vec<(String, ConnectionKind)>> {
        let usable = self
            .stored()?
            .into_iter()
            .map(|it| it.shown)
            .filter(|it| it.kind != ConnectionKind::Tools || !it.roles.is_empty());
        Ok(usable.map(|it| (it.name, it.kind)).collect())
    }

    /// It may ask the keyring.
    pub fn list(&self) -> Result<Vec<Connection>> {
        let with_key = |Stored { shown, has_token }| {
            let key =
                has_token.then(|| self.secrets.get(&secret_name(&shown.name))).flatten().map(|(_, source)| source);
            Connection { key, ..shown }
        };
        Ok(self.stored()?.into_iter().map(with_key).collect())
    }

    /// Adding one again, for the same place, renews its description and its token.
    pub async fn add(&self, request: &AddConnection) -> Result<Connection> {
        let (name, address) = (request.name.trim().to_lowercase(), request.address.trim());
        let is_name = name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        if !is_name || name.len() > MAX_NAME_BYTES {
            return Err(Problem::invalid(
                format!("A name is up to {MAX_NAME_BYTES} letters, digits and hyphens, and starts with a letter."),
                "Choose one such as tickets.",
            ));
        }
        let credential = Credential::new(request.token.as_deref());
        let described = match request.kind {
            ConnectionKind::OpenApi => openapi::load(address, request.server.as_deref(), &credential).await,
            _ => mcp::list_tools(address, &credential).await.map(|tools| (address.to_owned(), tools)),
        };
        let (target, description) = described.map_err(|problem| credential.hide_in(problem))?;
        let earlier = block_in_place(|| self.stored())?.into_iter().map(|it| it.shown).find(|it| it.name == name);
        if earlier.as_ref().is_some_and(|earlier| (earlier.kind, &earlier.target) != (request.kind, &target)) {
            return Err(Problem::conflict(
                format!("{name} is already connected to something else."),
                "Remove that first, or choose another name.",
            ));
        }
        let roles = earlier.map(|earlier| earlier.roles).unwrap_or_default();
        let mut shown = Connection { name: name.clone(), kind: request.kind, target, operations: 0, key: None, roles };
        block_in_place(|| {
            let description = credential.hide(&description);
            let product = Product::read(&shown, &description)?;
            shown.operations = product.operations.len();
            if shown.operations == 0 {
                return Err(Problem::invalid("It has no operations.", "Check the address."));
            }
            let stored = Stored { shown: shown.clone(), has_token: credential.token().is_some() };
            shown.key = credential.token().map(|token| self.secrets.set(&secret_name(&name), token));
            self.database.write(|it| {
                it.execute("REPLACE INTO connections VALUES (?1, ?2, ?3)", (&name, to_json(&stored)?, &description))
            })?;
            self.loaded.lock().insert(name, Arc::new(product));
            Ok(shown)
        })
    }

    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        let has_token = self.find(name)?.has_token;
        self.database.write(|transaction| transaction.execute("DELETE FROM connections WHERE name = ?1", [name]))?;
        self.loaded.lock().remove(name);
        if has_token {
            self.secrets.remove(&secret_name(name)).or_fail("remove the token from the keyring")
        } else {
            Ok(())
        }
    }

    /// Without `name`, every trusted extension.
    pub fn set_trusted(&self, name: Option<&str>, role: Role, enabled: bool) -> Result<()> {
        let mut servers = self.stored()?;
        servers.retain(|it| it.shown.kind == ConnectionKind::Tools && name.is_none_or(|name| it.shown.name == name));
        if servers.is_empty() && (enabled || name.is_some()) {
            return Err(Problem::not_found(
                "No such MCP server has been added as tools for the agent.",
                "The user adds one in Settings.",
            ));
        }
        for mut server in servers {
            server.shown.roles.retain(|other| *other != role);
            server.shown.roles.extend(enabled.then_some(role));
            self.database.write(|it| {
                it.execute("UPDATE connections SET body = ?2 WHERE name = ?1", (&server.shown.name, to_json(&server)?))
            })?;
            // Its process ends with its last call.
            self.loaded.lock().retain(|name, _| *name != server.shown.name || !server.shown.roles.is_empty());
        }
        Ok(())
    }

    fn stored(&self) -> Result<Vec<Stored>> {
        self.database.read(|it| {
            it.prepare_cached("SELECT body FROM connections ORDER BY name")?
                .query_map([], |row| from_json(row.get(0)?))?
                .collect()
        })
    }

    fn find(&self, name: &str) -> Result<Stored> {
        let unknown = || {
            Problem::not_found(
                format!("Nothing named {} is connected.", shorten(name, 80)),
                "Search the operations. The user connects services in Settings.",
            )
        };
        self.stored()?.into_iter().find(|it| it.shown.name == name).ok_or_else(unknown)
    }

    fn product(&self, shown: &Connection) -> Result<Arc<Product>> {
        if let Some(product) = self.loaded.lock().get(&shown.name) {
            return Ok(Arc::clone(product));
        }
        let query = "SELECT description FROM connections WHERE name = ?1";
        let description: String = self.database.read(|it| it.query_row(query, [&shown.name], |row| row.get(0)))?;
        let product = Arc::new(Product::read(shown, &description)?);
        Ok(Arc::clone(self.loaded.lock().entry(shown.name.clone()).or_insert(product)))
    }
}

fn secret_name(connection: &str) -> String {
    format!("connection {connection}")
}

/// For an address that the person has typed, so any but Flect's own will do. A token never travels in the clear over the internet.
fn checked_url(address: &str, credential: &Credential) -> Result<url::Url> {
    let url = web::parse(address)?;
    address::require_foreign(&url)?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Problem::invalid(
            "The address holds a password, which would be stored in the clear.",
            "Enter it as the token, in the form user:password.",
        ));
    }
    if credential.token().is_some() && url.scheme() == "http" && !address::is_named_private(&url) {
        return Err(Problem::rejected(
            format!("{} is not encrypted, so the token was not sent.", url.origin().ascii_serialization()),
            "Use its https address.",
        ));
    }
    Ok(url)
}

async fn client_for(url: &url::Url) -> Result<reqwest::Client> {
    web::client(if address::is_named_private(url) { |builder| builder.no_proxy() } else { |builder| builder }).await
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    spawn_blocking(work).await.or_fail("read the description")?
}
