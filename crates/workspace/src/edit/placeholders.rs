//! Refuses a replacement that stands in for text in place of holding it.

use std::sync::LazyLock;

use flect_protocol::{Problem, REDACTED, Result, WorkspacePath};
use regex::Regex;

use crate::reading::TRUNCATED;

/// Ends the note that takes the place of a long text in the older part of a conversation.
const LEFT_OUT: &str = "left out to save room]";

pub(super) fn require_complete(path: &WorkspacePath, before: &str, after: &str) -> Result<()> {
    let refuse = |what: String| {
        Err(Problem::rejected(
            format!("The edit of {path} would put {what} in place of the real text."),
            "Change only the lines that differ, with {path, old, new}.",
        ))
    };
    let is_added = |text: &&str| after.matches(text).count() > before.matches(text).count();
    if let Some(marker) = [REDACTED, TRUNCATED, LEFT_OUT].into_iter().find(is_added) {
        return refuse(format!("the marker {marker}"));
    }
    let drops_lines = || before.lines().any(|line| !after.contains(line.trim()));
    match placeholders(after).find(is_added) {
        Some(comment) if drops_lines() => refuse(format!("the comment {comment:?}")),
        _ => Ok(()),
    }
}

fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    // A comment that follows a statement is a remark on it. One that has a line or a block to itself may not be.
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?mR)(?:^|[{>])[ \t]*(//(.*)|/\*(.*?)\*/|<!--(.*?)-->)").expect("the pattern is valid")
    });
    COMMENT.captures_iter(text).filter_map(|captures| {
        let (_, [comment, words]) = captures.extract();
        is_placeholder(words).then(|| comment.trim())
    })
}

/// Real comments use the same words ("Other tabs see the same data"), so the whole comment has to be about the source.
fn is_placeholder(comment: &str) -> bool {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        let lead = "(?:(?:the|all|keep|your) )*";
        let earlier = "(?:rest|remainder|remaining|existing|previous|other|original|same|everything else)";
        let source = "(?:code|file|component|implementation|function|method|handler|helper|hook|import|export|style|\
                      rule|logic|markup|jsx|css|html|content|line|route|section|app|class)(?:e?s)?";
        let some_source = format!("{earlier}(?: [a-z0-9_-]+){{0,3}} {source}");
        let verb = "(?:(?:is|are|remains?|stays?|left|kept) )?(?:exactly )?";
        let kept = "(?:unchanged|(?:the )?same(?: as (?:before|above))?|as before|as[ -]is|omitted|(?:goes |go )?here)";
        let forms = [
            "…".to_owned(),
            format!("… {lead}(?:{earlier}|unchanged)(?: .*)?"),
            format!("{lead}{some_source} …"),
            format!("(?:… )?{lead}(?:{some_source}|{source}|rest|remainder|everything else) {verb}{kept}(?: …)?"),
            format!("{lead}(?:(?:rest|remainder) of (?:the )?{source}|(?:existing|previous|original|unchanged) code)"),
            "(?:unchanged|same as before|no changes(?: here| below| above)?)(?: …)?".to_owned(),
            ".*(?:omitted|truncated|unchanged) for brevity(?: …)?".to_owned(),
        ];
        Regex::new(&format!("^(?:{})$", forms.join("|"))).expect("the pattern is valid")
    });
    let spaced = comment.to_lowercase().replace("...", "…").replace('…', " … ");
    let words = spaced.split(|character: char| character.is_whitespace() || "()[]*.,:;".contains(character));
    PLACEHOLDER.is_match(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
}
