//! The `flect` executable. It decides what it was started for before it touches any window system.

mod desktop;
mod instance;
mod serve;
#[cfg(feature = "window")]
mod window;

use std::{io::Write, path::PathBuf, sync::Arc};

use clap::{CommandFactory, Parser};
use flect_cli::{Action, Arguments, is_desktop_launch};
use flect_controller::{Config, Controller, Desktop};
use flect_protocol::{Attempt, Result};
use tokio::signal::unix::{SignalKind, signal};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ! {
    let launched =
        || std::env::current_exe().is_ok_and(|path| is_desktop_launch(&path, std::os::unix::process::parent_id()));
    let outcome = match Arguments::parse().action {
        Some(Action::Serve { dir, port }) => serve::run(dir, port.unwrap_or(0)),
        Some(Action::App { dir }) => open_window(dir),
        None if launched() => open_window(None),
        None => Arguments::command().print_help().or_fail("print its help"),
    };
    let Err(problem) = outcome else { exit(libc::EXIT_SUCCESS) };
    say(&format!("{}\n{}", problem.message, problem.help));
    exit(libc::EXIT_FAILURE)
}

/// Skips the destructors of C libraries, which would free what other threads still use:
/// Xlib's frees a lock that the window's keyboard thread takes for each key.
fn exit(code: i32) -> ! {
    let _ = std::io::stdout().flush();
    // SAFETY: it has no preconditions, and all that must last has been written.
    unsafe { libc::_exit(code) }
}

#[cfg(feature = "window")]
use window::run as open_window;

#[cfg(not(feature = "window"))]
fn open_window(_folder: Option<PathBuf>) -> Result<()> {
    let code = flect_protocol::ErrorCode::Unsupported;
    Err(flect_protocol::Problem::new(code, "This Flect was built without a window.", "Use `flect serve`."))
}

/// Unlike `println!`, it does not mind that the reader has gone.
fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn start_controller(
    owner: &instance::Owner,
    folder: Option<PathBuf>,
    desktop: Arc<dyn Desktop>,
) -> Result<Arc<Controller>> {
    let environment =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    Controller::start(Config { home: owner.home.clone(), folder, environment: environment.collect(), desktop })
}

/// Listens from the moment that it is called, not from when it is first awaited.
fn quit_signal() -> Result<impl Future<Output = ()>> {
    let listen = |kind| signal(kind).or_fail("listen for signals");
    let (mut interrupt, mut terminate, mut hangup) =
        (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?, listen(SignalKind::hangup())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}
