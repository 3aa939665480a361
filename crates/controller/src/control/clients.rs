//! Which outside programs have been heard from. A client names itself, so its name is only a label.

use std::sync::Arc;

use flect_protocol::{Client, limits::one_line, redact};
use flect_store::now_ms;
use parking_lot::Mutex;

use crate::hub::Hub;

const MAX_CLIENTS: usize = 20;
const MAX_NAME_BYTES: usize = 60;

pub(super) struct Clients {
    hub: Arc<Hub>,
    /// Most recently seen first.
    seen: Mutex<Vec<Client>>,
}

/// One request or subscription that is under way.
pub struct Visit {
    clients: Arc<Clients>,
    pub(super) client: String,
}

impl Clients {
    pub fn new(hub: Arc<Hub>) -> Self {
        Self { hub, seen: Mutex::default() }
    }

    pub fn list(&self) -> Vec<Client> {
        self.seen.lock().clone()
    }

    pub fn visit(self: &Arc<Self>, name: &str) -> Visit {
        let name = one_line(&redact(name.trim()), MAX_NAME_BYTES);
        let mut seen = self.seen.lock();
        let known = seen.extract_if(.., |client| client.name == name).next();
        let (waiting, requests) = known.map_or((0, 0), |client| (client.waiting, client.requests));
        seen.insert(
            0,
            Client { name: name.clone(), waiting: waiting + 1, requests: requests + 1, last_seen_ms: now_ms() },
        );
        if seen.len() > MAX_CLIENTS {
            let idlest = seen.iter().rposition(|client| client.waiting == 0).unwrap_or(MAX_CLIENTS);
            seen.remove(idlest);
        }
        self.hub.mention_evidence();
        Visit { clients: Arc::clone(self), client: name }
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        if let Some(client) = self.clients.seen.lock().iter_mut().find(|client| client.name == self.client) {
            (client.waiting, client.last_seen_ms) = (client.waiting.saturating_sub(1), now_ms());
        }
        self.clients.hub.mention_evidence();
    }
}
