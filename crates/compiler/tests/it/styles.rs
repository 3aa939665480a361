use crate::support::{MAIN, build, check_faults, css_of};

fn files(css: &str) -> [(&str, &str); 7] {
    [
        (MAIN, "import './a.css'"),
        ("src/a.css", css),
        ("src/parts/b.css", "b { background: url(../é.png) }"),
        ("src/parts/loop.css", "@import '../a.css'; i {}"),
        ("src/parts/bad.css", "\n b { color: red"),
        ("src/é.png", ""),
        ("public/font.svg", ""),
    ]
}

#[track_caller]
fn check(css: &str, expected: &str) {
    let css = css_of(&build(&files(css))).replace(r#"b { background: url("/src/%C3%A9.png?flect=e69de29b") }"#, "B");
    assert_eq!(css, expected);
}

#[test]
fn imports_are_brought_in_with_their_conditions() {
    check("@import './parts/b.css'; a {}", "B a {}");
    check("@import url(parts/b.css); @import url('/src/parts/b'); @IMPORT '@/parts/b.css'", "B B B");
    check(
        "@import 'parts/b.css' layer(x) supports(gap: 0) print;",
        "@layer x { @supports (gap: 0) { @media print { B } } }",
    );
    check("@import 'parts/b.css' layer;", "@layer { B }");
    check("@import 'parts/loop.css'; a {}", "i {} a {}");
    check("@import url('https://a.invalid/f?w=1;2'); a {}", "@import url('https://a.invalid/f?w=1;2'); a {}");
}

#[test]
fn urls_point_at_the_apps_files() {
    check("a { src: URL( '/font.svg?v=1#id' ) }", r#"a { src: url("/public/font.svg?flect=e69de29b#id") }"#);
    check("a { b: f(url(%C3%A9.png)) }", r#"a { b: f(url("/src/%C3%A9.png?flect=e69de29b")) }"#);
    let untouched = r#"a { b: url(#id), url(none.png), url("data:a;b"); content: "url(é.png) }" /* } */ }"#;
    check(untouched, untouched);
}

#[test]
fn a_fault_is_located_in_its_own_file() {
    let faults = |css, expected| check_faults(&files(css), &[expected]);
    faults("a {}\n}", "src/a.css:2:1 Compile This } closes nothing.");
    faults("a { content: 'x\n}", "src/a.css:1:14 Compile This string is not closed.");
    faults("@import 'parts/bad.css';", "src/parts/bad.css:2:4 Compile This bracket is not closed.");
    faults("\n@import 'none.css';", "src/a.css:2:1 Link Cannot find none.css.");
    faults("@import parts;", "src/a.css:1:1 Compile @import needs a quoted path.");
    faults("@import 'parts/b.css'\na {}", "src/a.css:1:1 Compile This import needs a semicolon");
}

#[test]
fn a_sheet_is_cut_only_where_its_meaning_stays() {
    for pieces in [
        &[""][..],
        &["@import 'a'; a { b: '}' } @media print { c {} } /* @layer x {} */ d {}"],
        &[
            "@layer a, b; @layer a { b {} } @property --a {} ",
            "é { --a: { b } } @supports (--a: {}) {} ",
            "@keyframes a {}",
        ],
        &["a {} @layer b; c {} ", "@LAYER b {} ", "d; e {}"],
        &["a {} @unknown {} @import 'late'; b {}"],
        &["@namespace svg url(a); @layer a {} svg|a {}"],
        &["@layer a {} ", "b { unclosed"],
    ] {
        assert_eq!(flect_compiler::sheet_pieces(&pieces.concat()), pieces);
    }
    let many = "a {} @keyframes b {} ".repeat(50);
    let pieces = flect_compiler::sheet_pieces(&many);
    assert_eq!((pieces.len(), pieces.concat()), (8, many.clone()));
}
