//! Authorises, sequences and routes every command.
