//! The SessionStart hook of Claude Code and Codex. The file is edited in place, so all else keeps its value and its order.

use std::{io, path::Path};

use flect_protocol::InstallState;
use jsonc_parser::{
    cst::{CstArray, CstObject, CstRootNode},
    json,
};
use serde_json::Value;

use super::{Installable, MARK, read, replace};

const EVENT: &str = "SessionStart";
const BOM: &str = "\u{feff}";

pub(super) struct Hook {
    host: &'static str,
    /// Codex trusts a hook by its hash, so this must stay the same from one version to the next.
    command: String,
}

impl Hook {
    pub fn new(executable: &Path, host: &'static str) -> Self {
        let quoted = executable.to_string_lossy().replace('\'', r"'\''");
        Self { host, command: format!("'{quoted}' context --host {host} # {MARK}") }
    }
}

impl Installable for Hook {
    fn state(&self, path: &Path) -> Result<InstallState, String> {
        let text = read(path).map_err(|error| format!("cannot be read: {error}"))?.unwrap_or_default();
        let text = text.trim_start_matches(BOM).trim();
        let settings: Value = serde_json::from_str(if text.is_empty() { "{}" } else { text })
            .map_err(|error| format!("is not valid JSON ({error})"))?;
        let has_room = settings.is_object()
            && settings.get("hooks").is_none_or(Value::is_object)
            && settings["hooks"].get(EVENT).is_none_or(Value::is_array);
        if !has_room {
            return Err(format!("has no place for a list at hooks.{EVENT}"));
        }
        // Readers take the last of two such keys, and an edit would go to the first.
        let root = CstRootNode::parse(text, &Default::default()).ok();
        let top = root.as_ref().and_then(CstRootNode::object_value);
        let hooks = top.as_ref().and_then(|top| top.object_value("hooks"));
        for (object, key) in [(top, "hooks"), (hooks, EVENT)] {
            let names = object.iter().flat_map(CstObject::properties).filter_map(|it| it.name()?.decoded_value().ok());
            if names.filter(|name| name == key).count() > 1 {
                return Err(format!("has the key {key} twice"));
            }
        }
        let groups = settings["hooks"][EVENT].as_array().into_iter().flatten();
        let commands =
            groups.filter_map(|group| group["hooks"].as_array()).flatten().filter_map(|hook| hook["command"].as_str());
        Ok(match commands.filter(|command| command.ends_with(MARK)).collect::<Vec<_>>()[..] {
            [] => InstallState::Absent,
            [only] if only == self.command => InstallState::Installed,
            _ => InstallState::Stale,
        })
    }

    fn install(&self, path: &Path) -> io::Result<()> {
        edit(path, |settings| {
            let groups = settings.object_value_or_set("hooks").array_value_or_set(EVENT);
            take_out(&groups);
            let command = self.command.as_str();
            groups.append(json!({
                "matcher": "startup|resume|clear|compact",
                "hooks": [{ "type": "command", "command": command, "timeout": 10 }]
            }));
        })
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        edit(path, |settings| {
            let hooks = settings.object_value_or_set("hooks");
            let groups = hooks.array_value_or_set(EVENT);
            take_out(&groups);
            if let Some(emptied) = hooks.get(EVENT).filter(|_| groups.elements().is_empty()) {
                emptied.remove();
            }
            if let Some(emptied) = settings.get("hooks").filter(|_| hooks.properties().is_empty()) {
                emptied.remove();
            }
        })
    }

    fn advice(&self, _: &Path) -> Option<String> {
        (self.host == "codex").then(|| "Codex runs it once you have trusted it in /hooks.".into())
    }
}

fn edit(path: &Path, change: impl FnOnce(&CstObject)) -> io::Result<()> {
    let text = read(path)?.filter(|text| !text.trim_start_matches(BOM).trim().is_empty()).unwrap_or("{}\n".into());
    let body = text.trim_start_matches(BOM);
    let root = CstRootNode::parse(body, &Default::default()).map_err(io::Error::other)?;
    change(&root.object_value_or_set());
    replace(path, &format!("{}{root}", &text[..text.len() - body.len()]))
}

/// Removes Flect's hooks, and each group that held nothing else.
fn take_out(groups: &CstArray) {
    for group in groups.elements() {
        let Some(hooks) = group.as_object().and_then(|group| group.array_value("hooks")) else { continue };
        let command = |hook: &CstObject| hook.get("command")?.value()?.as_string_lit()?.decoded_value().ok();
        let all = hooks.elements();
        let own = all
            .iter()
            .filter_map(|hook| hook.as_object())
            .filter(|hook| command(hook).is_some_and(|it| it.ends_with(MARK)));
        match own.collect::<Vec<_>>() {
            own if !own.is_empty() && own.len() == all.len() => group.remove(),
            own => own.into_iter().for_each(CstObject::remove),
        }
    }
}
