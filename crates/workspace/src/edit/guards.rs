//! Edits that are refused however well they match.

use std::sync::LazyLock;

use flect_protocol::{ErrorCode, File, Problem, REDACTED, Result, TreeChange, WorkspacePath};
use regex::Regex;

use crate::{folder::is_secret, reading::TRUNCATED};

/// Other programs on the computer act on these, so writing one could run code outside the canvas.
const HOST_FILES: [&str; 14] = [
    "workflow.yaml",
    ".conduit",
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".opencode",
    "opencode.json",
    ".mcp.json",
    ".vscode",
    ".idea",
    ".husky",
    ".github",
    ".devcontainer",
];

pub(super) fn require_editable(path: &WorkspacePath, is_hidden: bool) -> Result<()> {
    if is_secret(path) {
        Err(only_the_user(format!("{path} may hold secrets")))
    } else if is_hidden {
        Err(Problem::rejected(format!("{path} is ignored, so it is not part of the app."), "Use another path."))
    } else if path.split('/').any(|part| HOST_FILES.iter().any(|name| part.eq_ignore_ascii_case(name))) {
        Err(only_the_user(format!("Other programs on this computer act on {path}")))
    } else {
        Ok(())
    }
}

/// Refuses the few changes to ordinary files that reach beyond the app.
pub(super) fn require_harmless(change: &TreeChange) -> Result<()> {
    let [before, after] = [change.before, change.after].map(|side| side.map(File::text).unwrap_or_default());
    match change.path.file_name().to_lowercase().as_str() {
        "package.json" => {
            let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text);
            let scripts = parse(&before).unwrap_or_default()["scripts"].take();
            if change.after.is_none() {
                return Ok(());
            }
            // Were it allowed to break the file, a second edit could bring in any script as a repair.
            let manifest = parse(&after).map_err(|error| {
                Problem::invalid(format!("{} would not be valid JSON: {error}.", change.path), "Correct the edit.")
            })?;
            if manifest["scripts"]
                .as_object()
                .into_iter()
                .flatten()
                .any(|(name, command)| scripts[name] != *command && !is_stock_script(name, command))
            {
                return Err(only_the_user(format!("The scripts in {} run on this computer", change.path)));
            }
        }
        ".gitignore" => {
            let rules = |text: &str| {
                text.lines().map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()).collect::<Vec<_>>()
            };
            let (before, after) = (rules(&before), rules(&after));
            let added = after.strip_prefix(before.as_slice());
            if added.is_none_or(|added| added.iter().any(|rule| rule.starts_with('!'))) {
                return Err(only_the_user(format!("Loosening {} would reveal private files", change.path)));
            }
        }
        _ => {}
    }
    Ok(())
}

/// The scripts that every Vite project has.
fn is_stock_script(name: &str, command: &serde_json::Value) -> bool {
    let is_stock = |step: &str| {
        matches!(
            step.trim(),
            "vite" | "vite build" | "vite preview" | "vitest" | "vitest run" | "tsc" | "tsc -b" | "tsc --noEmit"
        )
    };
    matches!(name, "dev" | "start" | "build" | "preview" | "test" | "typecheck")
        && command.as_str().is_some_and(|command| command.split("&&").all(is_stock))
}

/// Refuses a replacement that stands in for text in place of holding it.
pub(super) fn require_complete(path: &WorkspacePath, before: &str, after: &str) -> Result<()> {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        let subject = r"(?:rest|remainder|existing|previous|other|original|same|everything else)\b";
        let kept = r"\b(?:unchanged|the same|as before|as is|omitted|goes here)\b";
        let pattern = format!(
            r"(?im)^[ \t]*(?://|\{{?/\*|<!--)[ \t(\[]*(?:(?:\.\.\.|…)[ \t(]*(?:the |all |keep )*(?:{subject}|unchanged)|(?:the |all |keep )*(?:{subject}.{{0,60}}(?:{kept}|\.\.\.|…)|rest of (?:the )?(?:code|file|component)\W*$|existing code\b|unchanged\W*$)).*$"
        );
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let refuse = |what: String| {
        Err(Problem::rejected(
            format!("The edit of {path} would put {what} in place of the real text."),
            "Change only the lines that differ, with {path, old, new}.",
        ))
    };
    if let Some(marker) =
        [REDACTED, TRUNCATED].into_iter().find(|marker| after.contains(marker) && !before.contains(marker))
    {
        return refuse(format!("the marker {marker}"));
    }
    let drops_lines = || before.lines().any(|line| !after.contains(line.trim()));
    match PLACEHOLDER.find_iter(after).map(|found| found.as_str().trim()).find(|comment| !before.contains(comment)) {
        Some(comment) if drops_lines() => refuse(format!("the comment {comment:?}")),
        _ => Ok(()),
    }
}

fn only_the_user(reason: String) -> Problem {
    Problem::new(
        ErrorCode::Unauthorized,
        format!("{reason}, so only the user may change that."),
        "Tell the user what to change in their editor.",
    )
}
