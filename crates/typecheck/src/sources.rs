//! Chooses the files to check: the app's TypeScript, and whatever scripts and JSON that imports.

use std::collections::BTreeSet;

use flect_packages::tsconfig::{self, Tsconfig};
use flect_protocol::{Diagnostic, DiagnosticKind, Tree, WorkspacePath, limits::MAX_SOURCE_BYTES};

use crate::{
    imports::{self, Target},
    tsconfig::jsx_source,
};

const TYPESCRIPT: [&str; 4] = [".ts", ".tsx", ".mts", ".cts"];
const IMPORTABLE: [&str; 5] = [".js", ".jsx", ".mjs", ".cjs", ".json"];
/// Top folders of build output, and of code that runs somewhere other than the page.
const NOT_THE_APP: [&str; 5] = ["build", "coverage", "dist", "public", "supabase"];
/// Locating each one reads the file up to it.
const MAX_OUTSIDE_PER_FILE: usize = 100;

#[derive(Default)]
pub struct Sources {
    pub tree: Tree,
    pub files: BTreeSet<WorkspacePath>,
    pub tsconfig: Tsconfig,
    /// The specifiers that name packages.
    pub packages: BTreeSet<String>,
    /// What is known to be wrong before the compiler runs.
    pub faults: Vec<Diagnostic>,
}

impl Sources {
    pub fn gather(tree: Tree) -> Self {
        let mut sources = Self { tree: tree.clone(), tsconfig: tsconfig::read(&tree), ..Self::default() };
        let mut seen = BTreeSet::new();
        let mut pending: Vec<_> =
            tree.keys().rev().filter(|path| is_app_typescript(path) && sources.tsconfig.includes(path)).collect();
        while let Some(path) = pending.pop() {
            if is_loadable(path) && seen.insert(path) {
                pending.extend(sources.add(&tree, path));
            }
        }
        sources
    }

    /// Returns the files that `path` imports.
    fn add<'a>(&mut self, tree: &'a Tree, path: &WorkspacePath) -> Vec<&'a WorkspacePath> {
        let mut imported = Vec::new();
        let file = &tree[path];
        if file.bytes.len() > MAX_SOURCE_BYTES {
            let message =
                format!("This file is larger than {} MiB, so its types are not checked.", MAX_SOURCE_BYTES >> 20);
            self.faults.push(Diagnostic::error(DiagnosticKind::Type, message).at(path, 1, 1));
            return imported;
        }
        self.files.insert(path.clone());
        if path.ends_with(".json") {
            return imported;
        }
        if ends_with_any(path, &[".tsx", ".jsx"]) {
            self.packages.insert(format!("{}/jsx-runtime", jsx_source(&self.tsconfig)));
        }
        let text = file.text();
        let mut may_reach_outside = false;
        for import in imports::possible(&text) {
            match imports::target(tree, &self.tsconfig, path, &import.specifier) {
                Target::Package => _ = self.packages.insert(import.specifier),
                // With `?raw` or `?url`, a script is only text.
                Target::Files(_) if import.specifier.contains('?') => {}
                Target::Files(files) => imported.extend(files),
                Target::Outside => may_reach_outside = true,
            }
        }
        // The compiler says nothing about references, assets, or anything in a `.d.ts` file.
        if may_reach_outside {
            let outside = imports::certain(&text)
                .filter(|import| {
                    matches!(imports::target(tree, &self.tsconfig, path, &import.specifier), Target::Outside)
                })
                .take(MAX_OUTSIDE_PER_FILE)
                .map(|import| imports::outside(&import.specifier).at_offset(path, &text, import.offset));
            self.faults.extend(outside);
        }
        imported
    }
}

fn is_app_typescript(path: &WorkspacePath) -> bool {
    let top = path.split('/').next().unwrap_or_default();
    let configures_a_tool = top != "src" && path.file_name().contains(".config.");
    ends_with_any(path, &TYPESCRIPT) && !configures_a_tool && !top.starts_with('.') && !NOT_THE_APP.contains(&top)
}

fn is_loadable(path: &WorkspacePath) -> bool {
    let is_installed = path.split('/').any(|part| part.eq_ignore_ascii_case("node_modules"));
    !is_installed && (ends_with_any(path, &TYPESCRIPT) || ends_with_any(path, &IMPORTABLE))
}

fn ends_with_any(path: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| path.ends_with(ending))
}
