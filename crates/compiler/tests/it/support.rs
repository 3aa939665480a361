//! Builds apps from files in memory, and runs them in the sandbox.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, LazyLock},
    time::Duration,
};

use flect_compiler::{Build, Compiler, Context, Host, Outcome, Toolchain};
use flect_packages::{Packages, Registry};
use flect_protocol::{File, Tree, WorkspacePath};
use flect_sandbox::{Limits, Sandbox};

pub const MAIN: &str = "src/main.tsx";
const PAGE: &str = r#"<!doctype html><script type="module" src="/src/main.tsx"></script>"#;

/// All share one toolchain, so that each package is bundled once a run.
pub fn compiler() -> Compiler {
    static TOOLCHAIN: LazyLock<Arc<Toolchain>> = LazyLock::new(|| {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiler-packages");
        let _ = std::fs::remove_dir_all(&cache);
        toolchain(&cache)
    });
    compiler_on(Arc::clone(&TOOLCHAIN))
}

/// It has no registry, and so only the packages that ship inside Flect.
pub fn toolchain(cache: &Path) -> Arc<Toolchain> {
    let registry = Registry::new(cache.join("store"), &[("npm_config_registry".into(), "nowhere".into())].into());
    Toolchain::new(Packages::new(cache.to_owned(), Arc::new(registry))).unwrap()
}

pub fn compiler_on(toolchain: Arc<Toolchain>) -> Compiler {
    Compiler::new(Context::new(toolchain, Nowhere(None), Vec::new()))
}

/// For an app whose output is kept in `cache`.
pub fn compiler_of(app: &str, cache: &Path) -> Compiler {
    Compiler::new(Context::new(toolchain(cache), Nowhere(Some(app.into())), Vec::new()))
}

struct Nowhere(Option<String>);

impl Host for Nowhere {
    fn name(&self) -> Option<String> {
        self.0.clone()
    }

    fn ignored_file(&self, _: &WorkspacePath) -> Option<File> {
        None
    }

    fn paths_in(&self, _: &WorkspacePath) -> Vec<WorkspacePath> {
        Vec::new()
    }

    fn variables(&self, _: &str, _: bool) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    fn keep_pins(&self, pins: &[(String, String)]) -> flect_protocol::Result<()> {
        panic!("nothing can be pinned without a registry: {pins:?}")
    }
}

/// `files`, with a page that runs [`MAIN`] unless they bring their own.
pub fn app(files: &[(&str, &str)]) -> Tree {
    changed(&changed(&Tree::new(), &[("index.html", PAGE)]), files)
}

pub fn changed(tree: &Tree, files: &[(&str, &str)]) -> Tree {
    let mut tree = tree.clone();
    for (path, text) in files {
        tree.insert(WorkspacePath::new(path).unwrap(), flect_workspace::file((*text).to_owned().into()));
    }
    tree
}

#[track_caller]
pub fn ready(outcome: Outcome) -> Arc<Build> {
    match outcome {
        Outcome::Ready(build) => build,
        other => panic!("it did not build: {:#?}", faults_of(other)),
    }
}

#[track_caller]
pub fn build(files: &[(&str, &str)]) -> Arc<Build> {
    ready(compiler().build(&app(files)))
}

/// Each as `path:line:column Kind message`.
pub fn faults_of(outcome: Outcome) -> Vec<String> {
    let Outcome::Broken(faults) = outcome else { return Vec::new() };
    let describe = |fault: flect_protocol::Diagnostic| {
        let place = fault.line.zip(fault.column).map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default();
        format!("{}{place} {:?} {}", fault.path.as_deref().unwrap_or_default(), fault.kind, fault.message)
    };
    faults.into_iter().map(describe).collect()
}

/// The app has as many faults as `expected` has beginnings of them.
#[track_caller]
pub fn check_faults(files: &[(&str, &str)], expected: &[&str]) {
    let faults = faults_of(compiler().build(&app(files)));
    let all_match = faults.iter().zip(expected).all(|(fault, beginning)| fault.starts_with(beginning));
    assert!(all_match && faults.len() == expected.len(), "{faults:#?}\nshould begin {expected:#?}");
}

/// All of a build's style sheets, with each run of space made one.
pub fn css_of(build: &Build) -> String {
    build.styles().iter().flat_map(|(_, text)| text.split_whitespace()).collect::<Vec<_>>().join(" ")
}

/// What the module `id` exports as `result`, in JSON.
pub fn run(build: &Build, id: &str) -> String {
    call(&build.script(), "resultOf", id)
}

pub fn call(script: &str, function: &str, id: &str) -> String {
    on_large_stack(|| {
        let sandbox = Sandbox::new(Limits { memory_bytes: 256 << 20, time: Duration::from_secs(30) }).unwrap();
        sandbox.run(include_str!("runtime.js")).unwrap();
        sandbox.run(script).unwrap();
        sandbox.call(function, &serde_json::Value::from(id).to_string()).unwrap()
    })
}

pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let thread = std::thread::Builder::new().stack_size(flect_sandbox::STACK_BYTES * 4);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}
