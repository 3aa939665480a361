//! Runs the compiler off the async threads, for a limited time, and no longer than anyone waits for it.

use std::{
    io::{self, PipeReader, Read},
    process::{Child, Command, ExitStatus, Stdio},
    sync::Arc,
    thread,
    time::Duration,
};

use flect_protocol::{Attempt, ErrorCode, Problem, Result};
use parking_lot::Mutex;

use crate::blocking;

const MAX_OUTPUT_BYTES: u64 = 1024 * 1024;
const MAX_BUSY_RETRIES: usize = 50;

pub struct Outcome {
    /// Both streams, in whole lines.
    pub output: String,
    pub status: ExitStatus,
}

#[derive(Default)]
struct State {
    child: Option<Child>,
    abandoned: bool,
}

struct KillOnDrop(Arc<Mutex<State>>);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.abandoned = true;
        if let Some(child) = &mut state.child {
            // It may have just ended. Either way the thread that reads it now reaps it.
            let _ = child.kill();
        }
    }
}

/// `interpret` is called, or dropped, on the blocking thread and only after the process has ended.
pub async fn run<T: Send + 'static>(
    command: Command,
    time_limit: Duration,
    interpret: impl FnOnce(Outcome) -> Result<T> + Send + 'static,
) -> Result<T> {
    let state = Arc::new(Mutex::new(State::default()));
    let _kill = KillOnDrop(state.clone());
    let work = blocking(move || interpret(run_to_end(command, &state).or_fail("run TypeScript's compiler")?));
    tokio::time::timeout(time_limit, work).await.map_err(|_| {
        Problem::new(
            ErrorCode::TimedOut,
            format!("The type check did not finish in {time_limit:?}."),
            "Look for a deeply recursive type or a very large union, or run the build check instead.",
        )
    })?
}

fn run_to_end(command: Command, state: &Mutex<State>) -> io::Result<Outcome> {
    let (mut child, reader) = start(command)?;
    {
        let mut state = state.lock();
        if state.abandoned {
            let _ = child.kill();
        }
        state.child = Some(child);
    }

    let mut bytes = Vec::new();
    let read = reader.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
    let mut child = state.lock().child.take().ok_or(io::ErrorKind::NotFound)?;
    if read.is_err() || bytes.len() as u64 == MAX_OUTPUT_BYTES {
        let _ = child.kill();
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').unwrap_or(bytes.len()));
    }
    let status = child.wait()?;
    read.map(|_| Outcome { output: String::from_utf8_lossy(&bytes).into_owned(), status })
}

/// Takes the command, because the pipe ends only once the command's copy of it is closed too.
fn start(mut command: Command) -> io::Result<(Child, PipeReader)> {
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    // A process that another thread forked while the compiler was being unpacked holds it open for a moment.
    for _ in 0..MAX_BUSY_RETRIES {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => thread::sleep(Duration::from_millis(10)),
            started => return Ok((started?, reader)),
        }
    }
    Err(io::ErrorKind::ExecutableFileBusy.into())
}
