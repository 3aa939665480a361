//! Installs the command-line link and coding agents' context. Whatever is not Flect's own is never replaced.

mod hook;
mod link;
mod plugin;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use flect_protocol::{AgentHost, Attempt, InstallState, Integration, Problem, Result, SetupStatus};

const HOSTS: [AgentHost; 3] = [AgentHost::Claude, AgentHost::Codex, AgentHost::Opencode];
/// Marks what Flect has written.
const MARK: &str = "managed by flect setup";

/// One thing that can be installed. An error from `state` says what is in the way.
trait Installable {
    fn state(&self, path: &Path) -> Result<InstallState, String>;
    fn install(&self, path: &Path) -> io::Result<()>;
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// What is left for the person to do once it is installed.
    fn advice(&self, _path: &Path) -> Option<String> {
        None
    }
}

pub fn status() -> Result<SetupStatus> {
    let describe = |host| locate(host).map(|(path, it)| describe(host, &path, &*it));
    Ok(SetupStatus {
        shell: describe(None)?,
        agents: HOSTS.into_iter().map(Some).map(describe).collect::<Result<_>>()?,
    })
}

/// Without a `host`, the command-line link.
pub fn set(host: Option<AgentHost>, installed: bool) -> Result<Integration> {
    let (path, it) = locate(host)?;
    let state = it.state(&path).map_err(|why| {
        Problem::conflict(
            format!("{} {why}, so it was left as it is.", path.display()),
            "Correct it or move it, then try again.",
        )
    })?;
    let changed = match (installed, state) {
        (true, InstallState::Installed) | (false, InstallState::Absent) => Ok(()),
        (true, _) => it.install(&path),
        (false, _) => it.remove(&path),
    };
    changed.or_fail(format_args!("change {}", path.display()))?;
    Ok(describe(host, &path, &*it))
}

fn describe(host: Option<AgentHost>, path: &Path, it: &dyn Installable) -> Integration {
    let (state, note) = match it.state(path) {
        Ok(state) => (state, it.advice(path).filter(|_| state == InstallState::Installed)),
        Err(why) => (InstallState::Conflict, Some(format!("It {why}."))),
    };
    Integration { host, state, path: path.display().to_string(), note }
}

fn locate(host: Option<AgentHost>) -> Result<(PathBuf, Box<dyn Installable>)> {
    let home =
        dirs::home_dir().ok_or_else(|| Problem::unavailable("Flect cannot find your home folder.", "Set HOME."))?;
    let executable = std::env::current_exe().and_then(fs::canonicalize).or_fail("find its own executable")?;
    let folder = |variable, usual| {
        std::env::var_os(variable).filter(|folder| !folder.is_empty()).map_or_else(|| home.join(usual), PathBuf::from)
    };
    Ok(match host {
        None => (home.join(".local/bin/flect"), Box::new(link::Link { executable })),
        Some(AgentHost::Claude) => (
            folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json"),
            Box::new(hook::Hook::new(&executable, "claude")),
        ),
        Some(AgentHost::Codex) => {
            (folder("CODEX_HOME", ".codex").join("hooks.json"), Box::new(hook::Hook::new(&executable, "codex")))
        }
        Some(AgentHost::Opencode) => (
            folder("XDG_CONFIG_HOME", ".config").join("opencode/plugins/flect.js"),
            Box::new(plugin::Plugin::new(&executable)),
        ),
    })
}

/// `None` if there is no such file.
fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some),
    }
}

/// Replaces the file in one step. It keeps its mode, and a link to it stays a link.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = match fs::read_link(path) {
        Ok(target) => fs::canonicalize(path).unwrap_or_else(|_| path.with_file_name(target)),
        Err(_) => path.to_owned(),
    };
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(existing) = fs::metadata(&path) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file().sync_all()?;
    Ok(draft.persist(&path).map(drop)?)
}
