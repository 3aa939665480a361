//! The type check, with the real compiler from a loopback registry.
