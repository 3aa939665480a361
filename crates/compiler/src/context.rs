//! What compilers share: between all workspaces, and within one.

use std::{collections::BTreeMap, sync::Arc};

use flect_packages::{Packages, Pins};
use flect_protocol::{Attempt, Diagnostic, DiagnosticKind, Fetching, File, Result, Tree, WorkspacePath};
use parking_lot::Mutex;
use tokio::{runtime::Runtime, sync::watch};

use crate::{Project, script};

/// What all workspaces share.
pub struct Toolchain {
    pub(crate) packages: Arc<Packages>,
    pub(crate) threads: rayon::ThreadPool,
    /// Fetches packages, and runs rolldown, which recurses and so needs large stacks.
    runtime: Option<Runtime>,
}

impl Toolchain {
    pub fn new(packages: Packages) -> Result<Arc<Self>> {
        // Rolldown recurses on the global pool. This fails only if that has been set up already.
        let _ = rayon::ThreadPoolBuilder::new().stack_size(script::STACK_BYTES).build_global();
        // The extra threads spend their time waiting for Tailwind, or for a style sheet's package.
        let count = std::thread::available_parallelism().map_or(2, usize::from) + 2;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(script::STACK_BYTES).build();
        let runtime =
            tokio::runtime::Builder::new_multi_thread().thread_stack_size(script::STACK_BYTES).enable_all().build();
        let (threads, runtime) = (threads.or_fail("start the compiler")?, Some(runtime.or_fail("start the compiler")?));
        Ok(Arc::new(Self { packages: Arc::new(packages), threads, runtime }))
    }

    pub(crate) fn runtime(&self) -> &tokio::runtime::Handle {
        self.runtime.as_ref().expect("it is taken only in `drop`").handle()
    }
}

impl Drop for Toolchain {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// What a build needs from its workspace that no revision holds.
pub trait Host: Send + Sync {
    /// Tells its output from any other workspace's in the cache. Without one, none is kept.
    fn name(&self) -> Option<String>;
    /// A file that history leaves out, unless it may hold secrets.
    fn ignored_file(&self, path: &WorkspacePath) -> Option<File>;
    /// What is on disk below a folder, ignored or not.
    fn paths_in(&self, folder: &WorkspacePath) -> Vec<WorkspacePath>;
    /// The `VITE_` values of the files in a folder.
    fn variables(&self, folder: &str, production: bool) -> BTreeMap<String, String>;
    fn keep_pins(&self, pins: &[(String, String)]) -> Result<()>;
}

struct Nowhere;

impl Host for Nowhere {
    fn name(&self) -> Option<String> {
        None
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

    fn keep_pins(&self, _: &[(String, String)]) -> Result<()> {
        Ok(())
    }
}

/// What one workspace's compilers share.
pub struct Context {
    pub(crate) toolchain: Arc<Toolchain>,
    pub(crate) host: Box<dyn Host>,
    pub(crate) pins: Arc<Pins>,
    pub fetching: watch::Sender<Fetching>,
    project: Mutex<Option<Arc<Project>>>,
}

impl Context {
    /// `pins` are those that `host` was given to keep in earlier runs.
    pub fn new(toolchain: Arc<Toolchain>, host: impl Host + 'static, pins: Vec<(String, String)>) -> Arc<Self> {
        let pins = Arc::new(Pins::new(pins));
        Arc::new(Self {
            toolchain,
            host: Box::new(host),
            pins,
            fetching: watch::Sender::default(),
            project: Mutex::default(),
        })
    }

    /// For a stranger's app, which gets none of this workspace's ignored files, variables or versions.
    pub fn apart(&self) -> Arc<Self> {
        Self::new(Arc::clone(&self.toolchain), Nowhere, Vec::new())
    }

    /// For a build that does not count. It starts from this workspace's versions, and adds none to them.
    pub(crate) fn scratch(&self) -> Arc<Self> {
        Self::new(Arc::clone(&self.toolchain), Nowhere, self.pins.all())
    }

    /// It is read again only if one of its settings has changed.
    pub fn project(&self, tree: &Tree) -> Result<Arc<Project>, Diagnostic> {
        self.project_for(tree, false)
    }

    pub(crate) fn project_for(&self, tree: &Tree, production: bool) -> Result<Arc<Project>, Diagnostic> {
        let read = || self.toolchain.threads.install(|| Project::read(self, tree, production)).map(Arc::new);
        if production {
            return read();
        }
        let mut known = self.project.lock();
        match known.as_ref().filter(|project| project.is_current(tree)) {
            Some(project) => Ok(Arc::clone(project)),
            None => Ok(Arc::clone(known.insert(read()?))),
        }
    }

    pub(crate) fn forget_variables(&self) {
        self.project.lock().take_if(|project| project.has_loaded_variables);
    }

    pub fn keep_pins(&self) -> Result<(), Diagnostic> {
        let kept = self.pins.keep_new(|new| self.host.keep_pins(new));
        kept.map_err(|problem| Diagnostic::error(DiagnosticKind::Link, problem.to_string()))
    }
}
