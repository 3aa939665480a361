//! Checks that every imported name is exported, before any of it runs.

use flect_protocol::{Diagnostic, DiagnosticKind, Tree, limits::MAX_DIAGNOSTICS};
use imbl::OrdMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    graph::Module,
    resolve::{Source, suggest},
};

pub(crate) fn missing_exports(tree: &Tree, modules: &OrdMap<Source, Module>) -> Vec<Diagnostic> {
    let mut known = FxHashMap::default();
    let mut faults = Vec::new();
    for (source, module) in modules {
        for (import, target) in
            module.unit.imports.iter().zip(module.targets.iter()).filter(|(import, _)| !import.names.is_empty())
        {
            let Some(exports) = known.entry(target).or_insert_with(|| exports_of(modules, target)) else { continue };
            for (name, offset) in import.names.iter().filter(|(name, _)| !exports.contains(name.as_str())) {
                if faults.len() == MAX_DIAGNOSTICS {
                    return faults;
                }
                let message = format!("{} has no export {name}.{}", import.specifier, advice(name, exports));
                faults.push(place(Diagnostic::error(DiagnosticKind::Link, message), tree, source, *offset));
            }
        }
    }
    faults
}

pub(crate) fn place(fault: Diagnostic, tree: &Tree, source: &Source, offset: u32) -> Diagnostic {
    match source.path().and_then(|path| tree.get_key_value(path)) {
        Some((path, file)) => fault.at_offset(path, &file.text(), offset as usize),
        None => fault,
    }
}

/// Places a fault where the app first imports `target`.
pub(crate) fn at_import(
    fault: Diagnostic,
    tree: &Tree,
    modules: &OrdMap<Source, Module>,
    target: &Source,
) -> Diagnostic {
    let import = modules.iter().find_map(|(source, module)| {
        Some((source, module.unit.imports[module.targets.iter().position(|other| other == target)?].offset))
    });
    match import {
        Some((source, offset)) => place(fault, tree, source, offset),
        None => fault,
    }
}

fn advice(name: &str, exports: &FxHashSet<&str>) -> String {
    let mut names: Vec<&str> = exports.iter().copied().collect();
    names.sort_unstable();
    let close = suggest(name, names.iter().map(|name| (name, name)));
    match names.len() {
        1..=8 if close.is_empty() => format!(" It exports {}.", names.join(", ")),
        _ => close,
    }
}

/// `None` if they cannot all be known: the module is CommonJS, or has a fault that is reported elsewhere.
fn exports_of<'a>(modules: &'a OrdMap<Source, Module>, target: &'a Source) -> Option<FxHashSet<&'a str>> {
    let mut names = FxHashSet::default();
    let (mut waiting, mut seen) = (vec![target], FxHashSet::default());
    while let Some(source) = waiting.pop() {
        if matches!(source, Source::Style(_)) || !seen.insert(source) {
            continue;
        }
        let module = modules.get(source)?;
        let own = module.unit.exports.as_ref()?.iter().map(String::as_str);
        names.extend(own.filter(|name| source == target || *name != "default"));
        let imports = module.unit.imports.iter().zip(module.targets.iter());
        waiting.extend(imports.filter(|(import, _)| import.passes_all_on).map(|(_, target)| target));
    }
    Some(names)
}
