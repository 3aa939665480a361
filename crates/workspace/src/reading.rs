//! Bounded views of a revision's files. Secret-shaped text is taken out of all of them.

use flect_protocol::{
    File, FileList, FileText, ListedFile, Problem, Result, SearchMatch, SearchResult, WorkspacePath, files_under,
    limits::{MAX_LISTED_FILES, MAX_MATCH_CHARS, MAX_READ_BYTES, MAX_SEARCH_MATCHES, shorten},
    redact,
};

use crate::{Head, folder::is_secret};

/// Ends a line that is too long to be read whole.
pub(crate) const TRUNCATED: &str = "[line truncated]";

pub fn list(head: &Head, folder: Option<&str>) -> Result<FileList> {
    let folder = match folder.map(|folder| folder.trim_end_matches('/')) {
        None | Some("" | ".") => None,
        Some(folder) => Some(WorkspacePath::new(folder)?),
    };
    let mut files = files_under(&head.tree, folder.as_deref().unwrap_or_default());
    if let Some(folder) = folder.filter(|_| files.is_empty()) {
        return Err(Problem::not_found(format!("There is no folder {folder}."), "List the whole workspace."));
    }
    let omitted = files.len().saturating_sub(MAX_LISTED_FILES);
    // When not all fit, those nearest the top say most about the app.
    files.sort_by_key(|(path, _)| path.matches('/').count());
    files.truncate(MAX_LISTED_FILES);
    files.sort_by_key(|(path, _)| *path);
    let files =
        files.into_iter().map(|(path, file)| ListedFile { path: path.clone(), bytes: file.bytes.len() }).collect();
    Ok(FileList { revision: head.revision, files, omitted })
}

pub fn read(head: &Head, path: &WorkspacePath, from: Option<usize>, to: Option<usize>) -> Result<FileText> {
    let file = head.tree.get(path).ok_or_else(|| missing(head, path))?;
    if is_binary(file) {
        return Err(Problem::rejected(format!("{path} is not a text file."), "Import it, or refer to it by its path."));
    }
    let text = file.text();
    let text = redact(&text);
    let (first, line_count) = (from.unwrap_or(1).max(1), text.lines().count());
    let last = to.unwrap_or(usize::MAX);
    if first > line_count.max(1) || last < first {
        return Err(Problem::invalid(format!("{path} has {line_count} lines."), "Ask for a range of lines inside it."));
    }
    let (mut content, mut next) = (String::new(), None);
    for (number, line) in (1..).zip(text.split_inclusive('\n')).skip(first - 1) {
        if number > last || (!content.is_empty() && content.len() + line.len() > MAX_READ_BYTES) {
            next = Some(number);
            break;
        }
        let kept = &line[..line.floor_char_boundary(MAX_READ_BYTES)];
        content.push_str(kept);
        if kept.len() < line.len() {
            content.push_str(&format!("{TRUNCATED}\n"));
        }
    }
    Ok(FileText { revision: head.revision, path: path.clone(), content, next })
}

pub fn search(head: &Head, pattern: &str) -> Result<SearchResult> {
    let expression = regex::RegexBuilder::new(pattern)
        .case_insensitive(!pattern.contains(char::is_uppercase))
        .multi_line(true)
        .crlf(true)
        .build()
        .map_err(|error| {
            Problem::invalid(
                format!("The pattern is not a regular expression: {}", shorten(&error.to_string(), MAX_MATCH_CHARS)),
                "Put a backslash before characters such as ( [ { and ?.",
            )
        })?;
    let mut result = SearchResult { revision: head.revision, matches: Vec::new(), omitted: 0 };
    for (path, file) in head.tree.iter().filter(|(_, file)| !is_binary(file) && expression.is_match(&file.text())) {
        // Matching the redacted text keeps a secret from being guessed letter by letter.
        for (line, text) in (1..).zip(redact(&file.text()).lines()) {
            let Some(found) = expression.find(text) else { continue };
            if result.matches.len() == MAX_SEARCH_MATCHES {
                result.omitted += 1;
                continue;
            }
            let start = text.floor_char_boundary(found.start().saturating_sub(MAX_MATCH_CHARS / 2));
            result.matches.push(SearchMatch {
                path: path.clone(),
                line,
                text: shorten(text[start..].trim(), MAX_MATCH_CHARS),
            });
        }
    }
    Ok(result)
}

pub(crate) fn missing(head: &Head, path: &WorkspacePath) -> Problem {
    if is_secret(path) {
        return Problem::rejected(
            format!("{path} may hold secrets, so it is kept out of sight."),
            "Ask the user to edit it.",
        );
    }
    let stem = |path: &WorkspacePath| path.file_name().split('.').next().unwrap_or_default().to_lowercase();
    let help = match head.tree.keys().find(|other| stem(other) == stem(path)) {
        Some(other) => format!("Did you mean {other}?"),
        None => "List the files to see what there is. Ignored files are not among them.".to_owned(),
    };
    Problem::not_found(format!("There is no file {path}."), help)
}

fn is_binary(file: &File) -> bool {
    file.bytes.iter().take(8000).any(|byte| *byte == 0)
}
