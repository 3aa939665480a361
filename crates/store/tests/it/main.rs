use flect_protocol::{ErrorCode, MessageBody, WorkspaceId, limits::CONVERSATION_PAGE};
use flect_store::{Conversations, Database};

#[test]
fn a_database_from_a_newer_flect_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("flect.db");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = std::fs::read(&path).unwrap();

    assert_eq!(Database::open(&path).err().unwrap().code, ErrorCode::Unsupported);
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[test]
fn pages_of_a_conversation_meet_without_a_gap() {
    let folder = tempfile::tempdir().unwrap();
    let database = Database::open(&folder.path().join("flect.db")).unwrap();
    database.write(|transaction| transaction.execute("INSERT INTO workspaces (opened) VALUES (1)", [])).unwrap();
    let conversation = Conversations(database).current(WorkspaceId(1)).unwrap();
    let sent: Vec<_> = (0..CONVERSATION_PAGE + 3)
        .map(|number| {
            conversation
                .add_message(MessageBody::User {
                    text: format!("'); -- {number}"),
                    element: None,
                    client: None,
                    thumbnails: Vec::new(),
                })
                .unwrap()
        })
        .collect();

    let latest = conversation.page(None).unwrap();
    let earlier = conversation.page(Some(latest.messages[0].id)).unwrap();
    assert_eq!((latest.more, earlier.more), (true, false));
    assert_eq!([earlier.messages, latest.messages].concat(), sent);
}

#[test]
fn a_database_of_the_first_format_opens_with_all_that_it_held() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("flect.db");
    let rows = "INSERT INTO workspaces (opened) VALUES (1); INSERT INTO app_data VALUES (1, 'key', 'value');";
    let first = format!("{} {rows} PRAGMA user_version = 1;", include_str!("../../migrations/1.sql"));
    rusqlite::Connection::open(&path).unwrap().execute_batch(&first).unwrap();

    let query = "SELECT value, (SELECT count(*) FROM pins) FROM app_data";
    let read = |connection: &rusqlite::Connection| connection.query_row(query, [], |row| row.try_into());
    assert_eq!(Database::open(&path).unwrap().read(read), Ok(("value".to_owned(), 0_i64)));
}
