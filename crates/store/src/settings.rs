//! Typed settings, one JSON row each.

use flect_protocol::Result;
use rusqlite::OptionalExtension;
use serde::{Serialize, de::DeserializeOwned};

use crate::database::{Database, from_json, to_json};

/// A stored value. Give new fields defaults, so that older rows still load.
pub trait Setting: Serialize + DeserializeOwned + Default {
    const NAME: &'static str;
}

impl Setting for flect_protocol::Rail {
    const NAME: &'static str = "rail";
}

#[derive(Clone)]
pub struct Settings(pub Database);

impl Settings {
    pub fn get<T: Setting>(&self) -> Result<T> {
        self.0.read(load)
    }

    pub fn update<T: Setting>(&self, change: impl FnOnce(&mut T)) -> Result<T> {
        self.0.write(|transaction| {
            let mut value = load(transaction)?;
            change(&mut value);
            transaction.execute("REPLACE INTO settings VALUES (?1, ?2)", (T::NAME, to_json(&value)?))?;
            Ok(value)
        })
    }
}

fn load<T: Setting>(connection: &rusqlite::Connection) -> rusqlite::Result<T> {
    let mut query = connection.prepare_cached("SELECT value FROM settings WHERE name = ?1")?;
    Ok(query.query_row([T::NAME], |row| from_json(row.get(0)?)).optional()?.unwrap_or_default())
}
