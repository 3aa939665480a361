//! A Bash interpreter in this process. It has no network, no programs and no file of the host's.

use std::{
    path::{Component, Path, PathBuf},
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use bashkit::{
    Bash, BashBuilder, Builtin, BuiltinContext, ExecResult, ExecutionLimits, FileSystem, FsLimits, InMemoryFs,
    MemoryLimits, ShellFeatures,
    hooks::{HookAction, ToolEvent},
};
use futures::future::BoxFuture;
use tokio::{runtime::Handle, sync::oneshot};

const HOME: &str = "/workspace";
const MAX_OUTPUT_BYTES: usize = 64 << 10;
const MAX_FILES_BYTES: u64 = 32 << 20;
const MAX_TIME: Duration = Duration::from_secs(120);
const STACK_BYTES: usize = 64 << 20;
/// These run text that the script itself does not show.
const INDIRECT: [&str; 7] = ["eval", "source", ".", "bash", "sh", "trap", "alias"];

/// A command of the host's that nothing in the shell can stand in for.
pub trait Reserved: Send + Sync {
    fn name(&self) -> &'static str;
    /// Returns what it prints, and its exit code.
    fn run<'a>(&'a self, invocation: Invocation<'a>) -> BoxFuture<'a, (String, i32)>;
}

pub struct Invocation<'a> {
    pub arguments: &'a [String],
    pub stdin: &'a [u8],
    folder: &'a Path,
    files: &'a dyn FileSystem,
}

pub struct Ran {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: i32,
}

/// Only its files last from one script to the next.
#[derive(Clone)]
pub struct Shell(Arc<InMemoryFs>);

impl Default for Shell {
    fn default() -> Self {
        Self(Arc::new(InMemoryFs::with_limits(FsLimits::new().max_total_bytes(MAX_FILES_BYTES))))
    }
}

impl Shell {
    /// Dropping the future ends the script.
    pub async fn run(self, script: String, reserved: Arc<dyn Reserved>) -> Ran {
        let (runtime, (finish, finished)) = (Handle::current(), oneshot::channel());
        let work = move || runtime.block_on(self.interpret(&script, reserved, finish));
        // The interpreter recurses, and a busy loop must not hold up the runtime's own threads.
        let _ = std::thread::Builder::new().name("bash".into()).stack_size(STACK_BYTES).spawn(work);
        finished.await.unwrap_or_else(|_| failed("the interpreter stopped"))
    }

    async fn interpret(self, script: &str, reserved: Arc<dyn Reserved>, mut finish: oneshot::Sender<Ran>) {
        let _ = self.0.mkdir(Path::new(HOME), true).await;
        let limits = ExecutionLimits::new()
            .timeout(MAX_TIME)
            .max_stdout_bytes(MAX_OUTPUT_BYTES)
            .max_stderr_bytes(MAX_OUTPUT_BYTES);
        let name = reserved.name();
        let builder = Bash::builder().fs(self.0).cwd(HOME).env("HOME", HOME).limits(limits);
        let (builder, warning) = protect(builder.builtin(name, Box::new(Adapter(reserved))), name, script);
        let mut bash = builder.build();

        let (cancelled, (ran, outcome)) = (bash.cancellation_token(), oneshot::channel());
        let (abandon, abandoned) = oneshot::channel::<()>();
        tokio::spawn(async move {
            tokio::select! {
                Ok(ran) = outcome => drop(finish.send(ran)),
                () = finish.closed() => cancelled.store(true, Ordering::Relaxed),
            }
            drop(abandon);
        });
        let result = tokio::select! {
            result = bash.exec(script) => result,
            _ = abandoned => return,
        };
        let _ = ran.send(result.map_or_else(failed, |result| {
            let is_cut = result.stdout_truncated || result.stderr_truncated;
            let cut =
                if is_cut { format!("bash: output was cut at {MAX_OUTPUT_BYTES} bytes\n") } else { String::new() };
            Ran {
                stdout: result.stdout.to_string(),
                stderr: format!("{warning}{}{cut}", result.stderr),
                exit_code: result.exit_code,
            }
        }));
    }
}

/// The interpreter finds a function before a builtin, and cannot make one read-only. So a script gets either its
/// own functions, none of which has the reserved name, or the ways to run text that cannot be checked beforehand.
fn protect(builder: BashBuilder, name: &'static str, script: &str) -> (BashBuilder, String) {
    let analysis = bashkit::analysis::analyze(script).ok().filter(|analysis| !analysis.truncated);
    let functions = analysis.map(|analysis| analysis.functions).unwrap_or_default();
    let tries_to_shadow = functions.iter().any(|function| function == name);
    let has_functions = !functions.is_empty() && !tries_to_shadow;
    let builder = builder.before_tool(Box::new(move |tool: ToolEvent| {
        let names_it = tool.args.iter().any(|argument| argument.split('=').next() == Some(name));
        match tool.name.as_str() {
            "alias" | "enable" | "hash" if names_it => HookAction::Cancel(format!("{name} is reserved")),
            other if has_functions && INDIRECT.contains(&other) => {
                HookAction::Cancel("it is not available in a script that defines functions".into())
            }
            _ => HookAction::Continue(tool),
        }
    }));
    if has_functions {
        return (builder.shell_features(ShellFeatures::all().script_execution(false)), String::new());
    }
    let warning =
        if tries_to_shadow { format!("bash: {name} is reserved, so no function was defined\n") } else { String::new() };
    (builder.memory_limits(MemoryLimits::new().max_function_count(0)), warning)
}

fn failed(error: impl std::fmt::Display) -> Ran {
    Ran { stdout: String::new(), stderr: format!("bash: {error}\n"), exit_code: 2 }
}

struct Adapter(Arc<dyn Reserved>);

#[bashkit::async_trait]
impl Builtin for Adapter {
    async fn execute(&self, context: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        let stdin = context.stdin.map(|stdin| stdin.as_bytes()).unwrap_or_default();
        let invocation = Invocation { arguments: context.args, stdin, folder: context.cwd, files: &*context.fs };
        let (stdout, exit_code) = self.0.run(invocation).await;
        Ok(ExecResult { exit_code, ..ExecResult::ok(stdout) })
    }
}

impl Invocation<'_> {
    pub async fn read(&self, path: &Path) -> Result<Vec<u8>, String> {
        self.files.read_file(&self.resolve(path)?).await.map_err(|error| error.to_string())
    }

    pub async fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), String> {
        self.files.write_file(&self.resolve(path)?, bytes).await.map_err(|error| error.to_string())
    }

    fn resolve(&self, path: &Path) -> Result<PathBuf, String> {
        let mut resolved = PathBuf::new();
        for part in self.folder.join(path).components() {
            match part {
                Component::ParentDir => drop(resolved.pop()),
                part => resolved.push(part),
            }
        }
        if resolved.starts_with(HOME) { Ok(resolved) } else { Err(format!("it is outside {HOME}")) }
    }
}
