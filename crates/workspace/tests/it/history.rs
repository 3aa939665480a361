use std::{fs, os::unix::fs::PermissionsExt};

use flect_protocol::{EntryId, ErrorCode, limits::HISTORY_PAGE};

use crate::support::{App, Home, assert_fails, describe, git, on_disk, remove, write};

/// Git itself finds the history sound, and its newest commit is the app.
#[track_caller]
fn check_repository(app: &App) {
    let history = app.history_folder();
    git(&history, &["fsck", "--strict", "--full"]);
    let listed = git(&history, &["ls-tree", "-r", "-z", "--name-only", "main"]);
    let mut listed: Vec<_> = listed.split_terminator('\0').collect();
    listed.sort_unstable();
    assert_eq!(listed, app.head().tree.keys().map(|path| path.as_str()).collect::<Vec<_>>());
    assert_eq!(git(&history, &["rev-list", "--count", "main"]).trim(), app.head().revision.to_string());
}

#[test]
fn small_and_packed_commits_are_sound() {
    // Git sorts a folder as if its name ended in a slash, so these names tell a wrong order from the right one.
    let names = ["a/b/c", "a/b.ts", "a/b-c/d", "a.ts", "a-b", "é é/ü", "z/y/x/w", "git/.gitkeep"];
    let home = Home::with(&[("first", "1"), ("git~1", "refused by Git"), (".git ", "and this")]);
    let app = home.open();
    check_repository(&app);
    for edits in [
        names.map(|name| write(name, name)).to_vec(),
        vec![remove("a/b/c"), write("a/b", "now a file")],
        vec![remove("a/b"), write("a/b/c", "back")],
        [names.map(remove).to_vec(), vec![write("a", "file"), write("a.ts/b", "folder")]].concat(),
        vec![remove("a"), remove("a.ts/b"), remove("first")],
        names.map(|name| write(name, "same")).to_vec(),
        names.map(remove).to_vec(),
    ] {
        app.turn("Change", &edits);
        check_repository(&app);
    }
    assert!(on_disk(&app.history_folder()).keys().any(|name| name.ends_with(".pack")));
    let revisions = app.revisions();
    assert_eq!(app.close().open().revisions(), revisions);
}

#[test]
fn restore_brings_back_every_byte_and_mode() {
    let home = Home::with(&[("was-file", "1"), ("was-folder/a", "1"), ("run.sh", "#!/bin/sh\r\n")]);
    home.save("logo.png", b"\x89PNG\0\xff\r\n");
    fs::set_permissions(home.project.join("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    let before = on_disk(&home.project);
    let app = home.open();
    app.turn("Remove", &["was-file", "was-folder/a", "run.sh", "logo.png"].map(remove));
    app.turn("Swap", &[write("was-file/a", "2"), write("was-folder", "2"), write("new/deep/a", "2")]);
    app.restore(app.entries()[0].id, false).unwrap();
    assert_eq!(on_disk(&app.root), before);
    assert_ne!(app.root.join("run.sh").metadata().unwrap().permissions().mode() & 0o100, 0);
    app.undo(None).unwrap();
    assert_eq!(app.files(), ["new/deep/a=2", "was-file/a=2", "was-folder=2"]);
    check_repository(&app);
}

#[test]
fn restore_first_keeps_a_save_that_was_not_reported_yet() {
    let app = App::with(&[("a", "1")]);
    app.home.save("new/b", "unsaved");
    app.restore(app.entries()[0].id, false).unwrap();
    assert_eq!(app.revisions(), [vec!["a=1"], vec!["a=1", "new/b=unsaved"], vec!["a=1"]]);
}

#[test]
fn restore_does_not_replace_a_folder_that_holds_a_secret() {
    let app = App::with(&[("config", "file")]);
    app.turn("Swap", &[remove("config"), write("config/a", "1")]);
    app.home.save("config/.env", "A=1");
    let before = on_disk(&app.root);
    assert_fails(app.restore(app.entries()[0].id, false), ErrorCode::Rejected, "does not track");
    assert_eq!(on_disk(&app.root), before);
}

#[test]
fn data_is_restored_only_on_request_and_undoably() {
    let app = App::with(&[("a", "1")]);
    app.store("tasks", "early");
    app.turn("Two", &[write("a", "2")]);
    app.store("tasks", "late");
    app.store("extra", "late");
    let entries = app.entries();
    assert_eq!(entries.iter().map(|entry| entry.has_data).collect::<Vec<_>>(), [true, false]);

    app.restore(entries[0].id, false).unwrap();
    assert_eq!(app.stored(), ["extra=late", "tasks=late"]);
    app.restore(entries[0].id, true).unwrap();
    assert_eq!(app.stored(), ["tasks=early"]);
    app.store("tasks", "since");
    app.undo(None).unwrap();
    assert_eq!(app.stored(), ["extra=late", "tasks=late"]);
    app.redo().unwrap();
    assert_eq!(app.close().open().stored(), ["tasks=since"]);
}

#[test]
fn restoring_an_undo_is_not_named_after_what_it_undid() {
    let app = App::with(&[("a", "1")]);
    app.turn("Two", &[write("a", "2")]);
    app.undo(None).unwrap();
    app.restore(app.entries()[2].id, false).unwrap();
    assert_eq!(app.titles()[3], "Restored: Undid: Two");
}

#[test]
fn history_comes_in_pages_and_by_bookmark() {
    let app = App::with(&[("a", "start")]);
    let turns: Vec<_> =
        (0..HISTORY_PAGE + 2).map(|n| app.turn(&n.to_string(), &[write("a", &n.to_string())])).collect();
    let first = app.history(None, false).unwrap();
    assert_eq!((first.entries.len(), first.more, first.entries[0].title.as_str()), (HISTORY_PAGE, true, "51"));
    let titles = |before, bookmarked| {
        let page = app.history(before, bookmarked).unwrap();
        assert!(!page.more);
        page.entries.into_iter().map(|entry| entry.title).collect::<Vec<_>>()
    };
    assert_eq!(titles(Some(first.entries[HISTORY_PAGE - 1].id), false), ["1", "0", "Opened the folder"]);
    for (index, bookmarked) in [(0, true), (7, true), (9, true), (7, false)] {
        app.bookmark(turns[index], bookmarked).unwrap();
    }
    assert_eq!(titles(None, true), ["9", "0"]);
    let (title, preview) = app.as_of(turns[9]).unwrap();
    assert_eq!((title.as_str(), describe(&preview.tree), app.files()), ("9", vec!["a=9".into()], vec!["a=51".into()]));
}

#[test]
fn another_apps_entries_are_unknown() {
    let app = App::with(&[("a", "1")]);
    let other = app.home.catalog.load(app.home.catalog.create(None).unwrap()).unwrap();
    assert_fails(other.restore(app.entries()[0].id, true), ErrorCode::NotFound, "no entry");
    assert_fails(other.bookmark(app.entries()[0].id, true), ErrorCode::NotFound, "no entry");
    assert_fails(app.changes_of(EntryId(99)), ErrorCode::NotFound, "no entry 99");
}

#[test]
fn an_entry_shows_its_own_changes() {
    let app = App::with(&[("a", "1\n2\n"), ("gone", "x\n"), ("logo", "\0one"), ("mine", "1")]);
    let turn = app.turn("Change", &[write("a", "1\n3\n"), write("draft", "x"), write("logo", "\0two")]);
    app.save("mine", "2");
    let (huge, key) = ("line\n".repeat(20_000), "sk-abcdefghij0123456789\n");
    let edits = [remove("draft"), remove("gone"), write("huge", &huge), write("key", key)];
    app.try_edit("More", &edits, Some(turn)).unwrap();
    let files = app.changes_of(turn).unwrap().files.into_iter();
    let lines =
        files.map(|it| format!("{} {:?} +{} -{} {:?}", it.path, it.kind, it.added_lines, it.removed_lines, it.patch));
    assert_eq!(
        lines.collect::<Vec<_>>(),
        [
            r#"a Modified +1 -1 Some("@@ -1,2 +1,2 @@\n 1\n-2\n+3\n")"#,
            r#"gone Removed +0 -1 Some("@@ -1 +0,0 @@\n-x\n")"#,
            "huge Added +20000 -0 None",
            r#"key Added +1 -0 Some("@@ -0,0 +1 @@\n+[redacted]\n")"#,
            "logo Modified +0 -0 None",
        ]
    );
}
