use flect_protocol::ErrorCode;

use crate::support::{App, assert_fails, replace, write};

const FILE: &str = "first();\nsecond();\n";

/// Which of `comments` are refused when they take the place of a line.
fn refused<'a>(comments: &[&'a str]) -> Vec<&'a str> {
    let app = App::with(&[("a.tsx", FILE)]);
    let is_refused = |comment: &&str| match app.try_edit("", &[write("a.tsx", &format!("first();\n{comment}\n"))], None)
    {
        Ok(_) => app.undo(None).map(|_| false).unwrap(),
        Err(problem) => problem.code == ErrorCode::Rejected,
    };
    comments.iter().copied().filter(is_refused).collect()
}

#[test]
fn a_comment_cannot_stand_in_for_code() {
    let placeholders = [
        "// rest unchanged",
        "// ...",
        "  // ... existing code ...",
        "// … rest of the component",
        "// Rest of the file remains the same.",
        "// (rest of the code)",
        "// existing code",
        "// other imports...",
        "// The other event handlers stay the same",
        "// everything else unchanged",
        "// Same as before",
        "// Keep existing logic here",
        "// Validation omitted for brevity",
        "/* ...previous styles... */",
        "<div>{/* existing JSX unchanged */}</div>",
        "function second() { /* unchanged */ }",
        "<!-- ... rest of page ... -->\r",
    ];
    assert_eq!(refused(&placeholders), placeholders);
}

#[test]
fn real_comments_and_code_are_welcome() {
    let comments = [
        "// Other tabs see the same data.",
        "// Keep the previous value unchanged while loading",
        "// Existing tasks stay unchanged",
        "// Same order as before the migration, for old links",
        "// The rest of the week is shown greyed out",
        "// Previous month, padded with blanks...",
        "// Existing code paths expect a string",
        "// Remainder after splitting the bill",
        "/* Other browsers ignore this rule */",
        "{/* Rest timer */}",
        "const { a, ...rest } = props;",
        "return state; // unchanged",
        "<p>Loading...</p>",
    ];
    assert_eq!(refused(&comments), [""; 0]);
}

#[test]
fn such_a_comment_is_welcome_where_it_replaces_nothing() {
    let app = App::with(&[("a.tsx", FILE)]);
    let swap = [replace("a.tsx", "second();", "// rest unchanged")];
    assert_fails(app.try_edit("", &swap, None), ErrorCode::Rejected, r#"the comment "// rest unchanged""#);
    app.turn("Add", &[replace("a.tsx", "second();", "second();\n// rest unchanged")]);
    app.turn("Keep", &[write("a.tsx", "third();\n// rest unchanged\n")]);
}

#[test]
fn a_marker_is_not_written_back() {
    let markers = ["key = '[redacted]'", "aaaa[line truncated]", "[5120 bytes left out to save room]"];
    assert_eq!(refused(&markers), markers);

    let app = App::with(&[("a.ts", "label = '[redacted]';\nkey = 'sk-abcdefghij0123456789';")]);
    let rewrite = [write("a.ts", "label = '[redacted]';\nkey = '[redacted]';")];
    assert_fails(app.try_edit("", &rewrite, None), ErrorCode::Rejected, "the marker [redacted]");
    app.turn("Rename", &[replace("a.ts", "label = '[redacted]'", "name = '[redacted]'")]);
}
