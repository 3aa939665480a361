use flect_protocol::{
    ErrorCode, RevisionId,
    limits::{MAX_LISTED_FILES, MAX_MATCH_CHARS, MAX_READ_BYTES, MAX_SEARCH_MATCHES},
};
use flect_workspace::{Head, file, reading};

use crate::support::{assert_fails, path};

fn head<Name: AsRef<str>>(files: impl IntoIterator<Item = (Name, String)>) -> Head {
    let tree = files.into_iter().map(|(name, text)| (path(name.as_ref()), file(text.into()))).collect();
    Head { revision: RevisionId(1), tree }
}

fn read(text: &str, from: Option<usize>, to: Option<usize>) -> flect_protocol::Result<(String, Option<usize>)> {
    reading::read(&head([("a", text.to_owned())]), &path("a"), from, to).map(|read| (read.content, read.next))
}

#[track_caller]
fn check_search(text: &str, pattern: &str, expected: &[&str]) {
    let found = reading::search(&head([("a", text.to_owned())]), pattern).unwrap().matches;
    assert_eq!(found.iter().map(|found| format!("{}: {}", found.line, found.text)).collect::<Vec<_>>(), expected);
}

#[test]
fn a_read_gives_whole_lines_and_where_to_go_on() {
    assert_eq!(read("\u{feff}1\r\n2\n3", None, None).unwrap(), ("1\r\n2\n3".into(), None));
    assert_eq!(read("1\n2\n3\n", Some(2), Some(2)).unwrap(), ("2\n".into(), Some(3)));
    assert_eq!(read("1\n2\n3\n", Some(3), Some(99)).unwrap(), ("3\n".into(), None));
    assert_eq!(read("", None, None).unwrap(), (String::new(), None));
    assert_fails(read("1\n2\n", Some(3), None), ErrorCode::Invalid, "has 2 lines");
    assert_fails(read("1\n2\n", Some(2), Some(1)), ErrorCode::Invalid, "has 2 lines");
    assert_fails(read("\0", None, None), ErrorCode::Rejected, "not a text file");
}

#[test]
fn the_parts_of_a_long_file_add_up_to_it() {
    let text: String = (0..20_000).map(|number| format!("é {number}\n")).collect();
    let (mut parts, mut from) = (Vec::new(), Some(1));
    while from.is_some() {
        let (part, next) = read(&text, from, None).unwrap();
        assert!(part.len() <= MAX_READ_BYTES && part.ends_with('\n'));
        parts.push(part);
        from = next;
    }
    assert_eq!(parts.concat(), text);
}

#[test]
fn a_line_too_long_is_cut_and_says_so() {
    let (content, next) = read(&format!("x{}\nnext", "é".repeat(MAX_READ_BYTES)), None, None).unwrap();
    assert!(content.ends_with("é[line truncated]\n") && content.len() < MAX_READ_BYTES + 20);
    assert_eq!(next, Some(2));
}

#[test]
fn a_long_list_keeps_the_top_and_counts_the_rest() {
    let names = (0..600).map(|number| format!("a/deep/{number}")).chain(["a.ts".into(), "z/top".into()]);
    let head = head(names.map(|name| (name, String::new())));
    let all = reading::list(&head, None).unwrap();
    assert_eq!((all.files.len(), all.omitted), (MAX_LISTED_FILES, 102));
    assert_eq!(all.files.last().unwrap().path, path("z/top"));
    assert_eq!(reading::list(&head, Some("./z/")).unwrap().files.len(), 1);
    assert_fails(reading::list(&head, Some("none")), ErrorCode::NotFound, "no folder none");
    assert_fails(reading::list(&head, Some("..")), ErrorCode::Invalid, "outside the workspace");
}

#[test]
fn a_search_minds_case_only_if_the_pattern_has_capitals() {
    check_search("Task\n  task\nother", "task", &["1: Task", "2: task"]);
    check_search("Task\n  task\nother", "Task", &["1: Task"]);
    check_search("\u{feff}import a\r\n", "^import a$", &["1: import a"]);
    check_search("task\0", "task", &[]);
    assert_fails(reading::search(&Head::default(), "f("), ErrorCode::Invalid, "backslash");
}

#[test]
fn a_search_is_bounded_in_matches_and_in_their_length() {
    let line = format!("{0}needle{0}\n", "é".repeat(500));
    let found = reading::search(&head([("a", line.repeat(130))]), "needle").unwrap();
    assert_eq!((found.matches.len(), found.omitted), (MAX_SEARCH_MATCHES, 30));
    assert!(found.matches[0].text.contains("needle") && found.matches[0].text.chars().count() <= MAX_MATCH_CHARS + 1);
}

#[test]
fn a_secret_can_be_neither_read_nor_guessed() {
    let text = "key = 'sk-abcdefghij0123456789'";
    assert_eq!(read(text, None, None).unwrap().0, "key = '[redacted]'");
    check_search(text, "key", &["1: key = '[redacted]'"]);
    check_search(text, "sk-abc", &[]);
}
