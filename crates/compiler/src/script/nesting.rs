//! Keeps deeply nested source from overflowing the stack, which would abort Flect at every start.
//!
//! oxc recurses once for each level of nesting and has no limit of its own. Each level needs an
//! operator, a bracket or a keyword, so their count bounds the depth whatever the text means.

use flect_protocol::{Diagnostic, DiagnosticKind, WorkspacePath};

use super::Outcome;

/// The stack of the compiler's own threads. Only the part that is used takes memory.
pub(crate) const STACK_BYTES: usize = 256 << 20;
const STACK_BYTES_PER_LEVEL: usize = if cfg!(debug_assertions) { 16 << 10 } else { 3 << 10 };
const MAX_OPEN_BRACKETS: usize = 5_000;
const MAX_OPERATORS: usize = 1_000_000;

const KEYWORDS: [&str; 24] = [
    "as",
    "await",
    "case",
    "class",
    "delete",
    "do",
    "else",
    "extends",
    "in",
    "infer",
    "instanceof",
    "is",
    "keyof",
    "new",
    "readonly",
    "satisfies",
    "typeof",
    "unique",
    "void",
    "yield",
    "asserts",
    "declare",
    "export",
    "abstract",
];

/// Runs `work` with enough stack for `text`. The caller is on one of the compiler's threads.
pub(super) fn with_room<T: Send>(
    path: &WorkspacePath,
    text: &str,
    work: impl FnOnce() -> Outcome<T> + Send,
) -> Outcome<T> {
    if text.len() * STACK_BYTES_PER_LEVEL < STACK_BYTES / 2 {
        check_brackets(path, text).and_then(|()| work())
    } else {
        on_own_stack(path, text, work)
    }
}

pub(crate) fn on_own_stack<T: Send>(
    path: &WorkspacePath,
    text: &str,
    work: impl FnOnce() -> Outcome<T> + Send,
) -> Outcome<T> {
    check_brackets(path, text)?;
    let refuse = |message: &str| vec![Diagnostic::error(DiagnosticKind::Compile, message).in_file(path)];
    let too_large = || refuse("The file is too large to compile. Split it, or move its data into a JSON file.");
    let operators = text.bytes().filter(|byte| b"([{<!~+-*/%&|^?:=.`@>".contains(byte)).count()
        + text.split(|character: char| !character.is_ascii_alphabetic()).filter(|word| KEYWORDS.contains(word)).count();
    if operators > MAX_OPERATORS {
        return Err(too_large());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size((8 << 20) + operators * STACK_BYTES_PER_LEVEL)
            .spawn_scoped(scope, work);
        thread.map_err(|_| too_large())?.join().map_err(|_| refuse("The compiler failed on this file."))?
    })
}

/// Turns away the plainest case before it costs any memory.
fn check_brackets(path: &WorkspacePath, text: &str) -> Outcome<()> {
    let mut open = 0_usize;
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => open += 1,
            b')' | b']' | b'}' => open = open.saturating_sub(1),
            _ => continue,
        }
        if open > MAX_OPEN_BRACKETS {
            let message = format!("Brackets are nested more than {MAX_OPEN_BRACKETS} deep.");
            return Err(vec![Diagnostic::error(DiagnosticKind::Compile, message).at_offset(path, text, offset)]);
        }
    }
    Ok(())
}
