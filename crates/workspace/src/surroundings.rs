//! What a build needs from a workspace that no revision holds: ignored files, `VITE_` values and pinned versions.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
    sync::LazyLock,
};

use flect_protocol::{File, Result, WorkspaceId, WorkspacePath};
use flect_store::Database;
use parking_lot::Mutex;
use regex::{Captures, Regex};
use tokio::sync::watch;

use crate::{file, folder::read_ignored};

const PREFIX: &str = "VITE_";
/// What lies in these is meant for the browser. Any other ignored file stays out of the app's, and so the model's, reach.
const FOR_THE_BROWSER: [&str; 2] = ["src/", "public/"];

pub struct Surroundings {
    root: PathBuf,
    workspace: WorkspaceId,
    database: Database,
    /// The ignored files that builds have used.
    used: Mutex<BTreeSet<String>>,
    changes: watch::Sender<()>,
}

impl Surroundings {
    pub(crate) fn new(root: PathBuf, workspace: WorkspaceId, database: Database) -> Self {
        Self { root, workspace, database, used: Mutex::default(), changes: watch::Sender::default() }
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// `paths` have changed on disk.
    pub(crate) fn notice(&self, paths: &BTreeSet<String>) {
        let is_used = |path: &String| variable_files(false).contains(path) || self.used.lock().contains(path);
        if paths.iter().any(is_used) {
            self.changes.send_replace(());
        }
    }

    pub fn ignored_file(&self, path: &WorkspacePath) -> Option<File> {
        FOR_THE_BROWSER.iter().find(|folder| path.starts_with(**folder))?;
        read_ignored(&self.root, path).inspect(|_| _ = self.used.lock().insert(path.to_string()))
    }

    /// A value may refer to an earlier `VITE_` one, and never to another variable or to Flect's own environment.
    pub fn variables(&self, production: bool) -> BTreeMap<String, String> {
        static LINE: LazyLock<Regex> = LazyLock::new(|| {
            let value = r#"(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|([^#\r\n]*))"#;
            Regex::new(&format!(r"(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*{value}")).expect("it is valid")
        });
        static REFERENCE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\\\$|\$\{(\w+)\}|\$(VITE_\w+)").expect("it is valid"));
        let mut variables = BTreeMap::<String, String>::new();
        for name in variable_files(production) {
            let path = self.root.join(name);
            let Some(source) = path.is_file().then(|| fs::read(path).ok()).flatten().map(|bytes| file(bytes.into()))
            else {
                continue;
            };
            for line in
                LINE.captures_iter(&source.text().replace("\r\n", "\n")).filter(|line| line[1].starts_with(PREFIX))
            {
                let value = match (line.get(2), line.get(3).or(line.get(4))) {
                    (Some(escaped), _) => escaped.as_str().replace("\\n", "\n"),
                    (_, Some(quoted)) => quoted.as_str().to_owned(),
                    _ => line[5].trim().to_owned(),
                };
                let meaning = |found: &Captures| match found.get(1).or(found.get(2)) {
                    Some(name) => variables.get(name.as_str()).cloned().unwrap_or_default(),
                    None => "$".to_owned(),
                };
                let value = REFERENCE.replace_all(&value, meaning).into_owned();
                variables.insert(line[1].to_owned(), value);
            }
        }
        variables
    }

    pub fn pins(&self) -> Result<Vec<(String, String)>> {
        self.database.read(|connection| {
            let mut query = connection.prepare("SELECT wanted, release FROM pins WHERE workspace = ?1")?;
            query.query_map([self.workspace.0], |row| row.try_into())?.collect()
        })
    }

    pub fn keep_pins(&self, pins: &[(String, String)]) -> Result<()> {
        self.database.write(|transaction| {
            let mut insert = transaction.prepare_cached("INSERT OR IGNORE INTO pins VALUES (?1, ?2, ?3)")?;
            pins.iter().try_for_each(|(wanted, release)| insert.execute((self.workspace.0, wanted, release)).map(drop))
        })
    }
}

/// A later one wins.
fn variable_files(production: bool) -> [String; 4] {
    let mode = if production { "production" } else { "development" };
    [".env".into(), ".env.local".into(), format!(".env.{mode}"), format!(".env.{mode}.local")]
}
