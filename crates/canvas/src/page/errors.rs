//! Turns an error from the page into a diagnostic that points at source.

use flect_compiler::Build;
use flect_protocol::{
    Diagnostic, DiagnosticKind, Frame, PageError, Severity,
    limits::{MAX_DIAGNOSTIC_CHARS, shorten},
    redact,
};

const MAX_FRAMES: usize = 5;

pub(crate) fn diagnose(build: &Build, error: &PageError) -> Diagnostic {
    // Redacting comes first: a secret that was cut short might no longer look like one.
    let message = shorten(&redact(&shorten(&error.message, MAX_DIAGNOSTIC_CHARS * 8)), MAX_DIAGNOSTIC_CHARS / 2);
    let mut places =
        error.frames.iter().take(MAX_FRAMES).filter_map(|frame| build.locate(&frame.script, frame.line, frame.column));
    let innermost = places.next();
    let callers: String = places.map(|(path, line, column)| format!("\n  from {path}:{line}:{column}")).collect();
    let diagnostic = Diagnostic::error(error.kind, message + &callers).with_severity(error.severity);
    match innermost {
        Some((path, line, column)) => diagnostic.at(&path, line, column),
        None => diagnostic,
    }
}

/// `cause` is the element that was last used.
pub(super) fn hang(cause: Option<Frame>) -> PageError {
    let when = if cause.is_some() { " after this element was used" } else { "" };
    PageError {
        kind: DiagnosticKind::Hang,
        severity: Severity::Error,
        message: format!("The app stopped responding{when}. Look for a loop that never ends."),
        frames: cause.into_iter().collect(),
    }
}
