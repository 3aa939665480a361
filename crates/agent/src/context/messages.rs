//! Turns any items into a conversation that every provider accepts.
//!
//! It starts and ends on the person's side, every call has one answer straight after it, ids are unique and plain,
//! and no message is empty. That holds after a stop, a crash or a change of provider too.

use std::collections::HashSet;

use serde_json::json;

use crate::{Image, Item, Thought, ToolCall};

/// With four digits, an id of our own has the nine letters and digits that the strictest servers demand.
pub(crate) const OWN_ID_PREFIX: &str = "flect";
const MAX_ID_BYTES: usize = 40;
const MAX_TOOL_NAME_BYTES: usize = 64;

const NO_RESULT: &str =
    "This call was interrupted. It may or may not have taken effect, so check before relying on it.";
const NO_REPLY: &str = "(My turn ended here.)";
const NO_IMAGES: &str = "\n[An image was left out because this model cannot see images.]";
const CARRY_ON: &str = "Carry on with the request.";
const RESULT_IMAGES: &str = "These images belong to the tool results above.";
const SUMMARY_HEADING: &str = "The conversation so far was replaced by the summary below. Read files again before you \
    change them. The next message repeats the person's latest request; do not redo what the summary says is done.";

pub(crate) enum Message {
    User {
        text: String,
        images: Vec<Image>,
    },
    Assistant {
        text: String,
        calls: Vec<ToolCall>,
        thoughts: Vec<Thought>,
    },
    /// One for each call of the message before, in order.
    Answers(Vec<Answer>),
}

pub(crate) struct Answer {
    pub id: String,
    pub name: String,
    pub text: String,
    pub failed: bool,
}

/// The model that will read the messages.
pub(crate) struct Reader<'a> {
    /// Its id, or `None` if it refuses even its own thoughts.
    pub thoughts_of: Option<&'a str>,
    pub takes_images: bool,
}

pub(crate) fn is_valid_id(id: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len()) && id.chars().all(is_plain)
}

pub(crate) fn sendable(items: &[Item], reader: &Reader) -> Vec<Message> {
    let mut writer = Writer { reader, messages: Vec::new(), ids: HashSet::new(), ends_in_note: false };
    for (position, item) in items.iter().enumerate() {
        match item {
            Item::User { text, images } => writer.user(text, images),
            Item::Note { text } => writer.user(&format!("[Note from Flect, not from the person] {text}"), &[]),
            Item::Summary { text, request, images } => {
                writer.user(&format!("{SUMMARY_HEADING}\n\n{text}"), &[]);
                writer.assistant("Understood.", Vec::new(), Vec::new());
                writer.user(if request.is_empty() { CARRY_ON } else { request }, images);
            }
            Item::Assistant { text, calls, model, thoughts } => {
                let own = reader.thoughts_of == Some(model.as_str());
                let sent: Vec<_> = calls.iter().map(|call| writer.plain_call(call, own)).collect();
                writer.assistant(text, sent.clone(), if own { thoughts.clone() } else { Vec::new() });
                writer.answers(calls, sent, &items[position + 1..]);
            }
            // A result is sent with its call, or not at all.
            Item::ToolResult { .. } | Item::Trim { .. } | Item::Unknown => {}
        }
        writer.ends_in_note = matches!(item, Item::Note { .. });
    }
    writer.hand_over();
    writer.messages
}

struct Writer<'a> {
    reader: &'a Reader<'a>,
    messages: Vec<Message>,
    ids: HashSet<String>,
    ends_in_note: bool,
}

impl Writer<'_> {
    /// Whether the model speaks next.
    fn is_models_turn(&self) -> bool {
        matches!(self.messages.last(), Some(Message::User { .. } | Message::Answers(_)))
    }

    fn hand_over(&mut self) {
        if !self.is_models_turn() {
            self.user(CARRY_ON, &[]);
        }
    }

    fn user(&mut self, text: &str, images: &[Image]) {
        let (text, images) = self.as_seen(text, images);
        // A note that opens a turn is part of the message that follows it.
        if let Some(Message::User { text: note, images: none }) = self.messages.last_mut().filter(|_| self.ends_in_note)
        {
            (*note, *none) = (format!("{note}\n\n{text}"), images);
        } else {
            // Many local models' templates fail unless the two sides alternate.
            if self.is_models_turn() {
                self.assistant(NO_REPLY, Vec::new(), Vec::new());
            }
            self.messages.push(Message::User { text, images });
        }
    }

    fn assistant(&mut self, text: &str, calls: Vec<ToolCall>, thoughts: Vec<Thought>) {
        let text = if text.trim().is_empty() { "" } else { text };
        if !text.is_empty() || !calls.is_empty() {
            self.hand_over();
            self.messages.push(Message::Assistant { text: text.to_owned(), calls, thoughts });
        }
    }

    fn answers(&mut self, stored: &[ToolCall], sent: Vec<ToolCall>, later: &[Item]) {
        let mut results: Vec<_> = later.iter().take_while(|item| !matches!(item, Item::Assistant { .. })).collect();
        let (mut answers, mut all_images) = (Vec::new(), Vec::new());
        for (stored, sent) in stored.iter().zip(sent) {
            let answers_it = |item: &&Item| matches!(item, Item::ToolResult { call_id, .. } if *call_id == stored.id);
            let result = results.iter().position(answers_it).map(|position| results.remove(position));
            let ((text, images), failed) = match result {
                Some(Item::ToolResult { text, images, failed, .. }) => (self.as_seen(text, images), *failed),
                _ => ((NO_RESULT.to_owned(), Vec::new()), true),
            };
            all_images.extend(images);
            answers.push(Answer { id: sent.id, name: sent.name, text, failed });
        }
        if !answers.is_empty() {
            self.messages.push(Message::Answers(answers));
        }
        // Most formats allow only text in a tool result.
        if !all_images.is_empty() {
            self.messages.push(Message::User { text: RESULT_IMAGES.to_owned(), images: all_images });
        }
    }

    fn as_seen(&self, text: &str, images: &[Image]) -> (String, Vec<Image>) {
        let text = if text.trim().is_empty() { "(no text)" } else { text };
        if self.reader.takes_images || images.is_empty() {
            (text.to_owned(), images.to_vec())
        } else {
            (format!("{text}{NO_IMAGES}"), Vec::new())
        }
    }

    fn plain_call(&mut self, call: &ToolCall, own: bool) -> ToolCall {
        let mut id = call.id.clone();
        let mut number = self.ids.len();
        while !is_valid_id(&id) || !self.ids.insert(id.clone()) {
            id = format!("{OWN_ID_PREFIX}{number:04}");
            number += 1;
        }
        let name: String = call.name.chars().filter(|letter| is_plain(*letter)).take(MAX_TOOL_NAME_BYTES).collect();
        ToolCall {
            id,
            name: if name.is_empty() { "unnamed".to_owned() } else { name },
            arguments: if call.arguments.is_object() { call.arguments.clone() } else { json!({}) },
            signature: call.signature.clone().filter(|_| own),
        }
    }
}

fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-')
}
