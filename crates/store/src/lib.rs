//! The SQLite database and the keyring.
