use flect_protocol::Tree;

use crate::support::{MAIN, app, changed, compiler, faults_of, ready, run};

fn start() -> Tree {
    app(&[
        ("index.html", "<script src=old.js></script><script type=module src=src/main.tsx></script>"),
        (MAIN, "import './a.css'; import { a } from './a'; import './logo.png'; export const result = a;"),
        ("src/a.ts", "export { b as a } from './b'"),
        ("src/b.ts", "import './b.css'; export const b = 1"),
        ("src/a.css", "@import 'tailwindcss/utilities';"),
        ("src/b.css", "@import './c.css';"),
        ("src/c.css", "a { background: url(logo.png) }"),
        ("src/logo.png", "1"),
        ("old.js", "1"),
        ("other.html", ""),
    ])
}

/// Expects what the update defines (+), removes (-) and restyles (~), or "reload".
#[track_caller]
fn check(files: &[(&str, &str)], expected: &str) {
    let (mut compiler, tree) = (compiler(), changed(&start(), files));
    let (running, next) = (ready(compiler.build(&start())), ready(compiler.build(&tree)));
    let described = next.update_from(&running, |path| path.as_str() == "old.js").map(|update| {
        let defined =
            update.script.lines().filter_map(|line| line.strip_prefix("__flect.define(\"")?.split('"').next());
        let removed = update.removed.iter().map(|id| format!("-{id}"));
        let styles = update.styles.iter().map(|(id, _)| format!("~{id}"));
        defined.map(|id| format!("+{id}")).chain(removed).chain(styles).collect::<Vec<_>>().join(" ")
    });
    assert_eq!(described.as_deref().unwrap_or("reload"), expected);
    let fresh = ready(crate::support::compiler().build(&tree));
    assert_eq!((next.script(), next.styles()), (fresh.script(), fresh.styles()), "the cache changed the result");
}

#[test]
fn an_update_holds_only_what_changed() {
    check(&[("src/b.ts", "import './b.css'; export const b = 2")], "+src/b.ts");
    check(&[("src/b.ts", "import './b.css'; export const b = 'flex'")], "+src/b.ts ~src/a.css");
    check(&[("src/c.css", "a { top: 0 }")], "~src/b.css");
    check(&[("src/logo.png", "2")], "+src/logo.png?url ~src/b.css");
    check(&[("src/b.ts", "import './b.css'; export const b: number = 1 // Same"), ("README.md", "")], "");
}

#[test]
fn modules_and_sheets_come_and_go() {
    check(
        &[("src/a.ts", "export { a } from './c'"), ("src/c.ts", "export let a")],
        "+src/a.ts +src/c.ts -src/b.ts -src/b.css",
    );
    check(&[("src/b.tsx", "import './b.css'; export const b = 2")], "+src/a.ts +src/b.tsx -src/b.ts");
}

#[test]
fn a_changed_page_or_fetched_file_needs_a_reload() {
    check(&[("index.html", "<p>")], "reload");
    check(&[("other.html", "<p>")], "reload");
    check(&[("old.js", "2")], "reload");
}

#[test]
fn a_change_is_linked_again_and_any_revision_can_follow_any_other() {
    let mut compiler = compiler();
    ready(compiler.build(&start()));
    let two = changed(&start(), &[("src/b.ts", "export const b = 2")]);
    for (broken, place) in [
        (changed(&start(), &[("src/b.ts", "import './b.css'; export const c = 1")]), "src/a.ts:1:10 Link"),
        (changed(&start(), &[("src/b.ts", "export const b =")]), "src/b.ts:1:17 Compile"),
        (changed(&start(), &[("old.js", "a b")]), "old.js:1:2 Compile"),
        (start().without("src/b.ts"), "src/a.ts:1:24 Link"),
        (start().without("src/c.css"), "src/b.css:1:1 Link"),
    ] {
        let faults = faults_of(compiler.build(&broken));
        assert!(faults.len() == 1 && faults[0].starts_with(place), "{faults:?}");
        assert_eq!(run(&ready(compiler.build(&two)), MAIN), "2");
        assert_eq!(run(&ready(compiler.build(&start())), MAIN), "1");
    }
}
