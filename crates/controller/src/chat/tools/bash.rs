//! The virtual Bash, with the reserved `flect` inside it. The tool call fixes who that speaks as.

use std::{path::Path, sync::Arc};

use flect_agent::BoxFuture;
use flect_cli::Terminal;
use flect_protocol::{Caller, Command, Problem, Result, redact};
use flect_sandbox::{Invocation, Reserved};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Outcome, Toolbox};
use crate::{Controller, Origin};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Script {
    command: String,
}

impl Toolbox<'_> {
    pub(super) async fn bash(&self, Script { command }: Script) -> Result<Outcome> {
        let origin = self.origin()?;
        let domain = self.course.lock().current();
        let shell = self.app.chat.inner.lock().shells.entry(domain).or_default().clone();
        let ran = shell.run(command, Arc::new(Embedded { controller: Arc::clone(self.controller), origin })).await;
        let text = json!({ "exitCode": ran.exit_code, "stdout": redact(&ran.stdout), "stderr": redact(&ran.stderr) });
        Ok(Outcome::new("Worked something out", text))
    }
}

struct Embedded {
    controller: Arc<Controller>,
    origin: Origin,
}

impl Reserved for Embedded {
    fn name(&self) -> &'static str {
        "flect"
    }

    fn run<'a>(&'a self, invocation: Invocation<'a>) -> BoxFuture<'a, (String, i32)> {
        Box::pin(async move {
            let printed = flect_cli::run_embedded(invocation.arguments, &Session(self, &invocation)).await;
            (printed.text, printed.exit_code)
        })
    }
}

struct Session<'a>(&'a Embedded, &'a Invocation<'a>);

impl Terminal for Session<'_> {
    fn caller(&self) -> Caller {
        self.0.origin.caller
    }

    async fn send(&self, command: Command) -> Result<Value> {
        self.0.controller.dispatch(self.0.origin.clone(), command).await
    }

    async fn read(&self, path: Option<&Path>) -> Result<Vec<u8>> {
        let Some(path) = path else { return Ok(self.1.stdin.to_vec()) };
        self.1.read(path).await.map_err(|error| out_of_reach(path, &error))
    }

    async fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.1.write(path, bytes).await.map_err(|error| out_of_reach(path, &error))
    }
}

fn out_of_reach(path: &Path, error: &str) -> Problem {
    Problem::not_found(format!("{}: {error}.", path.display()), "Use a file in /workspace.")
}
