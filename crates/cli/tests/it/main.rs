use std::path::Path;

use flect_cli::is_desktop_launch;

#[test]
fn only_launchd_starting_a_bundle_is_a_desktop_launch() {
    let bundled = Path::new("/Applications/Flect.app/Contents/MacOS/flect");
    assert!(is_desktop_launch(bundled, 1));
    assert!(!is_desktop_launch(bundled, 4242));
    assert!(!is_desktop_launch(Path::new("/usr/bin/flect"), 1));
    assert!(!is_desktop_launch(Path::new("/opt/Flect/Contents/MacOS/flect"), 1));
}
