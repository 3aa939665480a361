use flect_protocol::InterfaceDocument;
use serde_json::{Value, json};

fn stack(id: &str, children: Vec<Value>) -> Value {
    json!({ "type": "stack", "id": id, "direction": "column", "gap": "md", "children": children })
}

fn divider(id: impl ToString) -> Value {
    json!({ "type": "divider", "id": id.to_string() })
}

/// The number of nodes, or the path at fault.
fn check(root: Value) -> Result<usize, String> {
    let read = InterfaceDocument::read(json!({ "version": 2, "name": "Home", "root": root }));
    read.map(|document| document.summary().nodes).map_err(|problem| problem.message.split(": ").next().unwrap().into())
}

#[test]
fn a_fault_is_named_by_its_path() {
    let second = |node| check(stack("root", vec![divider("a"), node])).unwrap_err();
    assert_eq!(second(divider("a")), "root.children[1].id");
    assert_eq!(second(divider("")), "root.children[1].id");
    assert_eq!(second(json!({ "type": "script", "id": "b" })), "root.children[1].type");
    assert_eq!(second(json!({ "type": "divider", "id": "b", "onclick": "x" })), "root.children[1].onclick");
    assert_eq!(second(json!({ "type": "text", "id": "b", "text": "Hi", "style": "huge" })), "root.children[1].style");
    assert_eq!(
        second(json!({ "type": "button", "id": "b", "label": "", "action": "shape" })),
        "root.children[1].label"
    );
    assert_eq!(
        second(json!({ "type": "button", "id": "b", "label": "Go", "action": "grant" })),
        "root.children[1].action"
    );
    assert_eq!(second(json!(["divider", "b"])), "root.children[1]");
    let old = InterfaceDocument::read(json!({ "version": 1, "name": "Home", "root": divider("a") }));
    assert_eq!(old.unwrap_err().message, "version: it must be 2.");
}

#[test]
fn ten_levels_and_a_hundred_nodes_are_the_limits() {
    let nested = |depth| (1..depth).fold(divider("leaf"), |inner, level| stack(&format!("s{level}"), vec![inner]));
    assert_eq!(check(nested(10)), Ok(10));
    assert_eq!(check(nested(11)), Err(format!("root{}", ".children[0]".repeat(10))));
    let wide = |count| stack("root", (1..count).map(divider).collect());
    assert_eq!(check(wide(100)), Ok(100));
    assert_eq!(check(wide(101)), Err("root.children[99]".into()));
}
