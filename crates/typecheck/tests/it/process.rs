//! The compiler's process: what it is given, and that it and its folder always go away.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant, SystemTime},
};

use flect_protocol::{ErrorCode, Tree};

use crate::support::*;

/// Takes the compiler minutes, in little memory: each line compares two large unions afresh.
fn slow_tree() -> Tree {
    let mut source = "type D = 0|1|2|3|4|5|6|7|8|9; type Many = `${D}${D}${D}${D}`;\n".to_owned();
    source += "type Patterns = `${D}${D}${D}${string}`; declare const many: Many;\n";
    for line in 0..5000 {
        source += &format!("const v{line}: Patterns | {line} = many;\n");
    }
    tree(&[("src/a.ts", source.as_str()), ("notes.md", "")])
}

/// The id of the compiler that runs from this cache.
fn running_from(cache: &Path) -> Option<String> {
    let listing =
        String::from_utf8(Command::new("ps").args(["-Aww", "-o", "pid=,args="]).output().unwrap().stdout).unwrap();
    let line = listing.lines().find(|line| line.contains(cache.file_name().unwrap().to_str().unwrap()))?;
    line.split_whitespace().next().map(String::from)
}

fn runs(cache: &Path) -> Vec<PathBuf> {
    fs::read_dir(cache.join("typecheck/runs")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Another process gives no event to wait for, so this keeps looking.
async fn until<T>(seconds: u64, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(seconds);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "it did not happen in {seconds} s");
        tokio::task::yield_now().await;
    }
}

async fn assert_nothing_is_left(cache: &Path) {
    until(10, || (running_from(cache).is_none() && runs(cache).is_empty()).then_some(())).await;
}

#[tokio::test]
async fn a_slow_check_times_out() {
    let cache = tempfile::tempdir().unwrap();
    let checker = offline_checker(cache.path()).await.with_time_limit(Duration::from_millis(300));
    assert_eq!(checker.check(&slow_tree(), None).await.unwrap_err().code, ErrorCode::TimedOut);
    assert_nothing_is_left(cache.path()).await;
}

#[tokio::test]
async fn it_runs_privately_and_is_killed_when_nobody_waits() {
    let cache = tempfile::tempdir().unwrap();
    let checker = offline_checker(cache.path()).await;
    checker.check(&tree(&[("a.ts", "")]), None).await.unwrap();
    let check = tokio::spawn(async move { checker.check(&slow_tree(), None).await });

    // This runtime has one thread, so getting here shows that the check does not block it.
    let id = until(60, || running_from(cache.path())).await;
    if cfg!(target_os = "linux") {
        assert_eq!(fs::read_to_string(format!("/proc/{id}/environ")).unwrap().len(), 0);
    }
    let folder = &runs(cache.path())[0];
    assert_eq!(fs::metadata(folder).unwrap().permissions().mode() & 0o777, 0o700);
    let mut names: Vec<_> = files_below(folder).iter().map(|path| path.file_name().unwrap().to_owned()).collect();
    names.sort();
    assert_eq!(names, ["a.ts", "assets.d.ts", "package.json", "tsconfig.json", "vitest.d.ts"]);

    check.abort();
    assert!(check.await.unwrap_err().is_cancelled());
    assert_nothing_is_left(cache.path()).await;
}

#[tokio::test]
async fn a_flood_of_errors_is_cut_at_a_whole_line() {
    let name = "n".repeat(200);
    let source = "0 satisfies '';\n".repeat(6000);
    let found = check(&[(&format!("{name}.ts"), &source)]).await;
    assert!((1000..6000).contains(&found.len()), "{}", found.len());
    assert!(found.iter().all(|error| error.ends_with("the expected type '\"\"'.")), "{:?}", found.last());
}

#[tokio::test]
async fn a_folder_left_by_a_killed_run_is_removed() {
    let abandoned = SHARED.join("cache/typecheck/runs/run-abandoned");
    fs::create_dir_all(&abandoned).unwrap();
    fs::File::open(&abandoned).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(check(&[("a.ts", "")]).await, CLEAN);
    assert!(!abandoned.exists());
}
