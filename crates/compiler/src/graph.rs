//! Everything that the app's pages reach.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use flect_protocol::{Tree, WorkspacePath, changes};
use imbl::OrdMap;

use crate::{
    files::Files,
    page::Page,
    source::Source,
    unit::{Unit, Units},
};

#[derive(Clone)]
pub(crate) struct Module {
    pub unit: Arc<Unit>,
    /// What each of the unit's imports resolved to.
    pub targets: Arc<[Source]>,
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        (Arc::ptr_eq(&self.unit, &other.unit) || self.unit.code == other.unit.code) && self.targets == other.targets
    }
}

pub(crate) type Modules = OrdMap<Source, Module>;

/// Every import in a graph resolves, and every name that the app takes exists.
#[derive(Clone)]
pub(crate) struct Graph {
    pub files: Files,
    pub pages: Arc<BTreeMap<WorkspacePath, Page>>,
    pub modules: Modules,
    pub sheets: Arc<BTreeSet<WorkspacePath>>,
    /// The files that were used whole, by a page or in a worker's bundle.
    pub built_in: Arc<BTreeSet<WorkspacePath>>,
    /// Each as `name@version`.
    pub packages: Arc<Vec<String>>,
}

impl Graph {
    /// The graph for `tree`, if that can be had by swapping modules without linking again.
    pub fn patched(&self, tree: &Tree, units: &Units) -> Option<Self> {
        let mut patched = self.clone();
        patched.files.tree = tree.clone();
        for change in changes(&self.files.tree, tree) {
            // A file that comes or goes can change what any import means.
            change.before.and(change.after).filter(|_| !self.built_in.contains(change.path))?;
            for source in Source::modules_of(change.path) {
                let Some(module) = self.modules.get(&source) else { continue };
                let unit = units.get(&patched.files, &source).ok().filter(|unit| unit.links_like(&module.unit))?;
                patched.modules.insert(source, Module { unit, targets: Arc::clone(&module.targets) });
            }
        }
        Some(patched)
    }
}
