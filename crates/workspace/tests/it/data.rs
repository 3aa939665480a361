use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use flect_protocol::{DataWrite, ErrorCode, limits::MAX_APP_DATA_UNITS};
use flect_workspace::AppData;

use crate::support::{App, assert_fails};

fn set(key: &str, value: Option<&str>) -> DataWrite {
    DataWrite { key: key.into(), value: value.map(str::to_owned) }
}

#[test]
fn data_survives_reopening_and_belongs_to_one_app() {
    let app = App::with(&[]);
    let writes = vec![set("a", Some("1")), set("b", Some("2")), set("", Some("é\0😀")), set("a", None)];
    app.data.apply(writes, None).unwrap();
    let app = app.close().open();
    assert_eq!(app.stored(), ["=é\0😀", "b=2"]);
    assert_eq!(app.home.catalog.load(app.home.catalog.create(None).unwrap()).unwrap().data.entries(), []);
}

#[test]
fn a_write_is_saved_without_being_asked() {
    let app = App::with(&[]);
    app.store("a", "1");
    let count =
        |connection: &rusqlite::Connection| connection.query_row("SELECT count(*) FROM app_data", [], |row| row.get(0));
    // A save announces nothing, so the database is the only witness.
    let started = Instant::now();
    while app.home.database.read::<i64>(count).unwrap() == 0 {
        assert!(started.elapsed() < Duration::from_secs(20), "it was never saved");
        std::thread::yield_now();
    }
}

#[test]
fn data_that_outlives_its_workspace_is_shared_with_the_next() {
    let App { workspace, home } = App::with(&[]);
    let (id, held) = (workspace.id, Arc::clone(&workspace.data));
    drop(workspace);
    let reloaded = home.catalog.load(id).unwrap();
    held.apply(vec![set("a", Some("1"))], None).unwrap();
    assert_eq!(reloaded.data.entries(), [("a".into(), "1".into())]);
}

#[test]
fn the_limit_counts_as_browsers_do_and_refuses_a_batch_whole() {
    let data = AppData::temporary();
    data.apply(vec![set("a", Some(&"x".repeat(MAX_APP_DATA_UNITS - 4)))], None).unwrap();
    assert_fails(data.apply(vec![set("b", Some("")), set("c", Some("😀"))], None), ErrorCode::Rejected, "would pass");
    assert_eq!(data.entries().len(), 1);
    data.apply(vec![set("c", Some("😀"))], None).unwrap();
    data.apply(vec![set("d", Some("fits")), set("a", None)], None).unwrap();
    assert_eq!(data.entries(), [("c".into(), "😀".into()), ("d".into(), "fits".into())]);
}

#[test]
fn a_copy_goes_its_own_way_and_is_never_saved() {
    let app = App::with(&[]);
    app.store("a", "1");
    let copy = app.data.copy();
    copy.apply(vec![set("b", Some("copy"))], None).unwrap();
    copy.flush().unwrap();
    app.store("a", "2");
    assert_eq!(copy.entries(), [("a".into(), "1".into()), ("b".into(), "copy".into())]);
    assert_eq!(app.close().open().stored(), ["a=2"]);
}

#[test]
fn listeners_hear_each_write_and_who_made_it() {
    let data = AppData::temporary();
    let mut changes = data.changes();
    data.apply(vec![set("a", Some("1"))], Some(7)).unwrap();
    let change = changes.try_recv().unwrap();
    assert_eq!((change.writer, &*change.writes), (Some(7), &[set("a", Some("1"))][..]));
}

#[test]
fn a_failed_save_is_reported_and_tried_again() {
    let app = App::with(&[]);
    let run = |sql| app.home.database.read(|connection| connection.execute_batch(sql)).unwrap();
    run("PRAGMA query_only = ON");
    app.store("a", "1");
    crate::support::wait(app.data.problem(), Option::is_some);
    run("PRAGMA query_only = OFF");
    crate::support::wait(app.data.problem(), Option::is_none);
    assert_eq!(app.close().open().stored(), ["a=1"]);
}
