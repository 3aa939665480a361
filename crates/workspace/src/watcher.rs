//! Turns the system's file events into batches of paths to read again.
//!
//! One finished save of a known file is passed on at once, since someone is waiting to see it.
//! Anything else waits for a pause: a file that is half written, or moved away while its editor
//! saves, is not a revision, and a branch switch is only one.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::{
        Arc, Weak,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use flect_protocol::{Problem, Result, Tree, changes};
use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher,
    event::{AccessKind, AccessMode, CreateKind, ModifyKind, RenameMode},
};
use parking_lot::Mutex;

use crate::{
    folder::{Watch, git, parents},
    trees::{clashes, put},
};

const PAUSE: Duration = Duration::from_millis(40);
/// A file that is written without pause, such as a log, must not hold the others back for long.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// How long a file may be empty or absent in the middle of a save.
const LONGEST_GAP: Duration = Duration::from_millis(120);
/// A file that is still open after this long without a write is taken as it is.
const LONGEST_STALL: Duration = Duration::from_secs(2);
/// FSEvents follows a whole tree for free. inotify needs a watch for each folder, so there Flect
/// names the folders itself and spares `node_modules`.
const FOLLOWS_TREES: bool = cfg!(target_os = "macos");

pub(crate) struct Changes {
    root: PathBuf,
    events: Receiver<notify::Result<Event>>,
    watcher: Weak<Mutex<RecommendedWatcher>>,
    pending: BTreeSet<String>,
    /// The pending files that are open for writing, and when each was last written.
    unfinished: HashMap<String, Instant>,
    /// The pending paths that were deleted. Git deletes each file that it replaces, and editors seldom do.
    deleted: BTreeSet<String>,
    rescan_at: Option<Instant>,
}

/// Returns the function that adds a folder to the watch, and the changes. They end when the function is dropped.
pub(crate) fn watch(root: &Path) -> Result<(Watch, Changes)> {
    let (sender, events) = mpsc::channel();
    let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
    let watcher = RecommendedWatcher::new(sender, config.with_follow_symlinks(false)).map_err(cannot_watch)?;
    let watcher = Arc::new(Mutex::new(watcher));
    let changes = Changes {
        root: root.to_owned(),
        events,
        watcher: Arc::downgrade(&watcher),
        pending: BTreeSet::new(),
        unfinished: HashMap::new(),
        deleted: BTreeSet::new(),
        rescan_at: None,
    };
    let mut whole_tree_watched = false;
    let add = move |folder: &Path| {
        if std::mem::replace(&mut whole_tree_watched, FOLLOWS_TREES) {
            return Ok(());
        }
        let mode = if FOLLOWS_TREES { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        match watcher.lock().watch(folder, mode) {
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => Err(cannot_watch(error)),
            // A folder that has gone, or may not be read, has no files to follow.
            _ => Ok(()),
        }
    };
    Ok((Box::new(add), changes))
}

fn cannot_watch(error: notify::Error) -> Problem {
    Problem::unavailable(
        format!("Flect cannot watch the app's folder: {error}."),
        "Close other programs that watch files, or raise the system's inotify limits.",
    )
}

impl Changes {
    /// Waits for the next batch. "" stands for the whole folder.
    pub fn next(&mut self, is_tracked: impl Fn(&str) -> bool) -> Option<BTreeSet<String>> {
        let mut waiting_since = None;
        loop {
            let patience = if self.pending.is_empty() {
                self.rescan_at.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()))
            } else {
                waiting_since.get_or_insert_with(Instant::now);
                PAUSE
            };
            let is_due = match self.events.recv_timeout(patience) {
                Ok(event) => {
                    if let Some(saved) = self.note(event)
                        && self.rescan_at.is_none()
                        && !self.deleted.contains(&saved)
                        && self.pending.iter().filter(|path| is_tracked(path)).eq([&saved])
                    {
                        self.pending.remove(&saved);
                        return Some(BTreeSet::from([saved]));
                    }
                    waiting_since.is_some_and(|since| since.elapsed() > LONGEST_WAIT)
                }
                Err(RecvTimeoutError::Timeout) => true,
                Err(RecvTimeoutError::Disconnected) => return None,
            };
            if is_due && !git::is_switching(&self.root) {
                let batch = self.take_finished();
                if !batch.is_empty() {
                    return Some(batch);
                }
            }
        }
    }

    /// Makes the next batch the whole folder, and has it come after `delay` at the latest.
    pub fn rescan_within(&mut self, delay: Duration) {
        self.rescan_at = Some(Instant::now() + delay);
    }

    /// `read`, except that a file which was written again while it was read stays as in `known`, for a later batch.
    pub fn settled(&mut self, known: &Tree, read: Tree) -> Tree {
        if changes(known, &read).next().is_none() {
            return read;
        }
        // A file is emptied some time before the event that says so.
        if changes(known, &read).any(|change| change.after.is_none_or(|file| file.bytes.is_empty())) {
            std::thread::sleep(LONGEST_GAP);
        }
        // Before it adds a watch, even one that it has, notify passes on every event so far.
        if let Some(watcher) = self.watcher.upgrade().filter(|_| !FOLLOWS_TREES) {
            let _ = watcher.lock().watch(&self.root, RecursiveMode::NonRecursive);
        }
        while let Ok(event) = self.events.try_recv() {
            self.note(event);
        }
        let mut settled = read.clone();
        for change in changes(known, &read) {
            let is_pending = |place| self.pending.contains(place);
            if parents(change.path).chain(["", change.path.as_str()]).any(is_pending)
                && !(change.before.is_some() && clashes(&settled, change.path))
            {
                put(&mut settled, change.path, change.before);
            }
        }
        settled
    }

    fn take_finished(&mut self) -> BTreeSet<String> {
        self.unfinished.retain(|_, written| written.elapsed() < LONGEST_STALL);
        self.deleted.clear();
        let finished = self.pending.extract_if(.., |path| !self.unfinished.contains_key(path));
        finished.chain(self.rescan_at.take().map(|_| String::new())).collect()
    }

    /// Returns the file whose save the event finishes, if it does.
    fn note(&mut self, event: notify::Result<Event>) -> Option<String> {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.pending.insert(String::new());
            return None;
        };
        if matches!(event.kind, EventKind::Access(access) if access != AccessKind::Close(AccessMode::Write)) {
            return None;
        }
        let mut last = None;
        for path in event.paths.iter().filter_map(|path| path.strip_prefix(&self.root).ok()?.to_str()) {
            match event.kind {
                EventKind::Create(CreateKind::File) | EventKind::Modify(ModifyKind::Data(_)) if !FOLLOWS_TREES => {
                    self.unfinished.insert(path.to_owned(), Instant::now());
                }
                EventKind::Modify(ModifyKind::Metadata(_)) => {}
                _ => drop(self.unfinished.remove(path)),
            }
            if event.kind.is_remove() {
                self.deleted.insert(path.to_owned());
            }
            self.pending.insert(path.to_owned());
            last = Some(path);
        }
        last.filter(|path| self.finishes_save(&event, path)).map(str::to_owned)
    }

    fn finishes_save(&self, event: &Event, path: &str) -> bool {
        match event.kind {
            EventKind::Access(AccessKind::Close(AccessMode::Write))
            | EventKind::Modify(ModifyKind::Name(RenameMode::To)) => true,
            // FSEvents reports a file after it is closed, without saying so.
            EventKind::Modify(_) if FOLLOWS_TREES => self.root.join(path).metadata().is_ok_and(|file| file.len() > 0),
            _ => false,
        }
    }
}
