use std::{fs, os::unix::fs::PermissionsExt};

use flect_protocol::ErrorCode;

use crate::support::{App, Home, assert_fails, remove, replace, write};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n";

/// Runs `steps`, in which a number is a turn that writes it. Expects the file, and what Undo and Redo then offer.
#[track_caller]
fn check(steps: &str, text: &str, undo: Option<&str>, redo: Option<&str>) {
    let app = App::with(&[("a", "0")]);
    for step in steps.split(' ') {
        match step {
            "undo" => drop(app.undo(None).unwrap()),
            "redo" => drop(app.redo().unwrap()),
            "restore" => drop(app.restore(app.entries()[0].id, false).unwrap()),
            number => drop(app.turn(number, &[write("a", number)])),
        }
    }
    let history = app.status().borrow().history.clone();
    assert_eq!(
        (app.files(), history.undo.as_deref(), history.redo.as_deref()),
        (vec![format!("a={text}")], undo, redo)
    );
    assert_eq!(app.revisions().len(), steps.split(' ').count() + 1);
}

#[test]
fn undo_and_redo_walk_back_and_forth() {
    check("1 undo", "0", None, Some("1"));
    check("1 2 undo undo redo", "1", Some("1"), Some("2"));
    check("1 2 undo undo redo redo", "2", Some("2"), None);
    check("1 2 undo redo undo undo redo", "1", Some("1"), Some("2"));
    check("1 2 undo 3", "3", Some("3"), None);
    check("1 2 undo 3 undo undo", "0", None, Some("1"));
    check("1 2 undo 3 undo redo", "3", Some("3"), None);
    check("1 2 restore undo", "2", Some("2"), Some("Restored: Opened the folder"));
    check("1 restore undo undo redo redo", "0", Some("Restored: Opened the folder"), None);
}

#[test]
fn there_may_be_nothing_to_undo() {
    let app = App::with(&[("a", "0")]);
    app.save("a", "1");
    assert_fails(app.undo(None), ErrorCode::Rejected, "nothing to undo");
    assert_fails(app.redo(), ErrorCode::Rejected, "nothing to redo");
    assert_fails(app.undo(Some(app.entries()[0].id)), ErrorCode::Conflict, "where the app began");
    let turn = app.turn("Two", &[write("a", "2")]);
    app.undo(Some(turn)).unwrap();
    assert_fails(app.undo(Some(turn)), ErrorCode::Conflict, "already reverted");
}

#[test]
fn a_turn_is_one_entry_and_is_undone_whole() {
    let app = App::with(&[("a", "0"), ("b", "0")]);
    let turn = app.turn("Build it", &[write("a", "1"), write("c", "new")]);
    assert_eq!(app.try_edit("Fix it", &[write("a", "2"), remove("b")], Some(turn)).unwrap().1, turn);
    app.undo(None).unwrap();
    assert_eq!(app.files(), ["a=0", "b=0"]);
    assert_ne!(app.try_edit("Go on", &[write("a", "3")], Some(turn)).unwrap().1, turn);
    assert_eq!(app.titles(), ["Opened the folder", "Build it", "Undid: Build it", "Go on"]);
}

#[test]
fn a_later_save_stays_even_if_it_is_not_reported_yet() {
    let app = App::with(&[("a", LINES)]);
    app.turn("Agent", &[replace("a", "1", "agent")]);
    app.home.save("a", "agent\n2\n3\n4\n5\n6\nperson\n");
    app.home.save("b", "new");
    app.undo(None).unwrap();
    assert_eq!(app.files(), ["a=1\n2\n3\n4\n5\n6\nperson\n", "b=new"]);
    app.redo().unwrap();
    assert_eq!(app.files(), ["a=agent\n2\n3\n4\n5\n6\nperson\n", "b=new"]);
}

#[test]
fn a_save_in_the_middle_of_the_turn_stays() {
    let app = App::with(&[("a", LINES)]);
    let turn = app.turn("Agent", &[replace("a", "1", "agent")]);
    app.save("a", "agent\n2\n3\nperson\n5\n6\n7\n");
    app.try_edit("More", &[replace("a", "7", "agent")], Some(turn)).unwrap();
    app.undo(None).unwrap();
    assert_eq!(app.files(), ["a=1\n2\n3\nperson\n5\n6\n7\n"]);
}

#[test]
fn undo_declines_over_a_later_change_to_the_same_lines() {
    for (path, saved) in [("a", "person\n"), ("new", "person"), ("old/inner", "person"), ("a", "\0binary")] {
        let app = App::with(&[("a", "1\n"), ("old", "1"), ("other", "1")]);
        app.turn("Agent", &[write("a", "2\n"), write("new", "2"), remove("old"), write("other", "2")]);
        app.save(path, saved);
        let files = app.files();
        assert_fails(
            app.undo(None),
            ErrorCode::Conflict,
            &format!("lines of {} that", path.trim_end_matches("/inner")),
        );
        assert_eq!(app.files(), files);
    }
}

#[test]
fn a_later_change_of_mode_stays() {
    let app = App::with(&[("run.sh", "")]);
    app.turn("Agent", &[write("run.sh", "echo")]);
    fs::set_permissions(app.root.join("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    app.undo(None).unwrap();
    assert_eq!(app.files(), ["run.sh="]);
    assert!(app.head().tree["run.sh"].executable);
}

#[test]
fn undo_declines_on_another_branch() {
    let home = Home::with(&[("a", "0")]);
    home.commit_all();
    let app = home.open();
    app.turn("Agent", &[write("a", "1")]);
    app.home.git(&["switch", "--create", "other"]);
    assert_fails(app.undo(None), ErrorCode::Conflict, "another Git branch");
    app.home.git(&["switch", "main"]);
    app.undo(None).unwrap();
    assert_eq!(app.files(), ["a=0"]);
}
