//! A snapshot's nodes as indented lines, which cost a model a quarter of what their JSON does.

use std::fmt::Write;

use flect_protocol::{Attempt, Node, Result};
use serde_json::Value;

pub(super) const LEGEND: &str = "A snapshot's lines are: role id \"name\" path:line [in path:line, where its component \
    is used]. A place omits what it shares with the last. What is inside an offscreen node is too, unless onscreen.";

/// One line of JSON without the fields that hold nothing, and then the nodes.
pub(super) fn text(mut snapshot: Value) -> Result<String> {
    let mut nodes: Vec<Node> = serde_json::from_value(snapshot["nodes"].take()).or_fail("read the snapshot")?;
    inherit_offscreen(&mut nodes);
    for pointer in ["", "/viewport"] {
        if let Some(Value::Object(fields)) = snapshot.pointer_mut(pointer) {
            fields.retain(|name, value| name == "sequence" || !(value.is_null() || *value == 0 || *value == false));
        }
    }
    Ok(snapshot.to_string() + &lines(&nodes))
}

/// Most of a long page is out of view, so a node says where it is only if its parent is not there.
fn inherit_offscreen(nodes: &mut [Node]) {
    let mut parents = Vec::new();
    for node in nodes.iter_mut().filter(|node| node.role != "folded") {
        while parents.pop_if(|(depth, _)| *depth >= node.depth).is_some() {}
        let is_inherited = parents.last().is_some_and(|(_, is_offscreen)| *is_offscreen);
        let all = node.states.take().unwrap_or_default();
        let (own, mut states): (Vec<_>, Vec<_>) = all.split_whitespace().partition(|state| *state == "offscreen");
        let is_offscreen = !own.is_empty();
        states.extend((is_offscreen != is_inherited).then_some(if is_offscreen { "offscreen" } else { "onscreen" }));
        node.states = Some(states.join(" ")).filter(|states| !states.is_empty());
        parents.push((node.depth, is_offscreen));
    }
}

/// Neighbours that one place in the source drew share a line.
fn lines(nodes: &[Node]) -> String {
    let (mut text, mut last_source, mut last_use) = (String::new(), "", "");
    let are_alike = |a: &Node, b: &Node| {
        (a.depth, &a.role, &a.source, &a.used_at) == (b.depth, &b.role, &b.source, &b.used_at) && a.source.is_some()
    };
    for run in nodes.chunk_by(are_alike) {
        let Node { depth, role, source, used_at, .. } = &run[0];
        let _ = write!(text, "\n{}{}", " ".repeat((*depth as usize).min(64)), word(role));
        for Node { id, name, value, states, .. } in run {
            let _ = write!(text, " {}", word(id));
            let _ = name.as_deref().map(|name| write!(text, " {}", Value::from(name)));
            let _ = value.as_deref().map(|value| write!(text, " ={}", Value::from(value)));
            let _ = states.as_deref().map(|states| write!(text, " [{}]", word(states)));
        }
        let _ = source.as_deref().map(|place| write!(text, " {}", shortened(place, &mut last_source)));
        let _ = used_at.as_deref().map(|place| write!(text, " in {}", shortened(place, &mut last_use)));
    }
    text
}

/// A `path:line:column` without its column, or what it shares with the `last` path.
fn shortened<'a>(place: &'a str, last: &mut &'a str) -> String {
    let Some((path, line)) = place.rsplit_once(':').and_then(|(rest, _)| rest.rsplit_once(':')) else {
        return word(place);
    };
    let before = std::mem::replace(last, path);
    word(&match path.rsplit_once('/').zip(before.rsplit_once('/')) {
        _ if path == before => format!(":{line}"),
        Some(((folder, name), (last_folder, _))) if folder == last_folder => format!("./{name}:{line}"),
        _ => format!("{path}:{line}"),
    })
}

/// The page chooses these, and must not be able to start a line.
fn word(text: &str) -> String {
    flect_protocol::limits::one_line(text, text.len())
}
