use std::{fs, os::unix::fs::PermissionsExt};

use flect_protocol::{Edit, EditFiles, ErrorCode, RevisionId};

use crate::support::{App, assert_fails, blank_edit, on_disk, remove, replace, write};

const MANIFEST: &str = r#"{"name": "a", "scripts": {"lint": "eslint ."}}"#;

fn app() -> App {
    App::with(&[("src/a.ts", "one"), ("package.json", MANIFEST), (".gitignore", "dist"), (".env", "A=1")])
}

/// `edit` is refused, and takes the good edit before it along.
#[track_caller]
fn check_refused(app: &App, edit: Edit, code: ErrorCode, words: &str) {
    let (files, revision) = (on_disk(&app.root), app.head().revision);
    assert_fails(app.try_edit("Try", &[write("good/file.ts", "good"), edit], None), code, words);
    assert_eq!((on_disk(&app.root), app.head().revision), (files, revision));
}

#[test]
fn edits_apply_in_order_as_one_revision() {
    let app = App::with(&[("old/a.ts", "a"), ("b.ts", "b b"), ("c", "file")]);
    let all = Edit { all: Some(true), ..replace("b.ts", "b", "x") };
    let edits = [remove("old/a.ts"), write("n.ts", "1"), replace("n.ts", "1", "2"), all, remove("c"), write("c/d", "")];
    assert_eq!(app.try_edit("Change", &edits, None).unwrap().0, RevisionId(2));
    assert_eq!(app.files(), ["b.ts=x x", "c/d=", "n.ts=2"]);
    assert!(!app.root.join("old").exists());
    app.wait_for_quiet();
    assert_eq!(app.head().revision, RevisionId(3), "Flect's own writes came back as a save");
}

#[test]
fn one_bad_edit_stops_them_all() {
    let app = app();
    check_refused(&app, replace("src/a.ts", "two", "x"), ErrorCode::NotFound, "not in src/a.ts");
    check_refused(&app, replace("src/a.tsx", "one", "x"), ErrorCode::NotFound, "Did you mean src/a.ts?");
    check_refused(&app, remove("none.ts"), ErrorCode::NotFound, "no file none.ts");
    check_refused(&app, blank_edit("src/a.ts"), ErrorCode::Invalid, "three forms");
    check_refused(&app, Edit { remove: Some(true), ..write("src/a.ts", "x") }, ErrorCode::Invalid, "three forms");
    check_refused(&app, write("src", "x"), ErrorCode::Invalid, "both a file and a folder");
    check_refused(&app, write("src/a.ts/b", "x"), ErrorCode::Invalid, "both a file and a folder");
    check_refused(&app, write("SRC/b.ts", "x"), ErrorCode::Invalid, "only in case");
    check_refused(&app, write("big.ts", &"a".repeat(9 << 20)), ErrorCode::Rejected, "8 MiB");
    check_refused(&app, write(&"n".repeat(300), "x"), ErrorCode::Invalid, "too long");
    assert_fails(app.try_edit("", &[], None), ErrorCode::Invalid, "1 to 200");
    assert_fails(app.try_edit("", &[write("src/a.ts", "one")], None), ErrorCode::Invalid, "change nothing");
}

#[test]
fn empty_fields_that_a_model_fills_in_are_overlooked() {
    let app = App::with(&[("a", "1"), ("b", "1"), ("c", "1")]);
    let empty = || Some(String::new());
    let filled = |path| Edit { old: empty(), new: empty(), content: empty(), remove: Some(false), ..blank_edit(path) };
    app.turn(
        "Fill",
        &[
            Edit { content: Some("2".into()), ..filled("a") },
            Edit { old: Some("1".into()), new: Some("3".into()), ..filled("b") },
            Edit { remove: Some(true), ..filled("c") },
        ],
    );
    assert_eq!(app.files(), ["a=2", "b=3"]);
}

#[test]
fn a_stale_edit_names_what_changed_even_before_the_save_is_reported() {
    let app = app();
    app.turn("Add", &[write("src/b.ts", "b")]);
    app.home.save("src/a.ts", "the person's");
    let stale = |revision| EditFiles { revision, summary: String::new(), edits: vec![write("src/a.ts", "mine")] };
    assert_fails(app.edit(&stale(RevisionId(2)), None), ErrorCode::Conflict, "3, not 2. Changed: src/a.ts.");
    assert_fails(app.edit(&stale(RevisionId(1)), None), ErrorCode::Conflict, "Changed: src/a.ts, src/b.ts.");
    assert_eq!(fs::read_to_string(app.root.join("src/a.ts")).unwrap(), "the person's");
}

#[test]
fn an_edit_of_a_path_outside_does_not_even_decode() {
    for path in ["../a", "src/../../a", "/tmp/a", ".git/config", "src/.GIT/hooks/a"] {
        let edit = serde_json::from_value::<Edit>(serde_json::json!({ "path": path, "content": "x" }));
        assert!(edit.is_err(), "{path}");
    }
}

#[test]
fn nothing_is_written_through_a_link_or_over_an_untracked_file() {
    let app = app();
    app.home.save("../outside/a.txt", "outside");
    app.home.save("keys/.env", "B=2");
    std::os::unix::fs::symlink("../outside", app.root.join("folder")).unwrap();
    std::os::unix::fs::symlink("../outside/a.txt", app.root.join("file")).unwrap();
    for path in ["folder/a.txt", "folder/new.txt", "file", "keys"] {
        check_refused(&app, write(path, "x"), ErrorCode::Rejected, "does not track");
    }
    check_refused(&app, remove("folder/a.txt"), ErrorCode::NotFound, "no file");
    assert_eq!(Vec::from_iter(on_disk(&app.root.with_file_name("outside"))), [("a.txt".into(), b"outside".into())]);
}

#[test]
fn secret_ignored_and_host_files_are_out_of_reach() {
    let app = app();
    for path in [".env", ".Env.local", "a/.npmrc", "a.pem", ".ssh/config", ".ſsh/config"] {
        check_refused(&app, write(path, "x"), ErrorCode::Unauthorized, "may hold secrets");
    }
    for path in ["workflow.yaml", ".claude/a.json", ".mcp.json", "a/.VSCode/tasks.json", ".vſcode/a", ".github/a.yml"]
    {
        check_refused(&app, write(path, "x"), ErrorCode::Unauthorized, "Other programs");
    }
    for path in ["dist/a.js", "node_modules/a.js", "git~1/config", ".git./config"] {
        check_refused(&app, write(path, "x"), ErrorCode::Rejected, "is ignored");
    }
}

#[test]
fn package_scripts_are_the_users_but_the_rest_of_the_manifest_is_not() {
    let app = app();
    for script in [r#""lint": "other""#, r#""postinstall": "vite""#, r#""dev": "vite && other""#] {
        let edit = replace("package.json", r#""lint": "eslint .""#, script);
        check_refused(&app, edit, ErrorCode::Unauthorized, "scripts in package.json");
    }
    check_refused(&app, write("a/package.json", MANIFEST), ErrorCode::Unauthorized, "scripts in a/package.json");
    check_refused(&app, write("package.json", "{"), ErrorCode::Invalid, "valid JSON");
    app.turn("Rename", &[replace("package.json", r#""a", "scripts": {"#, r#""b", "scripts": {"dev": "vite", "#)]);
    app.turn("Spoil", &[write("package.json", "[]")]);
    app.turn("Repair", &[write("package.json", "{}")]);
}

#[test]
fn the_first_app_component_brings_the_scaffold() {
    let app = App::with(&[("README.md", "mine")]);
    app.turn("Build", &[write("src/App.tsx", "app"), replace("index.html", "<title>App", "<title>Habits")]);
    let tree = app.head().tree;
    assert!(flect_workspace::scaffold().unwrap().keys().all(|path| app.root.join(path.as_str()).is_file()));
    assert!(tree["index.html"].text().contains("<title>Habits"));
    app.undo(None).unwrap();
    assert_eq!(Vec::from_iter(on_disk(&app.root).into_keys()), ["README.md"]);

    let plain = App::with(&[("index.html", "<p>")]);
    plain.turn("Build", &[write("src/App.tsx", "app")]);
    assert_eq!(plain.files(), ["index.html=<p>", "src/App.tsx=app"]);
}

#[test]
fn a_file_keeps_its_permissions() {
    let home = crate::support::Home::with(&[("run.sh", "1"), ("mine.txt", "1")]);
    let modes = [("run.sh", 0o750), ("mine.txt", 0o600)];
    for (name, mode) in modes {
        fs::set_permissions(home.project.join(name), fs::Permissions::from_mode(mode)).unwrap();
    }
    let app = home.open();
    app.turn("Change", &[write("run.sh", "2"), replace("mine.txt", "1", "2")]);
    assert_eq!(
        modes.map(|(name, _)| (name, app.root.join(name).metadata().unwrap().permissions().mode() & 0o777)),
        modes
    );
}

#[test]
fn a_file_in_another_encoding_is_not_spoilt() {
    let home = crate::support::Home::new();
    home.save("a.txt", b"caf\xe9 one");
    let app = home.open();
    check_refused(&app, replace("a.txt", "one", "two"), ErrorCode::Rejected, "not UTF-8");
    check_refused(&app, write("a.txt", "caf\u{fffd} two"), ErrorCode::Rejected, "not UTF-8");
}

#[test]
fn a_summary_becomes_a_short_clean_title() {
    let app = App::with(&[("a", "0")]);
    for (number, summary) in ["", " Two\nlines\0", &"a".repeat(90), "Use sk-abcdefghij0123456789"].iter().enumerate() {
        app.turn(summary, &[write("a", &format!("{number}!"))]);
    }
    assert_eq!(app.titles()[1..], ["Changed the app", "Two lines", &format!("{}…", "a".repeat(80)), "Use [redacted]"]);
}
