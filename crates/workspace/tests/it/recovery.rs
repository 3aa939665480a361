use std::fs;

use flect_protocol::ErrorCode;

use crate::support::{App, Home, assert_fails, on_disk, remove, wait, write};

/// Opens a folder in which a kill left `left` while a turn was being written, and expects `expected`.
#[track_caller]
fn check_kill(left: &[(&str, &str)], expected: &[&str], revisions: i64) {
    let app = App::with(&[("a", "old"), ("b", "old"), ("gone", "old")]);
    app.turn("Change", &[write("a", "new"), write("b", "new"), remove("gone"), write("gone/c", "new")]);
    let history = app.history_folder();
    let home = app.close();
    home.database.write(|sql| sql.execute("UPDATE revisions SET on_disk = 0 WHERE number = 2", [])).unwrap();
    fs::write(history.join("refs/heads/main.lock"), "").unwrap();
    fs::remove_dir_all(&home.project).unwrap();
    left.iter().for_each(|(path, text)| home.save(path, text));

    let app = home.open();
    assert_eq!(app.files(), expected);
    assert_eq!((on_disk(&app.root).len(), app.head().revision.0), (expected.len(), revisions));
    app.turn("Go on", &[write("a", "later")]);
}

#[test]
fn a_checkout_that_a_kill_interrupted_is_finished() {
    let whole = ["a=new", "b=new", "gone/c=new"];
    check_kill(&[("a", "old"), ("b", "old"), ("gone", "old"), (".flect-staged-Ab12Cd", "new")], &whole, 2);
    check_kill(&[("a", "new"), ("b", "old")], &whole, 2);
    check_kill(&[("a", "new"), ("b", "new"), ("gone/c", "new")], &whole, 2);
}

#[test]
fn a_save_made_after_the_kill_stays() {
    check_kill(&[("a", "mine"), ("b", "old"), ("gone", "old")], &["a=mine", "b=new", "gone/c=new"], 3);
    check_kill(&[("a", "old"), ("b", "old"), ("gone", "mine")], &["a=new", "b=new", "gone=mine"], 3);
}

#[test]
fn a_kill_while_an_app_was_being_created_leaves_it_usable() {
    let home = Home::new();
    let id = home.catalog.create(None).unwrap();
    fs::remove_dir(home.catalog.get(id).unwrap().folder).unwrap();
    home.save(&format!("../home/history/{id}.new/config.lock"), "");
    assert!(home.catalog.load(id).unwrap().root.is_dir());
}

#[test]
fn a_folder_that_vanishes_costs_nothing_and_is_followed_when_it_returns() {
    let app = App::with(&[("src/a", "1")]);
    let away = app.root.with_file_name("away");
    fs::rename(&app.root, &away).unwrap();
    let status = wait(app.status(), |status| status.problem.is_some());
    assert!(status.problem.unwrap().message.contains("is gone"));
    assert_fails(app.try_edit("", &[write("b", "1")], None), ErrorCode::Unavailable, "is gone");
    assert!(!app.root.exists());
    assert_eq!(app.revisions(), [["src/a=1"]]);

    fs::rename(&away, &app.root).unwrap();
    wait(app.status(), |status| status.problem.is_none());
    app.save("src/a", "2");
    assert_eq!(app.revisions(), [["src/a=1"], ["src/a=2"]]);
}

#[test]
fn an_app_whose_folder_went_while_closed_opens_as_it_last_was() {
    let app = App::with(&[("a", "1")]);
    let id = app.id;
    let home = app.close();
    fs::remove_dir_all(&home.project).unwrap();
    let app = App { workspace: home.catalog.load(id).unwrap(), home };
    assert_eq!(app.status().borrow().problem.as_ref().unwrap().code, ErrorCode::Unavailable);
    assert_eq!(app.revisions(), [["a=1"]]);

    app.home.save("../back/a", "2");
    fs::rename(app.root.with_file_name("back"), &app.root).unwrap();
    app.wait_for("a", Some("2"));
}

#[test]
fn a_change_that_cannot_be_recorded_leaves_the_folder_as_it_was() {
    let app = App::with(&[("a", "1")]);
    let run = |sql| app.home.database.read(|connection| connection.execute_batch(sql)).unwrap();
    run("PRAGMA query_only = ON");
    assert_fails(app.try_edit("", &[write("a", "2"), write("b/c", "2")], None), ErrorCode::Internal, "database");
    assert_eq!(Vec::from_iter(on_disk(&app.root)), [("a".into(), b"1".into())]);
    run("PRAGMA query_only = OFF");
    app.turn("Again", &[write("a", "3")]);
    assert_eq!(app.revisions(), [["a=1"], ["a=3"]]);
}
