//! The one redactor. Whatever goes to a model or a log from a file, a page or a process passes through it.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

pub const REDACTED: &str = "[redacted]";

/// Each pattern is a secret, or holds one as its only group.
const PATTERNS: &[&str] = &[
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:(.*?))(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
    r"\bsk-(?:ant|proj|or|svcacct|admin)-[\w-]{16,}",
    r"\bsk-[A-Za-z0-9]{20,}",
    r"\b[sr]k_(?:live|test)_[A-Za-z0-9]{12,}",
    r"\b(?:gh[pousr]|github_pat|npm|hf|gsk|whsec|sb_secret)_\w{24,}",
    r"\b(?:glpat|xox[abposr]|xai)-[\w-]{20,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\bAIza[\w-]{35}",
    r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
    r"\b[Bb]earer ([\w.~+/-]{20,}=*)",
    r"://[\w.%-]+:([\w.%!*~+=-]{3,})@",
    // A quoted value or a variable's value, named as a secret, that is long and holds a digit.
    r#"(?i:api[_-]?key|secret|token|password|passwd)(?i:_?key)?["']?[ \t]*(?:[:=][ \t]*["'`]|=)([\w+/=!@#%*-]{12,})"#,
];

/// Replaces secret-shaped text with a marker. Line numbers stay as they were.
pub fn redact(text: &str) -> Cow<'_, str> {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        // ASCII classes keep the expression small, and quick on text that is not ASCII.
        let pattern = PATTERNS
            .join("|")
            .replace(r"\b", r"(?-u:\b)")
            .replace(r"[\w", "[0-9A-Za-z_")
            .replace(r"\w", "[0-9A-Za-z_]");
        Regex::new(&pattern).expect("the patterns are valid")
    });
    SECRET.replace_all(text, |captures: &Captures| {
        let whole = captures.get_match();
        let secret = captures.iter().skip(1).flatten().next().unwrap_or(whole);
        let only_named = captures.get(captures.len() - 1).is_some();
        if only_named && !secret.as_str().contains(|character: char| character.is_ascii_digit()) {
            return whole.as_str().to_owned();
        }
        let lines = "\n".repeat(secret.as_str().matches('\n').count());
        format!("{}{REDACTED}{lines}{}", &text[whole.start()..secret.start()], &text[secret.end()..whole.end()])
    })
}
