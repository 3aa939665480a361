//! The registry client and the store, against loopback servers.
