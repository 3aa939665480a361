//! A data folder and a project folder of the test's own, with real Git, SQLite and file events.

use std::{
    collections::BTreeMap,
    fs,
    ops::Deref,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::Duration,
};

use flect_protocol::{
    DataWrite, Edit, EditFiles, EntryId, ErrorCode, HistoryEntry, Result, RevisionId, Tree, WorkspacePath,
};
use flect_store::Database;
use flect_workspace::{Catalog, Head, Workspace};
use tempfile::TempDir;
use tokio::sync::watch;

const PATIENCE: Duration = Duration::from_secs(20);

pub struct Home {
    pub catalog: Catalog,
    pub database: Database,
    pub data_folder: PathBuf,
    /// A folder of the person's own. What lies beside it is outside every workspace.
    pub project: PathBuf,
    _temporary: TempDir,
}

impl Home {
    pub fn new() -> Self {
        let temporary = TempDir::new().unwrap();
        let top = temporary.path().canonicalize().unwrap();
        let (data_folder, project) = (top.join("home"), top.join("my café"));
        fs::create_dir(&data_folder).unwrap();
        fs::create_dir(&project).unwrap();
        let database = Database::open(&data_folder.join("flect.db")).unwrap();
        let catalog = Catalog::new(data_folder.clone(), database.clone());
        Self { catalog, database, data_folder, project, _temporary: temporary }
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let home = Self::new();
        files.iter().for_each(|(path, text)| home.save(path, text));
        home
    }

    /// Writes in place, as a simple editor does.
    pub fn save(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        git(&self.project, arguments)
    }

    pub fn commit_all(&self) {
        self.git(&["init", "--initial-branch=main"]);
        self.git(&["add", "."]);
        self.git(&["commit", "--message=Change"]);
    }

    pub fn open(self) -> App {
        let workspace = self.catalog.load_folder(&self.project).unwrap();
        workspace.flush().unwrap();
        App { workspace, home: self }
    }
}

pub struct App {
    pub workspace: Arc<Workspace>,
    pub home: Home,
}

impl Deref for App {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.workspace
    }
}

impl App {
    pub fn with(files: &[(&str, &str)]) -> Self {
        Home::with(files).open()
    }

    /// Closes the workspace, and forgets all that is not on disk.
    pub fn close(self) -> Home {
        let mut heads = self.heads();
        let Self { workspace, mut home } = self;
        drop(workspace);
        within_patience(async { while heads.changed().await.is_ok() {} });
        home.catalog = Catalog::new(home.data_folder.clone(), home.database.clone());
        home
    }

    pub fn try_edit(&self, summary: &str, edits: &[Edit], turn: Option<EntryId>) -> Result<(RevisionId, EntryId)> {
        self.edit(&EditFiles { revision: self.head().revision, summary: summary.into(), edits: edits.to_vec() }, turn)
    }

    pub fn turn(&self, summary: &str, edits: &[Edit]) -> EntryId {
        self.try_edit(summary, edits, None).unwrap().1
    }

    /// Saves as an editor would, and waits for the revision.
    pub fn save(&self, path: &str, text: &str) {
        self.home.save(path, text);
        self.wait_for(path, Some(text));
    }

    pub fn wait_for(&self, path: &str, text: Option<&str>) -> Head {
        let holds = |head: &Head| head.tree.get(path).map(|file| &*file.bytes) == text.map(str::as_bytes);
        let head = wait(self.heads(), holds);
        self.flush().unwrap();
        head
    }

    /// Returns once everything done to the folder so far has been seen.
    pub fn wait_for_quiet(&self) {
        self.save("last.txt", "last");
    }

    /// The app's files, which must be the same in its newest revision and on disk.
    pub fn files(&self) -> Vec<String> {
        let tree = self.head().tree;
        for (path, file) in &tree {
            assert_eq!(fs::read(self.root.join(path.as_str())).unwrap(), file.bytes, "{path}");
        }
        describe(&tree)
    }

    /// The files of every revision, oldest first.
    pub fn revisions(&self) -> Vec<Vec<String>> {
        (0..self.head().revision.0).map(|number| describe(&self.tree_after(RevisionId(number)).unwrap())).collect()
    }

    /// Oldest first.
    pub fn entries(&self) -> Vec<HistoryEntry> {
        self.history(None, false).unwrap().entries.into_iter().rev().collect()
    }

    pub fn titles(&self) -> Vec<String> {
        self.entries().into_iter().map(|entry| entry.title).collect()
    }

    pub fn store(&self, key: &str, value: &str) {
        self.data.apply(vec![DataWrite { key: key.into(), value: Some(value.into()) }], None).unwrap();
    }

    pub fn stored(&self) -> Vec<String> {
        self.data.entries().iter().map(|(key, value)| format!("{key}={value}")).collect()
    }

    pub fn history_folder(&self) -> PathBuf {
        self.home.data_folder.join(format!("history/{}.git", self.id))
    }
}

pub fn describe(tree: &Tree) -> Vec<String> {
    tree.iter().map(|(path, file)| format!("{path}={}", file.text())).collect()
}

pub fn wait<T: Clone>(mut values: watch::Receiver<T>, is_wanted: impl FnMut(&T) -> bool) -> T {
    within_patience(async { values.wait_for(is_wanted).await.unwrap().clone() })
}

fn within_patience<T>(future: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(PATIENCE, future).await }).expect("it never happened")
}

/// Every file below `folder`, hidden or not.
pub fn on_disk(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().map(Result::unwrap);
    let name = |path: &Path| path.strip_prefix(folder).unwrap().display().to_string();
    let files = entries.filter(|entry| entry.file_type().unwrap().is_file());
    files.map(|entry| (name(entry.path()), fs::read(entry.path()).unwrap())).collect()
}

pub fn git(folder: &Path, arguments: &[&str]) -> String {
    let output = Command::new("git")
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .args(["-c", "user.name=Tester", "-c", "user.email=tester@localhost", "-c", "maintenance.auto=false"])
        .args(arguments)
        .current_dir(folder)
        .output()
        .expect("the tests need git");
    assert!(output.status.success(), "git {arguments:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn assert_fails<T>(outcome: Result<T>, code: ErrorCode, words: &str) {
    let Err(problem) = outcome else { panic!("it succeeded, and should have said {words:?}") };
    assert!(problem.code == code && problem.to_string().contains(words), "{problem:?} lacks {code:?} or {words:?}");
}

pub fn path(text: &str) -> WorkspacePath {
    WorkspacePath::new(text).unwrap()
}

pub fn blank_edit(file: &str) -> Edit {
    Edit { path: path(file), old: None, new: None, all: None, content: None, remove: None }
}

pub fn write(file: &str, content: &str) -> Edit {
    Edit { content: Some(content.into()), ..blank_edit(file) }
}

pub fn replace(file: &str, old: &str, new: &str) -> Edit {
    Edit { old: Some(old.into()), new: Some(new.into()), ..blank_edit(file) }
}

pub fn remove(file: &str) -> Edit {
    Edit { remove: Some(true), ..blank_edit(file) }
}
