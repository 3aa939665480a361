//! The stand-in registry, and trees to check.

use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdout, Command, Stdio},
    sync::{Arc, LazyLock},
};

use flect_packages::Registry;
use flect_protocol::{Diagnostic, DiagnosticKind, File, Tree, WorkspacePath};
use flect_typecheck::TypeChecker;
use tokio::sync::OnceCell;

/// Ends when its stdin closes, so it cannot outlive the tests.
pub struct StandIn {
    pub url: String,
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl StandIn {
    pub fn start() -> Self {
        let mut command = Command::new("node");
        command.arg(repository().join("tests/support/registry.mjs")).arg("serve");
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stand_in =
            Self { url: String::new(), replies: BufReader::new(process.stdout.take().unwrap()), process };
        stand_in.url = stand_in.reply();
        assert!(stand_in.url.starts_with("http://127.0.0.1:"), "run: node tests/support/registry.mjs prepare");
        stand_in
    }

    /// The names of the packages asked for so far, sorted, with the compiler's as `typescript`.
    pub fn fetched(&mut self) -> Vec<String> {
        writeln!(self.process.stdin.as_ref().unwrap()).unwrap();
        let paths: Vec<String> = serde_json::from_str(&self.reply()).unwrap();
        let name = |path: &String| match path[1..].split_once("/-/").unwrap().0 {
            name if name.starts_with("@typescript/typescript-") => "typescript".to_owned(),
            name => name.to_owned(),
        };
        let mut names: Vec<_> = paths.iter().map(name).collect();
        names.sort();
        names
    }

    fn reply(&mut self) -> String {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        line.trim().into()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        // Waiting closes its stdin first.
        self.process.wait().unwrap();
    }
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn checker(cache: &Path, store: &Path, registry: &str) -> TypeChecker {
    let environment = HashMap::from([("npm_config_registry".to_owned(), registry.to_owned())]);
    TypeChecker::new(cache.into(), Arc::new(Registry::new(store.into(), &environment)))
}

/// Holds the cache and the store that most tests share, since unpacking the compiler is their main cost.
pub static SHARED: LazyLock<PathBuf> =
    LazyLock::new(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("typecheck é (shared)"));

async fn shared_checker() -> &'static TypeChecker {
    static CHECKER: OnceCell<TypeChecker> = OnceCell::const_new();
    let warm_up = async || {
        let stand_in = StandIn::start();
        let checker = checker(&SHARED.join("cache"), &SHARED.join("store"), &stand_in.url);
        checker.check(&tree(&[("a.ts", "import 'react-dom'; import 'lucide-react';")]), None).await.unwrap();
        checker
    };
    CHECKER.get_or_init(warm_up).await
}

/// A checker with a cache of its own, and a full store in place of a registry.
pub async fn offline_checker(cache: &Path) -> TypeChecker {
    shared_checker().await;
    checker(cache, &SHARED.join("store"), "nowhere")
}

pub fn tree<Text: AsRef<str>>(files: &[(&str, Text)]) -> Tree {
    let file = |text: &Text| File { id: [0; 20], bytes: text.as_ref().to_owned().into(), executable: false };
    files.iter().map(|(path, text)| (WorkspacePath::new(path).unwrap(), file(text))).collect()
}

pub async fn check(files: &[(&str, &str)]) -> Vec<String> {
    shared_checker().await.check(&tree(files), None).await.unwrap().iter().map(describe).collect()
}

fn describe(diagnostic: &Diagnostic) -> String {
    assert_eq!(diagnostic.kind, DiagnosticKind::Type);
    let Diagnostic { path: Some(path), line: Some(line), column: Some(column), message, .. } = diagnostic else {
        panic!("not located: {diagnostic:?}");
    };
    format!("{path}:{line}:{column} {message}")
}

pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

pub const CLEAN: [&str; 0] = [];
pub const WRONG: &str = "export const n: number = '';";
