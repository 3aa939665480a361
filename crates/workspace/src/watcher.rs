//! Turns the system's file events into batches of paths to read again.
//!
//! One finished save of a known file is passed on at once, since someone is waiting to see it.
//! Anything else waits for a pause: a file that is half written, or moved away while its editor
//! saves, is not a revision, and a branch switch is only one.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

use flect_protocol::{Problem, Result};
use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher,
    event::{AccessKind, AccessMode, ModifyKind, RenameMode},
};

use crate::folder::Watch;

const PAUSE: Duration = Duration::from_millis(40);
/// A file that is written without pause, such as a log, must not hold the others back for long.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// FSEvents follows a whole tree for free. inotify needs a watch for each folder, so there Flect
/// names the folders itself and spares `node_modules`.
const FOLLOWS_TREES: bool = cfg!(target_os = "macos");

pub(crate) struct Changes {
    root: PathBuf,
    events: Receiver<notify::Result<Event>>,
}

/// Returns the function that adds a folder to the watch, and the changes. They end when the function is dropped.
pub(crate) fn watch(root: &Path) -> Result<(Watch, Changes)> {
    let (sender, events) = mpsc::channel();
    let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
    let mut watcher = RecommendedWatcher::new(sender, config.with_follow_symlinks(false)).map_err(cannot_watch)?;
    let mut whole_tree_watched = false;
    let add = move |folder: &Path| {
        if std::mem::replace(&mut whole_tree_watched, FOLLOWS_TREES) {
            return Ok(());
        }
        let mode = if FOLLOWS_TREES { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        match watcher.watch(folder, mode) {
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => Err(cannot_watch(error)),
            // A folder that has gone, or may not be read, has no files to follow.
            _ => Ok(()),
        }
    };
    Ok((Box::new(add), Changes { root: root.to_owned(), events }))
}

fn cannot_watch(error: notify::Error) -> Problem {
    Problem::unavailable(
        format!("Flect cannot watch the app's folder: {error}."),
        "Close other programs that watch files, or raise the system's inotify limits.",
    )
}

impl Changes {
    /// Waits for the next batch. "" stands for the whole folder.
    pub fn next(&self, pending: &mut BTreeSet<String>, is_tracked: impl Fn(&str) -> bool) -> Option<BTreeSet<String>> {
        let started = Instant::now();
        let mut deadline = (!pending.is_empty()).then(|| started + LONGEST_WAIT);
        loop {
            let event = match deadline {
                None => self.events.recv().ok()?,
                Some(deadline) if Instant::now() > deadline => return Some(std::mem::take(pending)),
                Some(_) => match self.events.recv_timeout(PAUSE) {
                    Ok(event) => event,
                    Err(RecvTimeoutError::Timeout) => return Some(std::mem::take(pending)),
                    Err(RecvTimeoutError::Disconnected) => return None,
                },
            };
            deadline.get_or_insert_with(|| Instant::now() + LONGEST_WAIT);
            let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
                pending.insert(String::new());
                continue;
            };
            let paths: Vec<&str> =
                event.paths.iter().filter_map(|path| path.strip_prefix(&self.root).ok()?.to_str()).collect();
            pending.extend(paths.iter().map(|path| (*path).to_owned()));
            if let Some(&saved) = paths.last()
                && self.finishes_save(&event, saved)
                && pending.iter().filter(|path| is_tracked(path)).eq([saved])
                && !self.root.join(".git/index.lock").exists()
            {
                return pending.take(saved).map(|saved| BTreeSet::from([saved]));
            }
        }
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
