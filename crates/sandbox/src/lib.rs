//! Runs other people's code with no authority: JavaScript in QuickJS, and Bash over files in memory.

mod script;
mod shell;

pub use script::{Failure, Limits, STACK_BYTES, Sandbox};
pub use shell::{Invocation, Ran, Reserved, Shell};
