//! The sandbox is tested here, beside its user, which saves linking one more binary.

use std::time::Duration;

use flect_sandbox::{Limits, Sandbox};

use crate::support::on_large_stack;

/// Calls a function with this body, and then proves that the sandbox still answers.
#[track_caller]
fn check(body: &str, time: Duration, expected: Result<&str, &str>) {
    let outcome = on_large_stack(|| {
        let sandbox = Sandbox::new(Limits { memory_bytes: 32 << 20, time }).unwrap();
        sandbox.run(&format!("globalThis.work = (input) => {{ {body} }}; globalThis.echo = (text) => text;")).unwrap();
        let outcome = sandbox.call("work", r#"{"name": "é😀"}"#).map_err(|failure| failure.to_string());
        assert_eq!(sandbox.call("echo", r#""alive""#).unwrap(), "alive");
        outcome
    });
    assert_eq!(outcome.as_deref().map_err(String::as_str), expected, "{body}");
}

const AMPLE: Duration = Duration::from_secs(20);

#[test]
fn a_call_gives_its_answer_or_why_there_is_none() {
    check("return input.name", AMPLE, Ok("é😀"));
    check("return Promise.resolve().then(() => 'later')", AMPLE, Ok("later"));
    check("throw new Error('no')", AMPLE, Err("no"));
    check("return Promise.reject(new Error('not later'))", AMPLE, Err("not later"));
}

#[test]
fn there_is_no_way_out() {
    let names = "['fetch', 'require', 'process', 'std', 'os', 'setTimeout', 'XMLHttpRequest']";
    check(&format!("return {names}.filter((name) => name in globalThis).join()"), AMPLE, Ok(""));
}

#[test]
fn endless_work_is_stopped() {
    for body in [
        "for (;;) try { for (;;); } catch {}",
        "const again = () => { Promise.resolve().then(again) }; again(); return new Promise(() => {})",
        "return String(/^(a+)+$/.test('a'.repeat(64) + '!'))",
    ] {
        check(body, Duration::from_millis(300), Err("it ran for more than 300 ms"));
    }
}

#[test]
fn stack_and_memory_are_bounded() {
    check("const down = () => down() + 1; return down()", AMPLE, Err("Maximum call stack size exceeded"));
    check("const all = []; for (;;) all.push(new ArrayBuffer(1 << 20))", AMPLE, Err("out of memory"));
}
