use std::path::Path;

use flect_cli::is_desktop_launch;

#[test]
fn the_committed_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(path, flect_cli::reference()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == flect_cli::reference(), "run the tests with UPDATE_GENERATED=1");
}

#[test]
fn every_command_and_argument_has_help() {
    let reference = flect_cli::reference();
    assert_eq!(reference.lines().filter(|line| line.ends_with(": .")).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn only_launchd_starting_a_bundle_is_a_desktop_launch() {
    let bundled = Path::new("/Applications/Flect.app/Contents/MacOS/flect");
    assert!(is_desktop_launch(bundled, 1));
    assert!(!is_desktop_launch(bundled, 4242));
    assert!(!is_desktop_launch(Path::new("/usr/bin/flect"), 1));
    assert!(!is_desktop_launch(Path::new("/opt/Flect/Contents/MacOS/flect"), 1));
}
