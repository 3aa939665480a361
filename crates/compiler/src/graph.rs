//! Finds everything that the app's pages reach, compiling as it goes.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use flect_protocol::{Diagnostic, DiagnosticKind, Tree, WorkspacePath, changes, limits::MAX_DIAGNOSTICS};
use imbl::OrdMap;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::{
    classes::Classes,
    document, link,
    page::{self, Page},
    resolve::{self, Source},
    style::Styles,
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

/// Every import in a graph resolves, and every name that it takes exists.
#[derive(Clone)]
pub(crate) struct Graph {
    pub tree: Tree,
    pub pages: Arc<BTreeMap<WorkspacePath, Page>>,
    pub modules: OrdMap<Source, Module>,
    pub sheets: Arc<BTreeSet<WorkspacePath>>,
}

impl Graph {
    pub fn walk(tree: &Tree, units: &Units, styles: &Styles) -> Result<Self, Vec<Diagnostic>> {
        let walk = Walk { tree, units, styles, found: Mutex::default() };
        let mut pages = BTreeMap::new();
        rayon::in_place_scope(|scope| {
            let mut waiting: Vec<_> = crate::home(tree).cloned().into_iter().collect();
            while let Some(path) = waiting.pop() {
                if pages.contains_key(&path) {
                    continue;
                }
                let mut classes = Classes::default();
                let page = if crate::is_document(tree) {
                    document::draw(&path, &tree[&path]).map_err(|fault| vec![fault])
                } else {
                    page::read(tree, &units.toolchain.packages, &path, &mut classes)
                };
                let page = page.unwrap_or_else(|faults| {
                    walk.found.lock().faults.extend(faults);
                    Page::default()
                });
                units.classes.lock().extend(&classes);
                page.sources.iter().for_each(|source| walk.reach(scope, source));
                waiting.extend(page.links.iter().cloned());
                pages.insert(path, page);
            }
        });

        let Found { seen, modules, sheets, mut faults, broken_packages } = walk.found.into_inner();
        let modules = OrdMap::from_iter(modules);
        faults.extend(
            broken_packages.into_iter().map(|(package, fault)| link::at_import(fault, tree, &modules, &package)),
        );
        faults.extend(link::missing_exports(tree, &modules));
        if !faults.is_empty() {
            return Err(faults);
        }
        units.keep_only(|source| seen.contains(source));
        Ok(Self { tree: tree.clone(), pages: Arc::new(pages), modules, sheets: Arc::new(sheets) })
    }

    /// The graph for `tree`, if that can be had by swapping modules without linking again.
    pub fn patched(&self, tree: &Tree, units: &Units) -> Option<Self> {
        let mut modules = self.modules.clone();
        for change in changes(&self.tree, tree) {
            // A file that comes or goes can change what any import means.
            change.before.and(change.after)?;
            if self.pages.iter().any(|(path, page)| path == change.path || page.classic_scripts.contains(change.path)) {
                return None;
            }
            for source in Source::modules_of(change.path) {
                let Some(module) = self.modules.get(&source) else { continue };
                let unit = units.get(tree, &source).ok().filter(|unit| unit.links_like(&module.unit))?;
                modules.insert(source, Module { unit, targets: Arc::clone(&module.targets) });
            }
        }
        Some(Self { tree: tree.clone(), modules, ..self.clone() })
    }
}

struct Walk<'a> {
    tree: &'a Tree,
    units: &'a Units,
    styles: &'a Styles,
    found: Mutex<Found>,
}

#[derive(Default)]
struct Found {
    seen: FxHashSet<Source>,
    modules: Vec<(Source, Module)>,
    sheets: BTreeSet<WorkspacePath>,
    faults: Vec<Diagnostic>,
    /// Their faults have no place yet.
    broken_packages: Vec<(Source, Diagnostic)>,
}

impl Walk<'_> {
    fn reach<'s>(&'s self, scope: &rayon::Scope<'s>, source: &Source) {
        if !self.found.lock().seen.insert(source.clone()) {
            return;
        }
        if let Source::Style(path) = source {
            // Tailwind starts up on its own thread while the walk goes on.
            self.styles.prepare(self.tree, path);
            self.found.lock().sheets.insert(path.clone());
        } else {
            let source = source.clone();
            scope.spawn(move |scope| self.visit(scope, source));
        }
    }

    fn visit<'s>(&'s self, scope: &rayon::Scope<'s>, source: Source) {
        let unit = match self.units.get(self.tree, &source) {
            Ok(unit) => unit,
            Err(faults) if source.path().is_none() => {
                return self
                    .found
                    .lock()
                    .broken_packages
                    .extend(faults.into_iter().map(|fault| (source.clone(), fault)));
            }
            Err(faults) => return self.found.lock().faults.extend(faults),
        };
        let folder = source.path().map_or("", WorkspacePath::folder);
        let mut targets = Vec::with_capacity(unit.imports.len());
        for (index, import) in unit.imports.iter().enumerate() {
            // Each fault costs a search of all files for a near name.
            if index - targets.len() == MAX_DIAGNOSTICS {
                return;
            }
            match resolve::import(self.tree, &self.units.toolchain.packages, folder, &import.specifier) {
                Ok(target) => {
                    self.reach(scope, &target);
                    targets.push(target);
                }
                Err(message) => {
                    let fault = Diagnostic::error(DiagnosticKind::Link, message);
                    self.found.lock().faults.push(link::place(fault, self.tree, &source, import.offset));
                }
            }
        }
        if targets.len() == unit.imports.len() {
            self.found.lock().modules.push((source, Module { unit, targets: targets.into() }));
        }
    }
}
