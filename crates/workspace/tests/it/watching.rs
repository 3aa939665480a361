use std::{fs, io::Write, time::Duration};

use crate::support::{App, Home};

/// Does `work` to a folder that holds `a.txt` and `src/b.txt`, and expects exactly one revision from it.
#[track_caller]
fn check(work: impl FnOnce(&Home), expected: &[&str]) {
    let app = App::with(&[("a.txt", "old"), ("src/b.txt", "b")]);
    work(&app.home);
    crate::support::wait(app.heads(), |head| crate::support::describe(&head.tree) == expected);
    app.wait_for_quiet();
    let revisions = app.revisions();
    assert_eq!(revisions.len(), 3, "{revisions:?}");
}

fn rename(home: &Home, from: &str, to: &str) {
    fs::rename(home.project.join(from), home.project.join(to)).unwrap();
}

#[test]
fn a_save_in_place() {
    check(|home| home.save("a.txt", "new"), &["a.txt=new", "src/b.txt=b"]);
}

#[test]
fn a_save_that_empties_the_file() {
    check(|home| home.save("a.txt", ""), &["a.txt=", "src/b.txt=b"]);
}

#[test]
fn a_save_by_rename() {
    for temporary in ["a.txt.tmp.4242.1", "a.txt___jb_tmp___", ".goutputstream-X1", "sedAb12Cd"] {
        let save = |home: &Home| {
            home.save(temporary, "new");
            rename(home, temporary, "a.txt");
        };
        check(save, &["a.txt=new", "src/b.txt=b"]);
    }
}

#[test]
fn a_save_as_vim_does_it() {
    let save = |home: &Home| {
        home.save(".a.txt.swp", "swap");
        home.save("4913", "");
        fs::remove_file(home.project.join("4913")).unwrap();
        rename(home, "a.txt", "a.txt~");
        home.save("a.txt", "new");
        fs::remove_file(home.project.join("a.txt~")).unwrap();
    };
    check(save, &["a.txt=new", "src/b.txt=b"]);
}

// Only inotify tells whether a file is still open.
#[cfg(target_os = "linux")]
#[test]
fn a_slow_writer_is_waited_for() {
    let write_slowly = |home: &Home, name: &str| {
        let mut file = fs::File::create(home.project.join(name)).unwrap();
        file.write_all(b"ne").unwrap();
        // The stall is the input: several times the pause that ends a batch.
        std::thread::sleep(Duration::from_millis(300));
        file.write_all(b"w").unwrap();
    };
    check(|home| write_slowly(home, "a.txt"), &["a.txt=new", "src/b.txt=b"]);
    let by_rename = |home: &Home| {
        write_slowly(home, "sedAb12Cd");
        rename(home, "sedAb12Cd", "a.txt");
    };
    check(by_rename, &["a.txt=new", "src/b.txt=b"]);
}

#[test]
fn a_file_that_is_never_closed_arrives_in_the_end_and_holds_nothing_back() {
    let app = App::with(&[("a.txt", "old")]);
    let mut log = fs::File::create(app.root.join("log.txt")).unwrap();
    log.write_all(b"line").unwrap();
    app.save("a.txt", "new");
    app.wait_for("log.txt", Some("line"));
    assert_eq!(app.files(), ["a.txt=new", "log.txt=line"]);
}

#[test]
fn folders_come_go_and_move() {
    check(|home| home.save("new/deep/c.txt", "c"), &["a.txt=old", "new/deep/c.txt=c", "src/b.txt=b"]);
    check(|home| fs::remove_dir_all(home.project.join("src")).unwrap(), &["a.txt=old"]);
    check(|home| rename(home, "src", "lib"), &["a.txt=old", "lib/b.txt=b"]);
    check(|home| rename(home, "src", "../elsewhere"), &["a.txt=old"]);
    let turn_into_folder = |home: &Home| {
        fs::remove_file(home.project.join("a.txt")).unwrap();
        home.save("a.txt/inner", "i");
    };
    check(turn_into_folder, &["a.txt/inner=i", "src/b.txt=b"]);
}

#[test]
fn a_folder_is_still_followed_after_it_is_made_moved_or_made_again() {
    let app = App::with(&[]);
    app.save("one/deep/a.txt", "1");
    app.save("one/deep/a.txt", "2");
    rename(&app.home, "one", "two");
    app.wait_for("two/deep/a.txt", Some("2"));
    app.save("two/deep/a.txt", "3");
    fs::remove_dir_all(app.root.join("two")).unwrap();
    app.save("two/deep/a.txt", "4");
    app.save("two/deep/a.txt", "5");
    app.turn("Add", &[crate::support::write("three/b.txt", "1")]);
    app.save("three/b.txt", "2");
    assert_eq!(app.files(), ["three/b.txt=2", "two/deep/a.txt=5"]);
}

#[cfg(target_os = "linux")]
#[test]
fn no_revision_in_a_burst_holds_half_a_file() {
    let version = |number: usize| format!("{number:04}").repeat(16_000);
    let app = App::with(&[("a.txt", &version(0))]);
    for number in 1..=300 {
        let mut file = fs::File::create(app.root.join("a.txt")).unwrap();
        version(number).as_bytes().chunks(4000).for_each(|part| file.write_all(part).unwrap());
    }
    app.wait_for("a.txt", Some(&version(300)));
    for files in app.revisions() {
        let text = files[0].strip_prefix("a.txt=").unwrap();
        assert!(text.len() == 64_000 && text == text[..4].repeat(16_000), "{} bytes", text.len());
    }
    assert_eq!(app.titles(), ["Opened the folder", "Edited a.txt"]);
}

#[test]
fn saves_in_one_sitting_share_an_entry() {
    let app = App::with(&[("a.txt", "1"), ("b.txt", "1")]);
    app.save("a.txt", "2");
    app.save("a.txt", "3");
    assert_eq!(app.titles(), ["Opened the folder", "Edited a.txt"]);
    app.save("b.txt", "2");
    assert_eq!(app.titles(), ["Opened the folder", "Edited files outside Flect"]);
    app.bookmark(app.entries()[1].id, true).unwrap();
    app.save("b.txt", "3");
    assert_eq!(app.titles(), ["Opened the folder", "Edited files outside Flect", "Edited b.txt"]);
}

#[test]
fn a_branch_switch_is_one_revision() {
    for count in [2, 200] {
        let home = Home::new();
        let save_all =
            |text| (0..count).for_each(|number| home.save(&format!("src/{}/{number}.txt", number % 7), text));
        save_all("main");
        home.commit_all();
        home.git(&["switch", "--create", "other"]);
        save_all("other");
        home.commit_all();
        let app = home.open();
        for branch in ["main", "other", "main"] {
            app.home.git(&["switch", branch]);
            crate::support::wait(app.heads(), |head| {
                head.tree.len() == count && head.tree.values().all(|file| file.text() == branch)
            });
            app.flush().unwrap();
        }
        assert_eq!(app.head().revision.0, 4);
        assert_eq!(app.titles()[1..], ["Switched branch"; 3]);
    }
}
