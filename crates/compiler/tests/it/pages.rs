use crate::support::{build, check_faults, css_of, run};

const FILES: [(&str, &str); 3] = [("a.js", "var a = 1"), ("m.ts", "export {}"), ("a.css", "p { color: red }")];

#[track_caller]
fn check(html: &str, expected: &str) {
    let build = build(&[&[("index.html", html)], &FILES[..]].concat());
    assert_eq!(build.page("/", "[runtime]").unwrap().replace("data-flect-source=\"index.html", "at=\""), expected);
}

#[test]
fn the_runtime_comes_first_but_keeps_the_doctype_in_force() {
    check("<!-- Hi -->\n<!DOCTYPE html><script>a</script>", "<!-- Hi -->\n<!DOCTYPE html>[runtime]<script>a</script>");
    check("<script>a</script><!doctype html>", "[runtime]<script>a</script><!doctype html>");
    check("", "[runtime]");
}

#[test]
fn each_element_says_where_it_was_written() {
    check("<P>é😀<br/>\r\n  <a\nhref=x>", "[runtime]<P at=\":1:1\">é😀<br at=\":1:7\"/>\r\n  <a at=\":2:3\"\nhref=x>");
}

#[test]
fn modules_and_sheets_go_through_the_runtime_and_lines_stay() {
    check(
        "<link rel=StyleSheet\nhref='a.css?v=1' media=print><script\ntype=Module src=./m.ts></script>",
        "[runtime]<style media=\"print\"></style><script>__flect.link(\"a.css\")</script>\n\
         <script type=\"module\">__flect.run(\"m.ts\")\n</script>",
    );
}

#[test]
fn other_scripts_and_sheets_stay_as_written() {
    let html = "<script src=a.js defer></script><script>with (a) { b = '<p>' }</script>\
        <script type=application/json>{not js</script><script src=https://a.invalid/a.js></script>\
        <link rel=stylesheet href=none.css><!-- <script src=none.js></script> -->";
    check(html, &format!("[runtime]{html}"));
}

#[test]
fn an_inline_module_can_import() {
    let html = "<script type=module>import { a } from './src/a'; export const result = a + '<b>'</script>";
    let build = build(&[("index.html", html), ("src/a.ts", "export const a = 1")]);
    assert_eq!(run(&build, "index.html?script=20"), r#""1<b>""#);
}

#[test]
fn odd_markup_builds() {
    for html in ["<script type=module>1", "<svg><script type=module>//<a/>\n1</script></svg>", "<p", "<a href='%ff'>"] {
        assert!(build(&[("index.html", html)]).page("/", "").is_some(), "{html}");
    }
}

#[test]
fn a_fault_in_a_script_is_located_in_the_page() {
    let faults = |html, expected| check_faults(&[("index.html", html), ("bad.js", "\nlet = = 1")], &[expected]);
    faults("<p>\né€😀<script>a b</script>", "index.html:2:14 Compile");
    faults("<p>\né€😀<script type=module>import './none'</script>", "index.html:2:32 Link Cannot find ./none.");
    faults("<p>\n<script src=none.js></script>", "index.html:2:1 Link Cannot find none.js.");
    faults("<script src=bad.js></script>", "bad.js:2:7 Compile");
}

#[test]
fn a_classic_script_is_held_to_a_browsers_early_errors() {
    check_faults(&[("index.html", "<script>const a = 1;\nconst a = 2</script>")], &["index.html:1:15 Compile"]);
}

#[test]
fn linked_pages_are_built_and_any_other_path_is_a_route() {
    let build = build(&[
        ("index.html", "home<a href='docs/?from=home#top'></a><form action=thanks></form><a href=#top></a>"),
        ("docs/index.html", "docs<a href=../index.html></a><link rel=stylesheet href=own.css>"),
        ("docs/own.css", "p { color: red }"),
        ("thanks.html", "thanks<script type=module src=m.ts></script>"),
        ("m.ts", ""),
        ("public/logo.svg", ""),
    ]);
    let page = |path| build.page(path, "").map(|html| html.split('<').next().unwrap().to_owned());
    let pages = ["/", "/tasks/7", "/docs", "/docs/", "/docs/index.html", "/thanks", "/thanks.html"];
    assert_eq!(pages.map(|path| page(path).unwrap()), ["home", "home", "docs", "docs", "docs", "thanks", "thanks"]);
    assert_eq!((css_of(&build).as_str(), build.module_count()), ("p { color: red }", 1));
    assert_eq!((page("/logo.svg"), build.file("/logo.svg?v=1").unwrap().0.as_str()), (None, "public/logo.svg"));
    assert!(build.file("/../m.ts").is_none() && build.file("/%2e%2e/m.ts").is_none());
}

#[test]
fn a_page_that_nothing_links_to_gets_the_runtime_and_cannot_break_the_app() {
    let build = build(&[("index.html", ""), ("done.html", "<!doctype html><script>a b</script>")]);
    assert_eq!(build.page("/done.html", "[runtime]").unwrap(), "<!doctype html>[runtime]<script>a b</script>");
}
