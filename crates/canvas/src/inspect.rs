//! Seeing and using a canvas. A page can say anything, so each answer is redacted, bounded and checked here.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use flect_compiler::StaticText;
use flect_protocol::{
    Action, ActionResult, Actions, CheckResult, Element, ErrorCode, Finding, Image, InvokeAction, Node, Outline,
    Problem, Question, REDACTED, Result, RevisionId, Screenshot, Snapshot,
    limits::{MAX_IMAGE_BYTES, MAX_SNAPSHOT_BYTES, shorten},
    redact,
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{
    Canvas, Show,
    page::{Answer, diagnose},
};

const PATIENCE: Duration = Duration::from_secs(20);
const PATIENCE_WITH_A_PERSON: Duration = Duration::from_secs(600);
const MAX_TEXT_CHARS: usize = 600;
const MAX_NAME_CHARS: usize = 100;
const MAX_LABEL_CHARS: usize = 48;
const MAX_LIST_ITEMS: usize = 500;
const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

impl Canvas {
    pub async fn snapshot(&self, node: Option<String>) -> Result<Snapshot> {
        self.outline(node, false).await
    }

    pub async fn actions(&self) -> Result<Actions> {
        let Snapshot { revision, mut page } = self.outline(None, true).await?;
        for node in page.nodes.iter_mut().filter(|node| is_available(node)) {
            node.states = Some(node.states.take().map_or("available".into(), |states| format!("available {states}")));
        }
        Ok(Actions { revision, actions: page.nodes, omitted: page.omitted })
    }

    pub async fn action(&self, id: &str) -> Result<Action> {
        let Actions { revision, actions, .. } = self.actions().await?;
        let action = match actions.into_iter().find(|node| node.id == id || node.name.as_deref() == Some(id)) {
            Some(listed) => listed,
            // It may be in a fold, or among those that did not fit.
            None => (self.outline(Some(id.to_owned()), true).await?.page.nodes.into_iter())
                .find(|node| node.id == id)
                .ok_or_else(|| {
                    Problem::not_found(format!("{} is not a control.", shorten(id, 80)), "List the actions.")
                })?,
        };
        Ok(Action { revision, available: is_available(&action), action })
    }

    pub async fn element(&self, target: String) -> Result<Element> {
        let answer = self.ask(Question::Element { target }, PATIENCE).await?;
        complete(&answer.show, answer.read()?)
    }

    pub async fn invoke(&self, action: &InvokeAction) -> Result<ActionResult> {
        let question = Question::Act { id: action.id.clone(), value: action.value.clone(), key: action.key.clone() };
        // On the person's own canvas the app may ask them to confirm.
        let patience = if self.is_hidden { PATIENCE } else { PATIENCE_WITH_A_PERSON };
        let answer = self.ask_of(action.revision, question, patience).await?;
        let dialogs = if answer.value.is_some() { answer.read()? } else { Vec::new() };
        let page = self.snapshot(None).await.ok().map(|snapshot| snapshot.page);
        Ok(ActionResult { revision: answer.show.revision, dialogs, diagnostics: answer.diagnostics, page })
    }

    pub async fn screenshot(&self) -> Result<Screenshot> {
        let answer = self.ask(Question::Texts, PATIENCE).await?;
        let texts = answer.value.as_ref().and_then(Value::as_array).ok_or_else(interrupted)?;
        let secret = texts
            .iter()
            .enumerate()
            .filter(|(_, text)| text.as_str().is_some_and(|text| redact(text).contains(REDACTED)));
        let secret: Vec<_> = secret.map(|(index, _)| index).collect();
        let _covered = Covered(self);
        self.ask(Question::Cover { texts: secret }, PATIENCE).await?;
        let png = match self.camera.get() {
            Some(camera) => {
                let (sender, picture) = oneshot::channel();
                camera(sender);
                tokio::time::timeout(PATIENCE, picture).await.ok().and_then(|picture| picture.ok())
            }
            None => self
                .ask(Question::Draw, PATIENCE)
                .await?
                .value
                .and_then(|value| BASE64_STANDARD.decode(value.as_str()?).ok()),
        };
        let base64 = png.filter(|png| png.starts_with(PNG_SIGNATURE)).map(|png| BASE64_STANDARD.encode(png));
        let base64 = base64.filter(|base64| base64.len() <= MAX_IMAGE_BYTES).ok_or_else(|| {
            Problem::unavailable(
                format!("No screenshot of at most {} MiB could be taken.", MAX_IMAGE_BYTES >> 20),
                "Use a snapshot instead.",
            )
        })?;
        Ok(Screenshot { revision: answer.show.revision, image: Image { media_type: "image/png".into(), base64 } })
    }

    pub async fn health(&self) -> Result<CheckResult> {
        let answer = self.ask(Question::Health, PATIENCE).await?;
        let diagnostics = answer.read::<Vec<Finding>>()?.into_iter().map(|Finding { mut error, repeats }| {
            if repeats > 0 {
                error.message.push_str(&format!(" {repeats} more like it do too."));
            }
            diagnose(&answer.show.build, &error)
        });
        Ok(CheckResult::new(answer.show.revision, diagnostics.collect()))
    }

    /// Waits for the person to point at an element.
    pub async fn pick(&self) -> Result<Option<Element>> {
        let Some(answer) = self.ask_person(Question::Pick).await? else { return Ok(None) };
        answer.read::<Option<Element>>()?.map(|element| complete(&answer.show, element)).transpose()
    }

    /// Waits for the person to retype an element's text. Returns where the old one is written, and the new one.
    pub async fn retype(&self, node: String) -> Result<Option<(RevisionId, StaticText, String)>> {
        let Some(answer) = self.ask_person(Question::EditText { node }).await? else { return Ok(None) };
        let value = answer.value.unwrap_or_default();
        let Some((element, text)) = serde_json::from_value::<Option<(Element, String)>>(value).map_err(malformed)?
        else {
            return Ok(None);
        };
        let written = static_text(&answer.show, &element).ok_or_else(|| {
            Problem::rejected(
                "That text is worked out by the app, not written in it.",
                "Ask for the change in a message.",
            )
        })?;
        Ok(Some((answer.show.revision, written, text)))
    }

    /// `None` if the person's page went away, which ends the matter for them too.
    async fn ask_person(&self, question: Question) -> Result<Option<Answer>> {
        match self.ask(question, PATIENCE_WITH_A_PERSON).await {
            Err(problem) if matches!(problem.code, ErrorCode::TimedOut | ErrorCode::Cancelled) => Ok(None),
            answer => Ok(Some(answer?).filter(|answer| answer.value.is_some())),
        }
    }

    async fn outline(&self, node: Option<String>, only_actions: bool) -> Result<Snapshot> {
        let answer = self.ask(Question::Outline { node, only_actions }, PATIENCE).await?;
        let mut page: Outline = answer.read()?;
        page.nodes.iter_mut().for_each(tidy);
        fit(&mut page);
        Ok(Snapshot { revision: answer.show.revision, page })
    }
}

/// Uncovers the page however the screenshot ends.
struct Covered<'a>(&'a Canvas);

impl Drop for Covered<'_> {
    fn drop(&mut self) {
        self.0.tell(Question::Cover { texts: Vec::new() });
    }
}

impl Answer {
    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T> {
        let mut value = self.value.clone().ok_or_else(interrupted)?;
        tame(&mut value);
        serde_json::from_value(value).map_err(malformed)
    }
}

fn tame(value: &mut Value) {
    match value {
        Value::String(text) => *text = shorten(&redact(text), MAX_TEXT_CHARS),
        Value::Array(items) => {
            items.truncate(MAX_LIST_ITEMS);
            items.iter_mut().for_each(tame);
        }
        Value::Object(fields) => fields.values_mut().for_each(tame),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn is_available(node: &Node) -> bool {
    node.role != "folded" && !node.states.as_ref().is_some_and(|states| states.contains("disabled"))
}

fn tidy(node: &mut Node) {
    for text in [&mut node.name, &mut node.value].into_iter().flatten() {
        *text = shorten(text, MAX_NAME_CHARS);
    }
}

/// Drops nodes until the snapshot is within its limit: first those out of view, and later ones before earlier ones.
fn fit(page: &mut Outline) {
    /// Room for the revision, and for `omitted` to grow.
    const MARGIN: usize = 64;
    let mut excess = (json_bytes(page) + MARGIN).saturating_sub(MAX_SNAPSHOT_BYTES);
    for only_offscreen in [true, false] {
        for index in (0..page.nodes.len()).rev() {
            let is_offscreen = page.nodes[index].states.as_ref().is_some_and(|states| states.contains("offscreen"));
            if excess > 0 && (is_offscreen || !only_offscreen) {
                excess = excess.saturating_sub(json_bytes(&page.nodes.remove(index)) + 1);
                page.omitted = page.omitted.saturating_add(1);
            }
        }
    }
}

fn json_bytes(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

fn complete(show: &Show, mut element: Element) -> Result<Element> {
    if json_bytes(&element) > MAX_SNAPSHOT_BYTES {
        return Err(Problem::rejected("The page's account of that element is too large.", "Use a snapshot instead."));
    }
    // What a script puts into a page as markup is known to the page only by the element around it.
    if element
        .node
        .source
        .as_ref()
        .is_some_and(|place| place.contains(".html:") && !is_opened_at(show, place, &element.tag))
        && let Some(place) = tokio::task::block_in_place(|| show.build.markup_with(&element.tag, element.text.trim()))
    {
        element.owners.extend(element.node.source.replace(place));
    }
    let text_is_static = tokio::task::block_in_place(|| static_text(show, &element)).is_some();
    let label = shorten(&element.label, MAX_LABEL_CHARS);
    let label = if label.ends_with('…') && label.contains('“') { label + "”" } else { label };
    Ok(Element { revision: show.revision, text_is_static, label, ..element })
}

/// Whether the line that `place` names opens such an element.
fn is_opened_at(show: &Show, place: &str, tag: &str) -> bool {
    let opens = || {
        let (path, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
        let text = show.build.tree().get(path)?.text();
        Some(text.lines().nth(line.parse::<usize>().ok()?.checked_sub(1)?)?.to_lowercase().contains(&format!("<{tag}")))
    };
    opens() == Some(true)
}

fn static_text(show: &Show, element: &Element) -> Option<StaticText> {
    let places = element.node.source.iter().chain(&element.owners).take(8);
    StaticText::find(show.build.tree(), &element.text, places.map(String::as_str))
}

fn interrupted() -> Problem {
    Problem::conflict("The page loaded again before it answered.", "Try again.")
}

fn malformed(error: serde_json::Error) -> Problem {
    Problem::unavailable(
        format!("The page's answer made no sense: {}", shorten(&redact(&error.to_string()), MAX_NAME_CHARS)),
        "Reload the app.",
    )
}
