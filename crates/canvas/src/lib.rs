//! Decides which revision each canvas shows, and serves it.
