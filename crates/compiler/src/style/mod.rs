//! Style sheets, from source to the text that the page gets.
//!
//! Tailwind sees only what needs it, and a marker for the rest. So an edit to plain CSS does not
//! start Tailwind at all, and a new class does not parse anything again.

mod lightning;
mod mask;
mod pieces;
mod sheet;
mod tailwind;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use flect_protocol::{Diagnostic, DiagnosticKind, WorkspacePath};
use parking_lot::Mutex;

pub(crate) use self::lightning::minify;
pub use self::pieces::sheet_pieces;
use self::{sheet::Sheet, tailwind::Tailwind};
use crate::{classes::Classes, files::Files};

#[derive(Default)]
pub(crate) struct Styles {
    sheets: Mutex<BTreeMap<WorkspacePath, Entry>>,
    tailwind: Mutex<Tailwind>,
}

struct Entry {
    sheet: Arc<Sheet>,
    /// Its text when it was last rendered.
    text: Option<Arc<str>>,
}

/// The script that stands for the CSS module at `path`.
pub(crate) fn class_module(files: &Files, path: &WorkspacePath, itself: &str) -> Result<String, Diagnostic> {
    let (_, names) = lightning::scope(path, &Sheet::read(files, path)?.as_plain())?;
    Ok(lightning::script(names, itself))
}

impl Styles {
    /// An import may now mean another file.
    pub fn change_project(&mut self) {
        self.sheets.get_mut().clear();
    }

    /// Starts work on a sheet ahead of [`Self::render`], which reports any fault.
    pub fn prepare(&self, files: &Files, path: &WorkspacePath) {
        let _ = self.read(files, path);
    }

    pub fn render(
        &self,
        files: &Files,
        paths: &BTreeSet<WorkspacePath>,
        classes: &Classes,
    ) -> Result<BTreeMap<WorkspacePath, Arc<str>>, Vec<Diagnostic>> {
        self.sheets.lock().retain(|path, _| paths.contains(path));
        let faults: Vec<_> = paths.iter().filter_map(|path| self.read(files, path).err()).collect();
        if !faults.is_empty() {
            return Err(faults);
        }
        let (sheets, tailwind) = (&mut *self.sheets.lock(), &mut self.tailwind.lock());
        let mut variables = Classes::default();
        sheets.values().for_each(|entry| variables.extend(&entry.sheet.variables));

        let mut rendered = BTreeMap::new();
        for (path, Entry { sheet, text }) in sheets {
            let fault = |message| {
                vec![sheet.blame(
                    files,
                    Diagnostic::error(DiagnosticKind::Compile, format!("Tailwind: {message}")).in_file(path),
                )]
            };
            let output = sheet
                .tailwind
                .as_ref()
                .map(|(_, mask)| tailwind.build(files, path, classes, &variables).map(|built| (mask, built)))
                .transpose()
                .map_err(fault)?;
            if text.is_none() || output.is_some_and(|(_, (_, is_new))| is_new) {
                let css = output.map_or_else(|| sheet.as_plain(), |(mask, (output, _))| mask.lift(output));
                let css = if path.ends_with(".module.css") {
                    lightning::scope(path, &css).map_err(|fault| vec![fault])?.0
                } else {
                    css
                };
                *text = Some(css.into());
            }
            rendered.extend(text.clone().map(|text| (path.clone(), text)));
        }
        Ok(rendered)
    }

    fn read(&self, files: &Files, path: &WorkspacePath) -> Result<(), Diagnostic> {
        let known = self.sheets.lock().get(path).map(|entry| Arc::clone(&entry.sheet));
        let sheet = match known.filter(|sheet| sheet.is_current(files)) {
            Some(sheet) => sheet,
            None => {
                let sheet = Arc::new(Sheet::read(files, path)?);
                self.sheets.lock().insert(path.clone(), Entry { sheet: Arc::clone(&sheet), text: None });
                sheet
            }
        };
        if let Some((package, mask)) = &sheet.tailwind {
            self.tailwind.lock().compile(files, package, path, &mask.input);
        }
        Ok(())
    }
}
