//! An app's history as an ordinary Git repository.

use std::path::Path;

use flect_protocol::{Attempt, Result, WorkspacePath};
use git2::{RepositoryInitOptions, build::CheckoutBuilder};

use crate::{
    Head, Workspace, file,
    repository::{Commit, Repository},
};

impl Workspace {
    /// Fills the empty folder `target` with every revision up to `head`, and one more commit if there are `additions`.
    pub fn export_repository(&self, head: &Head, additions: Vec<(&str, String)>, target: &Path) -> Result<()> {
        self.flush()?;
        let id = self.ledger.known_revision(head.revision)?.commit;
        let history = self.files.lock().repository.path().to_owned();
        let copy = || {
            let source = git2::Repository::open_bare(history)?;
            let mut options = RepositoryInitOptions::new();
            options.external_template(false).initial_head("main")?;
            let repository = git2::Repository::init_opts(target, &options)?;
            let (mut pack, mut commits) = (source.packbuilder()?, source.revwalk()?);
            commits.push(id)?;
            pack.insert_walk(&mut commits)?;
            pack.write(&repository.path().join("objects/pack"), 0)?;
            repository.odb()?.refresh()?;
            repository.reference("refs/heads/main", id, true, "Exported")?;
            Ok::<_, git2::Error>(repository)
        };
        let repository = copy().or_fail("copy the app's history")?;
        if !additions.is_empty() {
            let mut tree = head.tree.clone();
            for (path, text) in additions {
                tree.insert(WorkspacePath::new(path)?, file(text.into()));
            }
            let parent = Commit { id: Some(id), tree: head.tree.clone() };
            Repository::open(repository.path())?.commit(&parent, &tree, "Add what npm needs to build the app")?;
        }
        // Filters would change line ends, and the files must be the app's own bytes.
        repository
            .checkout_head(Some(CheckoutBuilder::new().force().disable_filters(true)))
            .or_fail("write the app's files")
    }
}
