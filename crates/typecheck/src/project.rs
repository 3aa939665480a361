//! The private folder that one check runs in. It is removed when the check ends.

use std::{
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use tempfile::TempDir;

use crate::{declarations::AMBIENT, packages::Typings, sources::Sources, toolchain::Tools, tsconfig};

/// No file of the app is copied below `node_modules`, so none can replace what is here.
const OWN_FOLDER: &str = "node_modules/.flect";
/// A folder this old was left by a Flect that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

pub struct Project {
    folder: TempDir,
    compiler: PathBuf,
    pub sources: Sources,
}

impl Project {
    pub fn write(runs: &Path, sources: Sources, tools: &Tools, typings: &Typings) -> io::Result<Self> {
        fs::create_dir_all(runs)?;
        remove_abandoned(runs);
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("run-").permissions(private).tempdir_in(runs.canonicalize()?)?;
        let project = Self { folder, compiler: tools.compiler.clone(), sources };
        project.fill(tools, typings)?;
        Ok(project)
    }

    pub fn root(&self) -> String {
        self.folder.path().display().to_string()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.compiler);
        command.args(["--pretty", "false", "--project"]).arg(format!("{OWN_FOLDER}/tsconfig.json"));
        command.current_dir(self.folder.path()).env_clear();
        command
    }

    fn fill(&self, tools: &Tools, typings: &Typings) -> io::Result<()> {
        let tree = &self.sources.tree;
        // Without one, the compiler would consult a `package.json` in some folder above.
        fs::write(
            self.place("package.json")?,
            tree.get("package.json").map_or("{}".into(), |file| file.text()).as_bytes(),
        )?;
        for path in &self.sources.files {
            fs::write(self.place(path)?, tree[path].text().as_bytes())?;
        }
        for (path, bytes) in &typings.files {
            fs::write(self.place(&format!("node_modules/{path}"))?, bytes)?;
        }
        for (path, installed) in tools.declarations.iter().chain(&tools.manifests) {
            fs::copy(installed, self.place(&format!("node_modules/{path}"))?)?;
        }
        for (name, text) in AMBIENT {
            fs::write(self.place(&format!("{OWN_FOLDER}/{name}"))?, text)?;
        }

        let root = self.root();
        // The app comes first, so that its own declaration of `*.svg`, say, wins.
        let files: Vec<_> = (self.sources.files.iter().map(|path| format!("{root}/{path}")))
            .chain(
                tools
                    .declarations
                    .keys()
                    .chain(typings.files.keys().filter(|path| path.ends_with("ts")))
                    .map(|path| format!("{root}/node_modules/{path}")),
            )
            .chain(AMBIENT.iter().map(|(name, _)| format!("{root}/{OWN_FOLDER}/{name}")))
            .collect();
        fs::write(
            self.place(&format!("{OWN_FOLDER}/tsconfig.json"))?,
            tsconfig::for_app(&self.sources.tsconfig, &root, &files).to_string(),
        )
    }

    /// The full path of a file, whose folder now exists.
    fn place(&self, path: &str) -> io::Result<PathBuf> {
        let path = self.folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        Ok(path)
    }
}

/// Failure only leaves the folder for the next check, so it is not reported.
fn remove_abandoned(runs: &Path) {
    for entry in fs::read_dir(runs).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|modified| modified.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
