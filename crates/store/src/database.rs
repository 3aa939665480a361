//! Opens and migrates the database. A write that has returned survives a power cut.

use std::{
    path::Path,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use flect_protocol::{Attempt, ErrorCode, Problem, Result};
use parking_lot::Mutex;
use rusqlite::{Connection, Transaction, types::Type};
use serde::{Serialize, de::DeserializeOwned};

/// The position of a migration, from 1, is the format version that it leads to. Never change one that was released.
const MIGRATIONS: &[&str] =
    &[include_str!("../migrations/1.sql"), include_str!("../migrations/2.sql"), include_str!("../migrations/3.sql")];

#[derive(Clone)]
pub struct Database(Arc<Mutex<Connection>>);

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let action = format!("open {}", path.display());
        let connection = Connection::open(path).or_fail(&action)?;
        let version: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0)).or_fail(&action)?;
        let Some(pending) = MIGRATIONS.get(version as usize..) else {
            return Err(Problem::new(
                ErrorCode::Unsupported,
                format!("{} was written by a newer Flect, and has been left untouched.", path.display()),
                "Update Flect to open it.",
            ));
        };
        connection
            .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;")
            .or_fail(&action)?;
        let database = Self(Arc::new(Mutex::new(connection)));
        if !pending.is_empty() {
            database.write(|transaction| {
                pending.iter().try_for_each(|migration| transaction.execute_batch(migration))?;
                transaction.pragma_update(None, "user_version", MIGRATIONS.len() as i64)
            })?;
        }
        Ok(database)
    }

    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        query(&self.0.lock()).or_fail("read its database")
    }

    /// Runs `change` as one transaction.
    pub fn write<T>(&self, change: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        let mut connection = self.0.lock();
        let outcome = connection.transaction().and_then(|transaction| {
            let value = change(&transaction)?;
            transaction.commit().map(|()| value)
        });
        outcome.or_fail("write to its database")
    }
}

pub fn now_ms() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as i64)
}

pub fn to_json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

pub fn from_json<T: DeserializeOwned>(text: String) -> rusqlite::Result<T> {
    serde_json::from_str(&text).map_err(|error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into()))
}
