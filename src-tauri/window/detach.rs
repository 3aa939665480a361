//! From a terminal, `flect app` leaves the window running and gives the prompt back.

use std::{
    io::{BufRead, BufReader, IsTerminal},
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, Stdio},
};

use flect_protocol::{Attempt, Problem, Result};

/// The window's process prints this once it has opened.
pub const READY: &str = "Flect is open.";

pub fn is_in_terminal() -> bool {
    std::io::stdout().is_terminal()
}

/// Waits only until the window has opened, so that a failure to open is still reported here.
pub fn relaunch(folder: Option<&Path>) -> Result<()> {
    let mut child = Command::new(std::env::current_exe().or_fail("find its own executable")?)
        .args(["app", "--json", "--"])
        .args(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
        .or_fail("start its window")?;
    let mut lines = child
        .stdout
        .take()
        .into_iter()
        .flat_map(|output| BufReader::new(output).lines().map_while(std::io::Result::ok));
    let message = lines.next();
    if message.as_deref() == Some(READY) || child.wait().is_ok_and(|status| status.success()) {
        return Ok(());
    }
    let reported = message.and_then(|report| Problem::from_report(&serde_json::from_str(&report).ok()?));
    Err(reported
        .unwrap_or_else(|| Problem::unavailable("The window did not open.", "Run `flect app | cat` to see why.")))
}
