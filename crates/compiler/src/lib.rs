//! Turns a revision into modules and diagnostics.
