//! The grammar of the flect command.
