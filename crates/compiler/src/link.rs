//! Checks that every name that the app imports is exported, before any of it runs.

use flect_protocol::{Diagnostic, DiagnosticKind, limits::MAX_DIAGNOSTICS};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{files::Files, graph::Modules, resolve::suggest, source::Source};

pub(crate) fn missing_exports(files: &Files, modules: &Modules) -> Vec<Diagnostic> {
    let mut known = FxHashMap::default();
    let mut faults = Vec::new();
    for (source, module) in modules.iter().filter(|(source, _)| !source.is_packaged()) {
        for (import, target) in
            module.unit.imports.iter().zip(module.targets.iter()).filter(|(import, _)| !import.names.is_empty())
        {
            let Some(exports) = known.entry(target).or_insert_with(|| exports_of(modules, target)) else { continue };
            for (name, offset) in import.names.iter().filter(|(name, _)| !exports.contains(name.as_str())) {
                if faults.len() == MAX_DIAGNOSTICS {
                    return faults;
                }
                let message = format!("{} has no export {name}.{}", import.specifier, advice(name, exports));
                faults.push(place(Diagnostic::error(DiagnosticKind::Link, message), files, source, *offset));
            }
        }
    }
    faults
}

pub(crate) fn place(fault: Diagnostic, files: &Files, source: &Source, offset: u32) -> Diagnostic {
    match source.path().and_then(|path| files.known(path)) {
        Some((path, file)) => fault.at_offset(&path, &file.text(), offset as usize),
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
fn exports_of<'a>(modules: &'a Modules, target: &'a Source) -> Option<FxHashSet<&'a str>> {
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
