use std::fs;

use flect_protocol::ErrorCode;
use flect_workspace::reading;

use crate::support::{App, Home, assert_fails, git, path, replace, write};

const PRIVATE: &str = "private words";

/// Each of `hidden` is on disk as it was, and nowhere that Flect shows or keeps.
#[track_caller]
fn check(app: &App, hidden: &[&str]) {
    app.wait_for_quiet();
    let head = app.head();
    for name in hidden {
        assert_eq!(fs::read_to_string(app.root.join(name)).unwrap(), PRIVATE);
        assert!(reading::read(&head, &path(name), None, None).is_err(), "{name}");
        assert!(reading::list(&head, None).unwrap().files.iter().all(|file| file.path.as_str() != *name));
    }
    assert_eq!(reading::search(&head, PRIVATE).unwrap().matches, []);
    assert!(!git(&app.history_folder(), &["log", "--patch"]).contains(PRIVATE));
}

#[test]
fn ignored_and_secret_files_stay_out_and_survive_a_restore() {
    let hidden = [
        ".env",
        "api/.ENV.local",
        ".npmrc",
        "certs/site.pem",
        ".ssh/config",
        "node_modules/a/index.js",
        "dist/app.js",
        "src/draft.md",
        "debug.log",
    ];
    let home =
        Home::with(&[(".gitignore", "\u{feff}dist/\r\n*.log\r\n!keep.log\r\n!.env"), ("src/.gitignore", "*.md")]);
    home.save("keep.log", "kept");
    hidden[..4].iter().for_each(|name| home.save(name, PRIVATE));
    let app = home.open();
    app.turn("Add", &[write("certs/a.txt", "a"), write("api/a.txt", "a")]);
    hidden[4..].iter().for_each(|name| app.home.save(name, PRIVATE));
    app.restore(app.entries()[0].id, false).unwrap();
    check(&app, &hidden);
    assert!(app.head().tree.contains_key("keep.log"));
}

#[test]
fn going_back_to_older_rules_reveals_nothing() {
    let app = App::with(&[("a.txt", "1")]);
    let turn = app.turn("Ignore", &[write(".gitignore", "notes/\n"), write("a.txt", "2")]);
    app.home.save("notes/diary.txt", PRIVATE);
    app.undo(Some(turn)).unwrap();
    app.restore(app.entries()[0].id, false).unwrap();
    assert_eq!(app.files(), [".gitignore=notes/\n", "a.txt=1"]);
    check(&app, &["notes/diary.txt"]);
}

#[test]
fn rules_that_hide_nothing_go_back_like_any_file() {
    let app = App::with(&[("a.txt", "1"), (".env", PRIVATE)]);
    app.turn("Ignore", &[write(".gitignore", "notes/\n.env\n")]);
    app.undo(None).unwrap();
    assert_eq!(app.files(), ["a.txt=1"]);
}

#[test]
fn a_file_that_is_ignored_now_is_not_overwritten_by_its_past() {
    let app = App::with(&[("config.json", "public")]);
    app.save(".gitignore", "config.json");
    app.home.save("config.json", PRIVATE);
    app.restore(app.entries()[0].id, false).unwrap();
    check(&app, &["config.json"]);
}

#[test]
fn a_folder_that_is_moved_in_brings_its_rules() {
    let app = App::with(&[("lib/a.txt", "a")]);
    app.home.save("../incoming/.gitignore", "notes.txt");
    app.home.save("../incoming/notes.txt", PRIVATE);
    fs::rename(app.root.join("lib"), app.root.with_file_name("outgoing")).unwrap();
    fs::rename(app.root.with_file_name("incoming"), app.root.join("lib")).unwrap();
    app.wait_for("lib/.gitignore", Some("notes.txt"));
    check(&app, &["lib/notes.txt"]);
}

#[test]
fn links_are_not_followed() {
    let home = Home::with(&[("../outside/notes.txt", PRIVATE)]);
    std::os::unix::fs::symlink("../outside", home.project.join("folder")).unwrap();
    std::os::unix::fs::symlink("../outside/notes.txt", home.project.join("file.txt")).unwrap();
    check(&home.open(), &["folder/notes.txt", "file.txt"]);
}

#[test]
fn an_edit_may_tighten_the_rules_but_not_loosen_them_or_hide_the_app() {
    let app = App::with(&[(".gitignore", "# Mine\nnotes\n*.log\n"), ("src/a.ts", "a")]);
    let edit = |edit| app.try_edit("Ignore", &[edit], None);
    for loosened in ["*.log\n", " notes\n*.log\n", "#notes\n*.log\n", "notes\n*.log\n!a.log\n"] {
        assert_fails(edit(write(".gitignore", loosened)), ErrorCode::Unauthorized, "reveal private files");
    }
    assert_fails(edit(crate::support::remove(".gitignore")), ErrorCode::Unauthorized, "reveal private files");
    assert_fails(edit(write("src/.gitignore", "!*.log")), ErrorCode::Unauthorized, "reveal private files");
    assert_fails(edit(replace(".gitignore", "notes", "notes\nsrc")), ErrorCode::Rejected, "Ignoring src/a.ts");
    edit(write(".gitignore", "coverage\nnotes\ndist\n*.log\n")).unwrap();
}
