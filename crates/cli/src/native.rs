//! The command line on the computer itself.

use std::{
    ffi::OsString,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    time::Duration,
};

use clap::CommandFactory;
use flect_protocol::{
    Attempt, Caller, Command, ControlStatus, ErrorCode, Problem, Result, WorkspaceId, limits::MAX_ENVELOPE_BYTES,
};
use serde_json::{Value, json};
use tokio::runtime::Builder;

use crate::{
    Printed, Style, Terminal,
    board::{self, FindModels, Local},
    client::{Client, stuck},
    descriptor::off,
    discovery::{context, discover},
    execute::execute,
    grammar::{self, Action, Arguments, Hook, HostAction, Link, Setup},
    mcp, setup,
};

/// A coding agent's start must not wait on a Flect that is stuck.
const DISCOVERY_PATIENCE: Duration = Duration::from_secs(2);

/// What the executable was started for.
pub enum Start {
    Window {
        folder: Option<PathBuf>,
        alert: bool,
        style: Style,
    },
    Serve {
        folder: Option<PathBuf>,
        port: u16,
        style: Style,
    },
    /// It was a command, and has run.
    Done(Printed),
}

pub fn start(words: &[OsString], find_models: FindModels) -> Start {
    match grammar::parse(words) {
        Err(printed) => Start::Done(printed),
        Ok(Arguments { style, action: Some(Action::Host(HostAction::App { dir, alert })), .. }) => {
            Start::Window { folder: dir, alert, style }
        }
        Ok(Arguments { style, action: Some(Action::Host(HostAction::Serve { dir, port })), .. }) => {
            Start::Serve { folder: dir, port: port.unwrap_or(0), style }
        }
        Ok(Arguments { style, action, workspace }) => {
            // A board waits for the disk in place. Any other command is spared the threads.
            let is_on_board = matches!(action, Some(Action::Ledger(_) | Action::Host(HostAction::Doctor(_))));
            let mut builder = if is_on_board { Builder::new_multi_thread() } else { Builder::new_current_thread() };
            let printed = builder.enable_all().build().or_fail("start").and_then(|runtime| {
                let printed = runtime.block_on(run(action, style, workspace.map(WorkspaceId), find_models));
                // A read of stdin may still be waiting.
                runtime.shutdown_background();
                printed
            });
            Start::Done(printed.unwrap_or_else(|problem| style.fail(&problem)))
        }
    }
}

async fn run(
    action: Option<Action>,
    style: Style,
    workspace: Option<WorkspaceId>,
    find_models: FindModels,
) -> Result<Printed> {
    let computer = |patience| Computer { client: Client { name: "Command line".into(), workspace }, patience };
    let value = match action {
        None => discover(&computer(DISCOVERY_PATIENCE)).await,
        Some(Action::Workspace(request)) => return Ok(execute(request, style, &computer(Duration::MAX)).await),
        Some(Action::Ledger(request)) => {
            let (command, site) = request.into_parts();
            let name = command.access().name;
            let or_name_one = |problem: Problem| match problem == off() {
                true => {
                    Problem { help: format!("{} Or name a board with --workflow or --state.", problem.help), ..problem }
                }
                false => problem,
            };
            let Some(site) = site else {
                let json = computer(Duration::MAX).client.send_for_json(command).await.map_err(or_name_one)?;
                return board::print_json(name, json, style);
            };
            let result = Local::new(site.workflow.as_deref(), find_models)?.run(&command, site).await?;
            return board::print(name, result, style);
        }
        Some(Action::Host(action)) => match action {
            HostAction::Validate(it) => return Local::nearby(it.workflow, find_models)?.validate(style),
            HostAction::Doctor(it) => return Local::nearby(it.workflow, find_models)?.doctor(style).await,
            HostAction::Status => computer(Duration::MAX).client.status().await?,
            HostAction::Watch { after, timeout } => {
                let patience = timeout.map(|seconds| Duration::from_secs(seconds.into()));
                computer(Duration::MAX).client.next_event(after, patience).await?.ok_or_else(|| {
                    Problem::new(ErrorCode::TimedOut, "Nothing happened in that time.", "Watch again, or inspect.")
                })?
            }
            HostAction::Context { host } => context(host, &computer(DISCOVERY_PATIENCE)).await,
            HostAction::Setup(Setup::Status) => json!(setup::status()?),
            HostAction::Setup(Setup::Shell(change)) => json!(setup::set(None, matches!(change, Link::Install))?),
            HostAction::Setup(Setup::Agent(Hook::Install(it))) => json!(setup::set(Some(it.host), true)?),
            HostAction::Setup(Setup::Agent(Hook::Remove(it))) => json!(setup::set(Some(it.host), false)?),
            HostAction::Mcp => return mcp::serve().await.map(|()| Printed { text: String::new(), exit_code: 0 }),
            HostAction::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "flect", &mut script);
                return Ok(Printed { text: String::from_utf8_lossy(&script).into(), exit_code: 0 });
            }
            HostAction::App { .. } | HostAction::Serve { .. } => unreachable!("`start` hands these to the executable"),
        },
    };
    Ok(style.print(value, 0))
}

struct Computer {
    client: Client,
    patience: Duration,
}

impl Terminal for Computer {
    fn caller(&self) -> Caller {
        Caller::Outside(WorkspaceId::default())
    }

    async fn send(&self, command: Command) -> Result<Value> {
        let is_about_control = matches!(command, Command::ReadControl(_) | Command::DisableControl(_));
        match tokio::time::timeout(self.patience, self.client.send(command, None, None)).await.map_err(|_| stuck())? {
            Err(problem) if is_about_control && problem == off() => {
                Ok(json!(ControlStatus { enabled: false, clients: Vec::new() }))
            }
            receipt => receipt.map(|receipt| receipt.result),
        }
    }

    async fn read(&self, path: Option<&Path>) -> Result<Vec<u8>> {
        let read = || -> io::Result<Vec<u8>> {
            let source: Box<dyn Read> = match path {
                Some(path) => Box::new(fs::File::open(path)?),
                None => Box::new(io::stdin()),
            };
            let mut bytes = Vec::new();
            source.take(MAX_ENVELOPE_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
        };
        let source = path.map_or("stdin".into(), Path::to_string_lossy);
        read().map_err(|error| Problem::not_found(format!("{source} cannot be read: {error}."), "Check the path."))
    }

    async fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        fs::write(path, bytes).map_err(|error| {
            Problem::rejected(format!("{} cannot be written: {error}.", path.display()), "Choose another path.")
        })
    }
}
