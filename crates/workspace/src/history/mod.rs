//! Looking back, undoing and restoring. Each of these adds a revision; none deletes one.

mod diff;
mod revert;

use flect_protocol::{
    EntryChanges, EntryId, EntryKind, HistoryPage, HistoryState, Problem, Result, RevisionId, Tree, changes,
};

use crate::{
    Head, Workspace,
    data::Entries,
    folder::is_rule_file,
    ledger::{Entry, Reason},
    trees::put,
    workspace::Files,
};

/// What an unbroken run of one entry's revisions did.
struct Step {
    before: Tree,
    after: Tree,
}

impl Workspace {
    pub fn history(&self, before: Option<EntryId>, only_bookmarked: bool) -> Result<HistoryPage> {
        self.ledger.page(before, only_bookmarked)
    }

    pub fn bookmark(&self, entry: EntryId, bookmarked: bool) -> Result<()> {
        self.ledger.bookmark(entry, bookmarked)?;
        let problem = self.status().borrow().problem.clone();
        self.announce(problem.as_ref());
        Ok(())
    }

    /// An entry's title, and the app as that entry left it.
    pub fn as_of(&self, entry: EntryId) -> Result<(String, Head)> {
        let shown = self.ledger.entry(entry)?.shown;
        let tree = self.files.lock().tree_of(self.ledger.revision(shown.revision)?.as_ref())?;
        Ok((shown.title, Head { revision: shown.revision, tree }))
    }

    pub fn changes_of(&self, entry: EntryId) -> Result<EntryChanges> {
        let steps = self.steps(&self.files.lock(), &self.ledger.entry(entry)?)?;
        diff::describe(&steps)
    }

    /// Brings back an entry's files and, if asked, the data that the app had when the next entry began.
    pub fn restore(&self, entry: EntryId, with_data: bool) -> Result<RevisionId> {
        let files = &mut self.files.lock();
        let head = self.catch_up(files, [""])?;
        let entry = self.ledger.entry(entry)?;
        let tree = files.tree_of(self.ledger.revision(entry.shown.revision)?.as_ref())?;
        let data = if with_data { self.ledger.snapshot(&entry)? } else { None };
        // An undo's subject is the very change that its files lack.
        let title = if entry.shown.kind == EntryKind::Undo { entry.shown.title } else { self.subject(&entry)? };
        let reason = Reason::new(EntryKind::Restore, format!("Restored: {title}"));
        self.go_back(files, &head, tree, reason, data)
    }

    /// Keeps the data as it is now, ahead of the agent using the app. Reverting the entry brings it back.
    /// Undo passes such an entry by, since it would also take back all that the person has entered since.
    pub fn record_use(&self) -> Result<()> {
        let head = self.catch_up(&mut self.files.lock(), [])?;
        let reason = Reason { changes_data: true, ..Reason::new(EntryKind::Use, "Used the app for you") };
        self.ledger.record_entry(head.revision, &self.data.snapshot(), &reason)?;
        self.announce(None);
        Ok(())
    }

    /// Brings back the newest earlier revision that rendered, even if it lies in the middle of an entry.
    pub fn restore_last_good(&self) -> Result<RevisionId> {
        let files = &mut self.files.lock();
        let head = self.catch_up(files, [""])?;
        let good = self.ledger.good_revision_before(head.revision)?.ok_or_else(|| {
            Problem::not_found(
                "No earlier version of this app has worked.",
                "Choose one from History, or ask for a repair.",
            )
        })?;
        let tree = files.tree_of(Some(&good))?;
        self.go_back(files, &head, tree, Reason::new(EntryKind::Restore, "Restored the last working version"), None)
    }

    /// Reverts one entry, by default the latest that no editor made, and keeps all that came after it.
    pub fn undo(&self, entry: Option<EntryId>) -> Result<RevisionId> {
        let files = &mut self.files.lock();
        let head = self.catch_up(files, [""])?;
        let entry = match entry {
            Some(entry) => self.ledger.entry(entry)?,
            None => self.ledger.to_undo()?.ok_or_else(|| nothing_to("undo"))?,
        };
        self.revert(files, &head, &entry)
    }

    pub fn redo(&self) -> Result<RevisionId> {
        let files = &mut self.files.lock();
        let head = self.catch_up(files, [""])?;
        self.revert(files, &head, &self.ledger.to_redo()?.ok_or_else(|| nothing_to("redo"))?)
    }

    pub(crate) fn history_state(&self) -> Result<HistoryState> {
        Ok(HistoryState {
            undo: self.ledger.to_undo()?.map(|entry| entry.shown.title),
            redo: self.ledger.to_redo()?.map(|entry| self.subject(&entry)).transpose()?,
        })
    }

    fn revert(&self, files: &mut Files, head: &Head, entry: &Entry) -> Result<RevisionId> {
        let subject = self.subject(entry)?;
        let decline = |why: &str| {
            Problem::conflict(
                format!("“{subject}” {why}, so nothing was changed."),
                "Restore an earlier entry from History instead.",
            )
        };
        if entry.shown.kind == EntryKind::Start {
            return Err(decline("is where the app began"));
        }
        if entry.shown.undone {
            return Err(decline("is already reverted"));
        }
        let branch = files.folder.branch();
        if self.ledger.revisions_of(entry.shown.id)?.iter().any(|made| made.branch.is_some() && made.branch != branch) {
            return Err(decline("was made on another Git branch"));
        }
        let tree = revert::without(&head.tree, &self.steps(files, entry)?)
            .map_err(|path| decline(&format!("touches lines of {path} that have changed since")))?;

        let earlier = if entry.changed_data { self.ledger.entry_before(entry.shown.id)? } else { None };
        let data = earlier.map(|earlier| self.ledger.snapshot(&earlier)).transpose()?.flatten();
        let (kind, verb) =
            if entry.shown.kind == EntryKind::Undo { (EntryKind::Redo, "Redid") } else { (EntryKind::Undo, "Undid") };
        let reason =
            Reason { target: entry.target.or(Some(entry.shown.id)), ..Reason::new(kind, format!("{verb}: {subject}")) };
        self.go_back(files, head, tree, reason, data)
    }

    fn go_back(
        &self,
        files: &mut Files,
        head: &Head,
        tree: Tree,
        reason: Reason,
        data: Option<Entries>,
    ) -> Result<RevisionId> {
        // A file that is ignored now is the person's, even if an old revision holds it.
        let mut visible = head.tree.clone();
        for change in changes(&head.tree, &tree).filter(|change| !files.folder.is_hidden(change.path)) {
            put(&mut visible, change.path, change.after);
        }
        // Older rules must not bring such a file into history and the model's sight either.
        if files.folder.would_reveal(&head.tree, &visible) {
            for change in changes(&head.tree, &tree).filter(|change| is_rule_file(change.path)) {
                put(&mut visible, change.path, change.before);
            }
        }
        let reason = Reason { changes_data: data.is_some(), ..reason };
        Ok(self.apply(files, visible, &reason, data.as_ref())?.0)
    }

    /// The title of what an entry is about: for an undo or a redo, the original change.
    fn subject(&self, entry: &Entry) -> Result<String> {
        Ok(match entry.target {
            Some(target) => self.ledger.entry(target)?.shown.title,
            None => entry.shown.title.clone(),
        })
    }

    /// Oldest first. A turn has several steps when an editor saved in the middle of it.
    fn steps(&self, files: &Files, entry: &Entry) -> Result<Vec<Step>> {
        let revisions = self.ledger.revisions_of(entry.shown.id)?;
        let mut steps = Vec::new();
        for run in revisions.chunk_by(|earlier, later| earlier.number.0 + 1 == later.number.0) {
            let before = files.tree_of(self.ledger.revision_before(run[0].number)?.as_ref())?;
            steps.push(Step { before, after: files.tree_of(run.last())? });
        }
        Ok(steps)
    }
}

fn nothing_to(verb: &str) -> Problem {
    Problem::rejected(format!("There is nothing to {verb}."), "History lists every change.")
}
