//! Turns an error from the page into a diagnostic that points at source.

use flect_compiler::Build;
use flect_protocol::{
    Diagnostic, DiagnosticKind, PageError, Severity,
    limits::{MAX_DIAGNOSTIC_CHARS, shorten},
    redact,
};

const MAX_FRAMES: usize = 5;

pub(super) fn diagnose(build: &Build, error: &PageError) -> Diagnostic {
    // Redacting comes first: a secret that was cut short might no longer look like one.
    let message = shorten(&redact(&shorten(&error.message, MAX_DIAGNOSTIC_CHARS * 8)), MAX_DIAGNOSTIC_CHARS / 2);
    let mut places =
        error.frames.iter().take(MAX_FRAMES).filter_map(|frame| build.locate(&frame.script, frame.line, frame.column));
    let innermost = places.next();
    let callers: String = places.map(|(path, line, column)| format!("\n  from {path}:{line}:{column}")).collect();
    let mut diagnostic = Diagnostic::error(error.kind, message + &callers);
    if error.kind == DiagnosticKind::Resource {
        diagnostic.severity = Severity::Warning;
    }
    match innermost {
        Some((path, line, column)) => diagnostic.at(&path, line, column),
        None => diagnostic,
    }
}
