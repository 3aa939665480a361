use flect_protocol::{Edit, ErrorCode, Result};

use crate::support::{App, assert_fails, replace, write};

fn apply(file: &str, edit: Edit) -> Result<String> {
    let app = App::with(&[("a.tsx", file)]);
    app.try_edit("Change", &[edit], None)?;
    Ok(std::fs::read_to_string(app.root.join("a.tsx")).unwrap())
}

#[track_caller]
fn check(file: &str, old: &str, new: &str, expected: &str) {
    assert_eq!(apply(file, replace("a.tsx", old, new)).unwrap(), expected);
}

#[test]
fn the_file_keeps_its_line_ends() {
    check("a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n");
    check("a\r\nb\r\n", "a", "a\nx", "a\r\nx\r\nb\r\n");
    check("a\r\nb\r\n", "\nb", "\nx", "a\r\nx\r\n");
    check("a\r\nb\r\nc", "b\n", "", "a\r\nc");
    check("a\nb\nc", "a\r\nb", "x\r\ny", "x\ny\nc");
    assert_eq!(apply("a\r\n", write("a.tsx", "x\ny\n")).unwrap(), "x\r\ny\r\n");
}

#[test]
fn the_file_keeps_its_indentation() {
    let (old, new) = ("  if (a) {\n    b();\n  }", "  if (a) {\n    if (c) {\n      b();\n    }\n  }");
    check("{\n\tif (a) {\n\t\tb();\n\t}\n}", old, new, "{\n\tif (a) {\n\t\tif (c) {\n\t\t\tb();\n\t\t}\n\t}\n}");
    let wide = "{\n    if (a) {\n        if (c) {\n            b();\n        }\n    }\n}";
    check("{\n    if (a) {\n        b();\n    }\n}", old, new, wide);
    check("{\n  a();\n}", "\ta();", "\tif (b) {\n\t\ta();\n\t}", "{\n  if (b) {\n    a();\n  }\n}");
    check("{\n\tx {\n\t\ta();\n\t}\n}", "    a();", "    a();\n  }\n  y {", "{\n\tx {\n\t\ta();\n\t}\n\ty {\n\t}\n}");
    check("{\n  x {\n    a\n  }\n}", "x {\n  a\n}", "x {\n  a\n  b\n}", "{\n  x {\n    a\n    b\n  }\n}");
}

#[test]
fn trailing_space_is_forgiven_on_either_side() {
    check("a  \nb\t\nc", "a\nb", "x\ny", "x\ny\t\nc");
    check("a\nb\nc", "a \nb ", "x\ny", "x\ny\nc");
    check("a\n\nb", "  \nb", "\n  x", "a\n\n  x");
}

#[test]
fn the_file_keeps_its_quotes() {
    check("t('It’s done')", "'It's done'", "'It's over'", "t('It’s over')");
    check("t('It’s done')", "'It's done'", "'Start'", "t('Start')");
    check("t('It’s done')", "'It's done'", "'We're sure it's done'", "t('We’re sure it’s done')");
    check(r#"<p id="a">“Hi”</p>"#, r#"id="a">"Hi""#, r#"id="b">"Yo""#, r#"<p id="b">“Yo”</p>"#);
    check("<p>“Hi”</p>", r#"<p>"Hi""#, r#"<p id="a">"Hi""#, r#"<p id="a">“Hi”</p>"#);
    check(r#"t("a")"#, "t(“a”)", "t(“b”, “c”)", r#"t("b", "c")"#);
}

#[test]
fn the_file_keeps_its_byte_order_mark() {
    check("\u{feff}a\nb", "a", "x", "\u{feff}x\nb");
    check("\u{feff}a\nb", "\u{feff}a", "\u{feff}x", "\u{feff}x\nb");
    assert_eq!(apply("\u{feff}a", write("a.tsx", "x")).unwrap(), "\u{feff}x");
}

#[test]
fn the_new_text_is_literal() {
    check("a.b a+b", "a.b", r"$& $1 ${0} $$ \1", r"$& $1 ${0} $$ \1 a+b");
}

#[test]
fn an_exact_match_wins_over_forgiven_ones() {
    check("'a' ‘a’", "'a'", "x", "x ‘a’");
}

#[test]
fn an_ambiguous_match_lists_the_places() {
    let attempt = |file, old| apply(file, replace("a.tsx", old, "x"));
    assert_fails(
        attempt("a()\nb\n a()", "a()"),
        ErrorCode::Invalid,
        "2 times, so nothing was written:\n1: a()\n3:  a()",
    );
    assert_fails(attempt("a\n b\na\n\tb", "a\nb"), ErrorCode::Invalid, "2 times");
    assert_fails(attempt("a\na\na", "a\na"), ErrorCode::Invalid, "2 times");
}

#[test]
fn all_replaces_forgiven_matches_too() {
    let all = |old, new| Edit { all: Some(true), ..replace("a.tsx", old, new) };
    assert_eq!(apply("a\r\nb a\r\nb", all("a\nb", "x")).unwrap(), "x x");
    assert_eq!(apply("a’ a’ ", all(" a' ", "x")).unwrap(), "xx");
}

#[test]
fn a_near_miss_shows_the_closest_lines_without_their_secrets() {
    let file = "import a from 'a';\nconst total = sum(items);\nconst key = 'sk-abcdefghij0123456789';\nend();";
    let attempt = |old| apply(file, replace("a.tsx", old, "x"));
    let closest = "are:\n2: const total = sum(items);\n3: const key = '[redacted]';";
    assert_fails(attempt("const total = sum(item);\nconst key = '';"), ErrorCode::NotFound, closest);
    for old in ["const total=sum(items);", "const Total = sum(items);", "const total = sum (items);", " otal", "\t\n"] {
        assert_fails(attempt(old), ErrorCode::NotFound, "nothing was written");
    }
}
