//! Turns what the compiler printed into diagnostics that name nothing beyond the revision.

use std::{
    collections::{BTreeSet, HashSet},
    sync::LazyLock,
};

use flect_protocol::{Diagnostic, DiagnosticKind, ErrorCode, Problem, Result, WorkspacePath, limits::shorten, redact};
use regex::Regex;

use crate::{
    imports::{self, Target},
    process::Outcome,
    project::Project,
    sources::Sources,
};

/// Errors about a module that was not loaded. Each quotes the import first, and some go on to say what is on disk.
const UNLOADED_MODULE: [&str; 9] = ["2307", "2664", "2665", "2732", "2882", "6142", "6263", "7016", "7042"];

pub fn diagnostics(outcome: &Outcome, project: &Project, untyped: &BTreeSet<String>) -> Result<Vec<Diagnostic>> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        // Indented lines continue the message above them.
        Regex::new(r"(?m)^(?:(.+?)\(([0-9]+),([0-9]+)\): )?error TS([0-9]+): (.*(?:\n  .*)*)")
            .expect("the pattern is valid")
    });
    let tree = &project.sources.tree;
    let output = outcome.output.replace(&format!("{}/", project.root()), "");
    let mut diagnostics = Vec::new();
    for error in ERROR.captures_iter(&output) {
        let (code, message) = (&error[4], &error[5]);
        if UNLOADED_MODULE.contains(&code) && message.split('\'').nth(1).is_some_and(|name| untyped.contains(name)) {
            continue;
        }
        let place =
            || Some((tree.get_key_value(error.get(1)?.as_str())?.0, error[2].parse().ok()?, error[3].parse().ok()?));
        diagnostics.push(match place() {
            Some((path, line, column)) => {
                let reworded =
                    UNLOADED_MODULE.contains(&code).then(|| unloaded_module(&project.sources, path, message));
                reworded.unwrap_or_else(|| type_error(message)).at(path, line, column)
            }
            None => type_error(message),
        });
    }
    if !ERROR.is_match(&output) && !outcome.status.success() {
        let said = shorten(&redact(output.lines().next().unwrap_or_default()), 200);
        return Err(Problem::new(
            ErrorCode::Internal,
            format!("TypeScript's compiler stopped ({}), saying {said:?}.", outcome.status),
            "Try again, or run the build check instead.",
        ));
    }

    // An import that leads outside can be noticed twice, in words that differ only in spelling.
    let faults = &project.sources.faults;
    let place = |diagnostic: &Diagnostic| (diagnostic.path.clone(), diagnostic.line, diagnostic.column);
    let taken: HashSet<_> = faults.iter().map(place).collect();
    diagnostics.retain(|diagnostic| !taken.contains(&place(diagnostic)));
    diagnostics.extend(faults.iter().cloned());
    diagnostics.sort_by_key(place);
    Ok(diagnostics)
}

fn unloaded_module(sources: &Sources, importer: &WorkspacePath, message: &str) -> Diagnostic {
    let specifier = message.split('\'').nth(1).unwrap_or_default();
    match imports::target(&sources.tree, &sources.tsconfig, importer, specifier) {
        Target::Outside => imports::outside(specifier),
        Target::Files(_) => type_error(&format!("Cannot find the module '{specifier}'.")),
        Target::Package => {
            type_error(&format!("Cannot find types for '{specifier}'. Check that package.json lists it."))
        }
    }
}

/// Redacts before the message is shortened, which could cut a secret out of shape.
fn type_error(message: &str) -> Diagnostic {
    Diagnostic::error(DiagnosticKind::Type, redact(message))
}
