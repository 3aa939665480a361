//! Keys live in the system's keyring. Where there is none they last for the run, and never touch the disk.

use std::collections::HashMap;

use flect_protocol::KeySource;
use parking_lot::Mutex;

const SERVICE: &str = "Flect";

/// Every call may block while the keyring asks the person to unlock it.
pub struct Secrets {
    /// Keeps the keys of two data folders apart.
    scope: String,
    /// A key that could not be read is remembered too, so that the person is asked once.
    known: Mutex<HashMap<String, Option<(String, KeySource)>>>,
}

impl Secrets {
    pub fn new(scope: String) -> Self {
        Self { scope, known: Mutex::default() }
    }

    pub fn get(&self, name: &str) -> Option<(String, KeySource)> {
        let read = || Some((self.entry(name).and_then(|entry| entry.get_password()).ok()?, KeySource::Keyring));
        self.known.lock().entry(name.to_owned()).or_insert_with(read).clone()
    }

    pub fn set(&self, name: &str, secret: &str) -> KeySource {
        let stored = self.entry(name).and_then(|entry| entry.set_password(secret));
        let source = if stored.is_ok() { KeySource::Keyring } else { KeySource::Memory };
        self.known.lock().insert(name.to_owned(), Some((secret.to_owned(), source)));
        source
    }

    pub fn remove(&self, name: &str) -> keyring::Result<()> {
        self.known.lock().remove(name);
        match self.entry(name).and_then(|entry| entry.delete_credential()) {
            Err(keyring::Error::NoEntry | keyring::Error::NoDefaultStore) => Ok(()),
            outcome => outcome,
        }
    }

    fn entry(&self, name: &str) -> keyring::Result<keyring::Entry> {
        keyring::Entry::new(SERVICE, &format!("{name} ({})", self.scope))
    }
}
