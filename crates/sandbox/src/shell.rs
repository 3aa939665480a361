//! A Bash interpreter in this process. It has no network, no programs and no file of the host's.

use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use bashkit::{
    Bash, BashBuilder, Builtin, BuiltinContext, ExecResult, ExecutionLimits, FileSystem, FsLimits, InMemoryFs,
    MemoryLimits, ShellFeatures, StreamData,
    hooks::{HookAction, ToolEvent},
};
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::{runtime::Handle, sync::oneshot};

const HOME: &str = "/workspace";
const MAX_OUTPUT_BYTES: usize = 64 << 10;
const MAX_FILES_BYTES: u64 = 32 << 20;
const MAX_TIME: Duration = Duration::from_secs(120);
const STACK_BYTES: usize = 64 << 20;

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

#[derive(Default)]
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
        let output = Output::default();
        let (builder, prelude) = protect(builder.builtin(name, Box::new(Adapter(reserved))), name, script, &output);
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
        let so_far = Arc::clone(&output);
        let follow = Box::new(move |printed: &StreamData, _: &StreamData| {
            let stdout = &mut so_far.lock().stdout;
            stdout.extend((stdout.len() < MAX_OUTPUT_BYTES).then(|| printed.to_string()));
        });
        let result = tokio::select! {
            result = async { bash.exec(&prelude).await?; bash.exec_streaming(script, follow).await } => result,
            _ = abandoned => return,
        };
        let Ran { stdout, stderr: notes, .. } = std::mem::take(&mut *output.lock());
        let _ = ran.send(match result {
            Ok(result) => {
                let is_cut = result.stdout_truncated || result.stderr_truncated;
                let cut =
                    if is_cut { format!("bash: output was cut at {MAX_OUTPUT_BYTES} bytes\n") } else { String::new() };
                Ran {
                    stdout: result.stdout.to_string(),
                    stderr: format!("{notes}{}{cut}", result.stderr),
                    exit_code: result.exit_code,
                }
            }
            Err(error) => {
                Ran { stdout: stdout[..stdout.floor_char_boundary(MAX_OUTPUT_BYTES)].into(), ..failed(error) }
            }
        });
    }
}

/// What has been printed, for a script that ends at a limit, and why commands were refused.
type Output = Arc<Mutex<Ran>>;

/// The interpreter finds a function before a builtin, and cannot make one read-only. So it has room for exactly the
/// functions that the script shows, and the prelude that is returned fills that room before the script runs.
fn protect(builder: BashBuilder, name: &'static str, script: &str, output: &Output) -> (BashBuilder, String) {
    let analysis = bashkit::analysis::analyze(script).ok().filter(|analysis| !analysis.truncated);
    let mut functions = BTreeSet::from_iter(analysis.map(|analysis| analysis.functions).unwrap_or_default());
    if functions.remove(name) {
        output.lock().stderr = format!("bash: {name} is reserved, so no function of that name was defined\n");
    }
    let prelude: String = functions.iter().map(|function| format!("{function}() {{ return 127; }}\n")).collect();
    let builder = builder
        .memory_limits(MemoryLimits::new().max_function_count(functions.len()))
        .shell_features(ShellFeatures::all().script_execution(functions.is_empty()));
    let output = Arc::clone(output);
    let guard = move |tool: ToolEvent| {
        let names_it = tool.args.iter().any(|argument| argument.split('=').next() == Some(name));
        let why = match tool.name.as_str() {
            "alias" | "enable" | "hash" if names_it => format!("{name} is reserved"),
            "unset" if tool.args.iter().any(|argument| functions.contains(argument)) => {
                "a function cannot be unset".into()
            }
            "bash" | "sh" if !functions.is_empty() => "it is not available in a script that defines functions".into(),
            _ => return HookAction::Continue(tool),
        };
        let (notes, line) = (&mut output.lock().stderr, format!("bash: {}: {why}\n", tool.name));
        notes.extend((!notes.contains(&line)).then_some(line));
        HookAction::Cancel(why)
    };
    (builder.before_tool(Box::new(guard)), prelude + ":")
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
