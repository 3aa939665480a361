//! The board's results as tab-separated lines or as JSON. Programs read both, so no list of records is ever cut.

use flect_protocol::{Attempt, Result};
use serde::{Deserialize, Deserializer, de::IgnoredAny};
use serde_json::Value;

use crate::{
    Printed, Style,
    output::{items, present},
};

/// For a result as the open app wrote it.
pub(crate) fn print_json(command: &str, json: String, style: Style) -> Result<Printed> {
    let text = match command {
        _ if style.json => json + "\n",
        "board.list" => cards(&mut serde_json::Deserializer::from_str(&json))?,
        _ => return print(command, serde_json::from_str(&json).or_fail("read the result")?, style),
    };
    Ok(Printed { text, exit_code: 0 })
}

pub(crate) fn print(command: &str, result: Value, style: Style) -> Result<Printed> {
    if style.json {
        return Ok(Printed { text: result.to_string() + "\n", exit_code: 0 });
    }
    let each = |list: &Value, line: fn(&Value) -> String| items(list).map(line).collect::<String>();
    let record = || each(&result["approvals"], approval) + &each(&result["messages"], message);
    let text = match command {
        "task.list" => each(&result, task),
        "task.show" => task(&result["task"]) + &each(&result["runs"], run) + &record(),
        "run.show" => run(&result["run"]) + &record(),
        "approval.list" => each(&result, approval),
        "approval.resolve" => approval(&result),
        "board.list" => cards(&result)?,
        "board.diff" => {
            let omitted = Some(&result["omitted"]).filter(|count| **count != 0);
            each(&result["files"], patch)
                + &omitted.map(|count| line(&["omitted", &format!("{count} more files")])).unwrap_or_default()
        }
        "board.preview" => return Ok(style.print(present(command, result), 0)),
        "council.start" | "build.start" => {
            let turns = ["turns", "build_turns", "review_turns"].map(|list| each(&result[list], turn)).concat();
            line(&[word(&result["card_id"]), word(&result["column"])])
                + &turns
                + &line(&["summary", word(&result["summary"])])
        }
        "validate" => {
            line(&["ok", word(&result["workflow"])]) + &each(&result["notes"], |note| line(&["note", word(note)]))
        }
        "doctor" => each(&result, |it| line(&["status", "check", "detail"].map(|field| word(&it[field])))),
        _ => CardLine::deserialize(&result).or_fail("read the card")?.line(),
    };
    Ok(Printed { text, exit_code: 0 })
}

fn task(it: &Value) -> String {
    line(&[word(&it["id"]), &capital(&it["status"]), word(&it["source"]), word(&it["title"])])
}

fn run(it: &Value) -> String {
    line(&[word(&it["id"]), word(&it["agent"]), &capital(&it["status"]), &format!("task:{}", word(&it["task_id"]))])
}

fn approval(it: &Value) -> String {
    let run = format!("run:{}", word(&it["run_id"]));
    line(&[word(&it["id"]), word(&it["status"]), &capital(&it["risk"]), &run, word(&it["reason"])])
}

fn cards<'a>(list: impl Deserializer<'a, Error = serde_json::Error>) -> Result<String> {
    Ok(Vec::<CardLine>::deserialize(list).or_fail("read the cards")?.iter().map(CardLine::line).collect())
}

/// Only what a line shows, so that a long list is read without building the rest.
#[derive(Deserialize)]
struct CardLine {
    task: TaskName,
    column: String,
    assignments: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
struct TaskName {
    id: String,
    title: String,
}

impl CardLine {
    fn line(&self) -> String {
        line(&[&self.task.id, &self.column, &self.task.title, &format!("assignments:{}", self.assignments.len())])
    }
}

fn message(it: &Value) -> String {
    line(&["message", word(&it["channel"]), word(&it["sender"]), word(&it["body"])])
}

fn turn(it: &Value) -> String {
    line(&[word(&it["run_id"]), word(&it["agent"]), &capital(&it["status"]), word(&it["role"])])
}

fn patch(it: &Value) -> String {
    let hunks = it["patch"]
        .as_str()
        .unwrap_or("Not shown: it is binary or very large, or only its mode changed.")
        .lines()
        .map(|text| text.split('\t').map(plain).collect::<Vec<_>>().join("\t") + "\n");
    line(&[word(&it["kind"]), word(&it["path"])]) + &hunks.collect::<String>()
}

fn line(fields: &[&str]) -> String {
    fields.iter().map(|field| plain(field)).collect::<Vec<_>>().join("\t") + "\n"
}

/// With nothing that would end a field or a line, reorder it, or give a terminal an order.
pub(super) fn plain(text: &str) -> String {
    text.replace(|it: char| it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), " ")
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn capital(value: &Value) -> String {
    let (first, rest) = word(value).split_at_checked(1).unwrap_or_default();
    first.to_uppercase() + rest
}
