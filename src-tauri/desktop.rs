//! Opens the person's editor, file manager and browser.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use flect_controller::Desktop;
use flect_protocol::{ErrorCode, Problem, Result};
use futures::future::BoxFuture;

/// Each as a command and as a Mac application, in order of preference.
const EDITORS: [(&str, &str); 7] = [
    ("code", "Visual Studio Code"),
    ("cursor", "Cursor"),
    ("zed", "Zed"),
    ("codium", "VSCodium"),
    ("windsurf", "Windsurf"),
    ("subl", "Sublime Text"),
    ("webstorm", "WebStorm"),
];

/// The desktop as seen from a process with no window.
pub struct System;

impl Desktop for System {
    fn open_in_editor(&self, folder: &Path) -> Result<()> {
        let (program, arguments) = editor(folder)?;
        let mut child = Command::new(&program)
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .spawn()
            .map_err(|error| cannot_run(&program, error))?;
        std::thread::spawn(move || child.wait());
        Ok(())
    }

    fn open(&self, target: &OsStr) -> Result<()> {
        open::that_detached(target).map_err(|error| {
            Problem::unavailable(
                format!("No program opened {}: {error}.", target.display()),
                "Copy it and open it yourself.",
            )
        })
    }

    fn choose_folder(&self, _zip: bool) -> BoxFuture<'_, Result<Option<PathBuf>>> {
        Box::pin(async {
            Err(Problem::new(ErrorCode::Unsupported, "Only the window has a folder picker.", "Type the folder's path."))
        })
    }
}

/// The program and arguments that open `folder` in the first editor that is installed.
pub fn editor(folder: &Path) -> Result<(PathBuf, Vec<OsString>)> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let find = |(command, application): &(&str, &str)| {
        // An empty entry would mean the current folder, which may be a stranger's project.
        let on_path = std::env::split_paths(&search_path)
            .map(|place| place.join(command))
            .find(|path| path.is_absolute() && path.is_file());
        // Started from Finder, Flect has almost nothing on its PATH.
        let bundle = Path::new("/Applications").join(format!("{application}.app"));
        let through_finder = || {
            bundle.is_dir().then(|| ("/usr/bin/open".into(), vec!["-a".into(), bundle.clone().into(), folder.into()]))
        };
        on_path.map(|program| (program, vec![folder.into()])).or_else(through_finder)
    };
    EDITORS.iter().find_map(find).ok_or_else(|| {
        Problem::not_found(
            format!("Flect found none of these editors: {}.", EDITORS.map(|(_, name)| name).join(", ")),
            format!("Open {} in your own editor.", folder.display()),
        )
    })
}

pub fn cannot_run(program: &Path, error: impl std::fmt::Display) -> Problem {
    Problem::unavailable(
        format!("{} did not start: {error}.", program.display()),
        "Open the app's folder in the editor yourself.",
    )
}
