//! Style sheets, from source to the text that the page gets.
//!
//! Tailwind sees only the rules that need it; each run of plain rules is a marker to it. So an
//! edit to plain CSS does not start Tailwind at all, and a new class does not parse anything again.

mod sheet;
mod tailwind;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use flect_protocol::{Diagnostic, DiagnosticKind, Tree, WorkspacePath};
use parking_lot::Mutex;

use self::{sheet::Sheet, tailwind::Tailwind};
use crate::{Toolchain, classes::Classes};

pub(crate) struct Styles(Mutex<State>);

struct State {
    sheets: BTreeMap<WorkspacePath, Entry>,
    tailwind: Tailwind,
}

struct Entry {
    sheet: Sheet,
    /// Its text when it was last rendered.
    text: Option<Arc<str>>,
}

impl Styles {
    pub fn new(toolchain: Arc<Toolchain>) -> Self {
        Self(Mutex::new(State { sheets: BTreeMap::new(), tailwind: Tailwind::new(toolchain) }))
    }

    /// Starts work on a sheet ahead of [`Self::render`], which reports any fault.
    pub fn prepare(&self, tree: &Tree, path: &WorkspacePath) {
        let _ = self.0.lock().read(tree, path);
    }

    pub fn render(
        &self,
        tree: &Tree,
        paths: &BTreeSet<WorkspacePath>,
        classes: &Classes,
    ) -> Result<BTreeMap<WorkspacePath, Arc<str>>, Vec<Diagnostic>> {
        let state = &mut *self.0.lock();
        state.sheets.retain(|path, _| paths.contains(path));
        let faults: Vec<_> = paths.iter().filter_map(|path| state.read(tree, path).err()).collect();
        if !faults.is_empty() {
            return Err(faults);
        }
        let mut variables = Classes::default();
        state.sheets.values().for_each(|entry| variables.extend(&entry.sheet.variables));

        let mut rendered = BTreeMap::new();
        for (path, Entry { sheet, text }) in &mut state.sheets {
            if sheet.uses_tailwind {
                let (output, is_new) = state.tailwind.build(path, classes, &variables).map_err(|message| {
                    vec![sheet.blame(
                        tree,
                        Diagnostic::error(DiagnosticKind::Compile, format!("Tailwind: {message}")).in_file(path),
                    )]
                })?;
                if is_new || text.is_none() {
                    *text = Some(sheet.with_plain_rules(output).into());
                }
            }
            rendered.insert(path.clone(), Arc::clone(text.get_or_insert_with(|| sheet.as_plain().into())));
        }
        Ok(rendered)
    }
}

impl State {
    fn read(&mut self, tree: &Tree, path: &WorkspacePath) -> Result<(), Diagnostic> {
        if !self.sheets.get(path).is_some_and(|entry| entry.sheet.is_current(tree)) {
            let sheet = Sheet::read(tree, path)?;
            if sheet.uses_tailwind {
                self.tailwind.compile(path, sheet.for_tailwind());
            }
            self.sheets.insert(path.clone(), Entry { sheet, text: None });
        }
        Ok(())
    }
}
