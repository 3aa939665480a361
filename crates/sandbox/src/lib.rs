//! Runs JavaScript with no authority, in QuickJS.
