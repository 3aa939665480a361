//! One open workspace, and the two ways in which it gains a revision.
//!
//! A save by another program is already on disk, so it is shown first and committed after.
//! A change by Flect is committed first and then written, so a kill in between can be finished.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use flect_protocol::{
    Attempt, EntryId, EntryKind, HistoryState, Problem, Result, RevisionId, Tree, WorkspaceId, changes,
};
use flect_store::Database;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::{
    AppData, Candidate, Surroundings,
    data::Entries,
    folder::Folder,
    ledger::{Ledger, NewRevision, Reason},
    repository::{Commit, Repository},
    trees::{clashes, put},
    watcher,
};

pub(crate) const NEWEST: RevisionId = RevisionId(i64::MAX);
/// Nothing reports that a folder has come back, and looking costs one system call.
const LOOK_FOR_FOLDER_EVERY: Duration = Duration::from_millis(500);
const RETRY_FAILURE_AFTER: Duration = Duration::from_secs(30);

#[derive(Clone, Default)]
pub struct Head {
    pub revision: RevisionId,
    pub tree: Tree,
}

/// Sent again after every change to History.
#[derive(Clone, Default)]
pub struct Status {
    pub history: HistoryState,
    /// Why the folder could not be read or its last change saved.
    pub problem: Option<Problem>,
}

pub struct Workspace {
    pub id: WorkspaceId,
    pub root: PathBuf,
    pub data: Arc<AppData>,
    pub surroundings: Arc<Surroundings>,
    /// Why the app that should have opened did not, when this one has opened in its place.
    pub passed_over: OnceLock<Problem>,
    pub(crate) ledger: Ledger,
    /// Held for the whole of a change, so changes happen one at a time.
    pub(crate) files: Mutex<Files>,
    pub(crate) candidate: Mutex<Option<Candidate>>,
    head: watch::Sender<Head>,
    status: watch::Sender<Status>,
}

pub(crate) struct Files {
    pub folder: Folder,
    pub repository: Repository,
    pub committed: Commit,
    /// Set while the head is showing but not yet committed: the app's data from before it.
    pub uncommitted: Option<Entries>,
}

impl Workspace {
    pub(crate) fn open(
        id: WorkspaceId,
        root: PathBuf,
        history: &Path,
        database: Database,
        data: Arc<AppData>,
    ) -> Result<Arc<Self>> {
        let (watch_folder, folder_changes) = watcher::watch(&root)?;
        let mut folder = Folder::new(root.clone(), watch_folder);
        let repository = Repository::open(history)?;
        let surroundings = Arc::new(Surroundings::new(root.clone(), id, database.clone()));
        let ledger = Ledger { workspace: id, database };
        let last = ledger.revision_before(NEWEST)?;
        let scanned = folder.refresh(&Tree::new(), [""]);
        let committed = match &last {
            Some(last) => repository.load(last.commit, scanned.as_ref().unwrap_or(&Tree::new()))?,
            None => scanned.as_ref().map(|_| Commit::default()).map_err(Problem::clone)?,
        };
        let head =
            Head { revision: last.as_ref().map(|last| last.number).unwrap_or_default(), tree: committed.tree.clone() };
        let candidate = Mutex::new(Candidate::load(&repository, &committed.tree)?);
        let workspace = Arc::new(Self {
            id,
            root,
            data,
            surroundings,
            passed_over: OnceLock::new(),
            ledger,
            candidate,
            files: Mutex::new(Files { folder, repository, committed, uncommitted: None }),
            head: watch::Sender::new(head),
            status: watch::Sender::default(),
        });

        let shown = {
            let files = &mut workspace.files.lock();
            let finished = scanned.and_then(|on_disk| workspace.finish_checkout(files, on_disk));
            finished.map(|on_disk| workspace.show_outside_change(files, on_disk))
        };
        workspace.announce(shown.as_ref().err());
        let weak = Arc::downgrade(&workspace);
        std::thread::Builder::new()
            .name("folder".into())
            .spawn(move || follow_folder(&weak, folder_changes))
            .or_fail("start a thread")?;
        Ok(workspace)
    }

    pub fn head(&self) -> Head {
        self.head.borrow().clone()
    }

    /// The head, with every save so far in it and committed.
    pub fn settled_head(&self) -> Result<Head> {
        self.catch_up(&mut self.files.lock(), [])
    }

    pub fn heads(&self) -> watch::Receiver<Head> {
        self.head.subscribe()
    }

    pub fn status(&self) -> watch::Receiver<Status> {
        self.status.subscribe()
    }

    /// Makes everything so far durable.
    pub fn flush(&self) -> Result<()> {
        self.data.flush().and(self.commit_outside_change(&mut self.files.lock()))
    }

    /// Records that a revision has rendered, or that it failed straight after.
    pub fn mark_good(&self, revision: RevisionId, is_good: bool) -> Result<()> {
        self.commit_outside_change(&mut self.files.lock())?;
        self.ledger.mark_good(revision, is_good)
    }

    /// The newest revision below `limit` that has rendered.
    pub fn good_before(&self, limit: RevisionId) -> Result<Option<Head>> {
        let Some(good) = self.ledger.good_revision_before(limit)? else { return Ok(None) };
        Ok(Some(Head { revision: good.number, tree: self.files.lock().tree_of(Some(&good))? }))
    }

    /// The files of the revision that followed `revision`.
    pub fn tree_after(&self, revision: RevisionId) -> Result<Tree> {
        self.files.lock().tree_of(self.ledger.revision(RevisionId(revision.0 + 1))?.as_ref())
    }

    pub(crate) fn start_with(&self, name: &str, tree: Tree) -> Result<()> {
        let reason = Reason::new(EntryKind::Start, format!("Started from {name}"));
        let files = &mut self.files.lock();
        if !self.catch_up(files, [""])?.tree.is_empty() {
            return Err(Problem::rejected("This app already has files.", "Create a new app for the starter."));
        }
        self.apply(files, tree, &reason, None).map(drop)
    }

    /// Takes in whatever other programs have done to `paths`, so that no change of theirs is overwritten unsaved.
    pub(crate) fn catch_up<'a>(&self, files: &mut Files, paths: impl IntoIterator<Item = &'a str>) -> Result<Head> {
        let on_disk = files.folder.refresh(&self.head().tree, paths)?;
        self.show_outside_change(files, on_disk);
        self.commit_outside_change(files)?;
        Ok(self.head())
    }

    /// Like [`Self::catch_up`], but nothing is about to be overwritten, so a save that is under way can wait.
    fn take_in(&self, paths: &BTreeSet<String>, changes: &mut watcher::Changes) -> Result<()> {
        let files = &mut self.files.lock();
        let known = self.head().tree;
        let on_disk = files.folder.refresh(&known, paths.iter().map(String::as_str))?;
        self.show_outside_change(files, changes.settled(&known, on_disk));
        self.surroundings.notice(paths);
        self.commit_outside_change(files)
    }

    /// Makes `tree` the next revision and `data`, if given, the app's data. The caller has caught up.
    pub(crate) fn apply(
        &self,
        files: &mut Files,
        tree: Tree,
        reason: &Reason,
        data: Option<&Entries>,
    ) -> Result<(RevisionId, EntryId)> {
        let before = self.head();
        let staged = files.folder.stage(&before.tree, &tree)?;
        let head = Head { revision: RevisionId(before.revision.0 + 1), tree };
        let entry = self.commit(files, &head, reason, &self.data.snapshot(), false)?;
        let replaced = data.map_or(Ok(()), |data| self.data.replace(data));
        let revision = head.revision;
        self.head.send_replace(head);
        let staged = files.folder.spare_saves(staged, &before.tree);
        // The change is made by now. Without the mark, the next start only finds that there is nothing to finish.
        let written = staged.publish().map(|()| drop(self.ledger.mark_on_disk(revision))).and(replaced);
        self.announce(written.as_ref().err());
        written.map(|()| (revision, entry))
    }

    pub(crate) fn announce(&self, problem: Option<&Problem>) {
        let (history, problem) = match self.history_state() {
            Ok(history) => (history, problem.cloned()),
            Err(problem) => (HistoryState::default(), Some(problem)),
        };
        self.status.send_replace(Status { history, problem });
    }

    /// For a change that leaves the folder's problem as it is.
    pub(crate) fn announce_again(&self) {
        let problem = self.status.borrow().problem.clone();
        self.announce(problem.as_ref());
    }

    fn show_outside_change(&self, files: &mut Files, on_disk: Tree) {
        let head = self.head();
        if changes(&head.tree, &on_disk).next().is_some() {
            files.uncommitted.get_or_insert_with(|| self.data.snapshot());
            self.head.send_replace(Head { revision: RevisionId(head.revision.0 + 1), tree: on_disk });
        }
    }

    fn commit_outside_change(&self, files: &mut Files) -> Result<()> {
        let Some(data) = files.uncommitted.clone() else { return Ok(()) };
        let head = self.head();
        let reason = self.outside_reason(files, &head.tree)?;
        self.commit(files, &head, &reason, &data, true)?;
        files.uncommitted = None;
        self.announce(None);
        Ok(())
    }

    fn outside_reason(&self, files: &Files, tree: &Tree) -> Result<Reason> {
        let Some(last) = self.ledger.revision_before(NEWEST)? else {
            return Ok(Reason::new(EntryKind::Start, "Opened the folder"));
        };
        if last.branch.is_some() && last.branch != files.folder.branch() {
            return Ok(Reason::new(EntryKind::Outside, "Switched branch"));
        }
        let mut changed = changes(&files.committed.tree, tree);
        let several = "Edited files outside Flect";
        let mut title = match (changed.next(), changed.next()) {
            (Some(only), None) => format!("Edited {}", only.path.file_name()),
            _ => several.to_owned(),
        };
        let sitting =
            self.ledger.open_sitting(EntryKind::Outside)?.filter(|sitting| sitting.shown.title.starts_with("Edited"));
        if sitting.as_ref().is_some_and(|sitting| sitting.shown.title != title) {
            title = several.to_owned();
        }
        Ok(Reason { continues: sitting.map(|sitting| sitting.shown.id), ..Reason::new(EntryKind::Outside, title) })
    }

    fn commit(
        &self,
        files: &mut Files,
        head: &Head,
        reason: &Reason,
        data: &Entries,
        on_disk: bool,
    ) -> Result<EntryId> {
        let (id, commit) = files.repository.commit(&files.committed, &head.tree, &reason.title)?;
        let revision = NewRevision { number: head.revision, commit: id, branch: files.folder.branch(), on_disk, data };
        let entry = self.ledger.record(&revision, reason)?;
        files.committed = commit;
        Ok(entry)
    }

    /// Writes the files that a kill kept from the folder, and returns what it then holds.
    fn finish_checkout(&self, files: &mut Files, on_disk: Tree) -> Result<Tree> {
        let Some(last) = self.ledger.revision_before(NEWEST)?.filter(|last| !last.on_disk) else { return Ok(on_disk) };
        let parent = files.tree_of(self.ledger.revision_before(last.number)?.as_ref())?;
        let mut finished = on_disk.clone();
        // A file that is neither the old version nor the new one was edited since, and stays.
        let (removals, writes): (Vec<_>, Vec<_>) = changes(&parent, &files.committed.tree)
            .filter(|change| on_disk.get(change.path) == change.before)
            .partition(|change| change.after.is_none());
        for change in removals.iter().chain(&writes) {
            if !clashes(&finished, change.path) {
                put(&mut finished, change.path, change.after);
            }
        }
        files.folder.stage(&on_disk, &finished)?.publish()?;
        self.ledger.mark_on_disk(last.number)?;
        Ok(finished)
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // The saver may be behind, and the workspace may be loaded again at once.
        let _ = self.data.flush();
    }
}

impl Files {
    /// A revision's files. No revision is the empty workspace.
    pub fn tree_of(&self, revision: Option<&crate::ledger::Revision>) -> Result<Tree> {
        match revision {
            None => Ok(Tree::new()),
            Some(revision) if self.committed.id == Some(revision.commit) => Ok(self.committed.tree.clone()),
            Some(revision) => self.repository.load_beside(revision.commit, &self.committed),
        }
    }
}

fn follow_folder(workspace: &Weak<Workspace>, mut changes: watcher::Changes) {
    let is_tracked = |path: &str| workspace.upgrade().is_some_and(|open| open.head.borrow().tree.contains_key(path));
    // The first batch commits what the folder held when it was opened, or reads it again if that failed.
    let failed = workspace.upgrade().is_some_and(|open| open.status.borrow().problem.is_some());
    let mut batch = Some(BTreeSet::from_iter(failed.then(String::new)));
    while let Some((paths, open)) = batch.take().zip(workspace.upgrade()) {
        let was_gone = !open.root.is_dir();
        let problem = open.take_in(&paths, &mut changes).err();
        let is_news = open.status.borrow().problem != problem;
        if is_news {
            open.announce(problem.as_ref());
        }
        if problem.is_some() {
            let is_gone = was_gone || !open.root.is_dir();
            changes.rescan_within(if is_gone { LOOK_FOR_FOLDER_EVERY } else { RETRY_FAILURE_AFTER });
        }
        drop(open);
        batch = changes.next(is_tracked);
    }
}
