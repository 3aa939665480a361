//! Seeing and using the running app.

use std::collections::BTreeMap;

use crate::{
    Diagnostic, PageError, RevisionId, Severity,
    limits::MAX_DIAGNOSTICS,
    wire::{names, records, unions},
};

names! {
    pub enum Check {
        Build,
        Types,
        Test,
        Health,
    }
}

records! {
    /// One thing on the page that a person would notice.
    #[ts(optional_fields)]
    pub struct Node {
        /// The same for as long as the element is on the page.
        pub id: String,
        /// How many listed nodes it lies within.
        pub depth: u32,
        /// Its ARIA role, or `text`, or `folded` for a run of similar rows. Start from such a node to see them.
        pub role: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub name: Option<String>,
        /// Never a password's.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub value: Option<String>,
        /// Words such as `checked`, `disabled` and `offscreen`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub states: Option<String>,
        /// `path:line:column` of the app's code that drew it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub source: Option<String>,
        /// If it is the outermost element of a component, where that component is used.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub used_at: Option<String>,
    }

    /// In CSS pixels.
    pub struct Viewport {
        pub width: u32,
        pub height: u32,
        pub scroll_x: i32,
        pub scroll_y: i32,
        pub page_width: u32,
        pub page_height: u32,
        pub dark: bool,
    }

    /// In CSS pixels, from the viewport's top left corner.
    pub struct Rectangle {
        pub x: i32,
        pub y: i32,
        pub width: u32,
        pub height: u32,
    }

    /// The page's own account of itself.
    pub struct Outline {
        pub route: String,
        pub viewport: Viewport,
        /// The id of the node with the keyboard's focus.
        pub focus: Option<String>,
        /// The id of the node that the person last pointed at.
        pub picked: Option<String>,
        /// The text that is selected.
        pub selection: Option<String>,
        /// In the order of the page.
        pub nodes: Vec<Node>,
        /// How many nodes did not fit, besides folded rows. Start from a node to see more of it.
        pub omitted: usize,
    }

    pub struct Actions {
        pub revision: RevisionId,
        pub actions: Vec<Node>,
        pub omitted: usize,
    }

    pub struct Action {
        pub revision: RevisionId,
        pub action: Node,
        pub available: bool,
    }

    pub struct ActionResult {
        pub revision: RevisionId,
        /// What the page said: why a form was refused, and the dialogs that it opened on the copy, where each is accepted.
        pub dialogs: Vec<String>,
        /// What went wrong because of the action.
        pub diagnostics: Vec<Diagnostic>,
        /// The page afterwards. Absent if it could not be read.
        pub page: Option<Outline>,
    }

    pub struct Element {
        pub revision: RevisionId,
        pub node: Node,
        /// A few words by which the person knows it.
        pub label: String,
        pub tag: String,
        pub classes: String,
        /// The text directly inside it.
        pub text: String,
        /// Whether that text is written out in the source, and so can be edited in place.
        pub text_is_static: bool,
        /// Where each component around it is used, innermost first.
        pub owners: Vec<String>,
        pub r#box: Rectangle,
        /// Its computed styles, without those that are at their defaults.
        pub styles: BTreeMap<String, String>,
        pub route: String,
        pub viewport: Viewport,
    }

    pub struct Image {
        /// `image/png`, `image/jpeg`, `image/webp` or `image/gif`.
        pub media_type: String,
        pub base64: String,
    }

    pub struct Screenshot {
        pub revision: RevisionId,
        pub image: Image,
    }

    pub struct CheckResult {
        pub revision: RevisionId,
        /// Such as "12 tests passed, 1 failed".
        pub summary: String,
        pub diagnostics: Vec<Diagnostic>,
        pub omitted: usize,
    }

    /// A fault in the page's health.
    pub struct Finding {
        pub error: PageError,
        /// How many more elements from the same source have it.
        pub repeats: u32,
    }

    pub struct TestReport {
        pub passed: u32,
        pub skipped: u32,
        pub failures: Vec<PageError>,
    }
}

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS, schemars::JsonSchema)]
pub struct Snapshot {
    pub revision: RevisionId,
    #[serde(flatten)]
    pub page: Outline,
}

impl CheckResult {
    /// Keeps the first of `diagnostics`, errors before warnings, and counts the rest.
    pub fn new(revision: RevisionId, mut diagnostics: Vec<Diagnostic>) -> Self {
        diagnostics.sort_by_key(|diagnostic| diagnostic.severity != Severity::Error);
        let summary = match diagnostics.len() {
            0 => "No problems.".to_owned(),
            1 => "1 problem.".to_owned(),
            count => format!("{count} problems."),
        };
        let omitted = diagnostics.len().saturating_sub(MAX_DIAGNOSTICS);
        diagnostics.truncate(MAX_DIAGNOSTICS);
        Self { revision, summary, diagnostics, omitted }
    }
}

unions! {
    /// What Flect can ask of a page. The code that answers is loaded on first use.
    pub enum Question {
        Outline { node: Option<String>, only_actions: bool },
        Element { target: String },
        Act { id: String, value: Option<String>, key: Option<String> },
        /// Each piece of text that is in view.
        Texts,
        /// Blacks out those of the last `Texts`, by index, and uncovers the rest.
        Cover { texts: Vec<usize> },
        /// A PNG drawn from the DOM, in Base64.
        Draw,
        Health,
        Pick,
        EditText { node: String },
        RunTests,
        /// Tells the app that its page is about to close.
        Leave,
    }
}
