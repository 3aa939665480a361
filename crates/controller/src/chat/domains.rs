//! Keeps a turn in one trust domain at a time, and each domain's context to itself.
//!
//! A turn takes its domain from the first call that needs one, so routing costs no model call. A call
//! that needs the other domain is not run: the turn is handed over, and only the person's words go along.

use flect_agent::{Item, ToolCall};
use flect_protocol::{Caller, Result, Role, WorkspaceId};
use flect_store::Conversation;
use serde::{Deserialize, Serialize};

const MAX_HANDOVERS: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Domain {
    /// Changes the app's source, and tries it on a copy of the data.
    Shaper,
    /// Uses the app on the person's real data, and sees no source.
    App,
    /// Explains a failure in safe mode, with no tools.
    Guardian,
}

impl From<Role> for Domain {
    fn from(role: Role) -> Self {
        match role {
            Role::App => Self::App,
            Role::Shaper => Self::Shaper,
        }
    }
}

impl Domain {
    /// Its transcript's name in storage.
    pub fn audience(self) -> &'static str {
        match self {
            Self::Shaper => "shaper",
            Self::App => "app",
            Self::Guardian => "guardian",
        }
    }

    pub fn caller(self, workspace: WorkspaceId) -> Option<Caller> {
        match self {
            Self::Shaper => Some(Caller::Shaper(workspace)),
            Self::App => Some(Caller::App(workspace)),
            Self::Guardian => None,
        }
    }
}

/// The course of one turn. It runs in legs, each with one domain's transcript.
pub(super) struct Course {
    conversation: Conversation,
    /// `None` until a call has needed one. Until then the turn runs on the Shaper's transcript.
    pub domain: Option<Domain>,
    /// What was recorded until then, which goes to whichever domain the turn takes.
    undecided: Vec<i64>,
    /// How many more results the running leg may record before it has to end.
    results_left: Option<usize>,
    handovers_left: usize,
    pub ends_in_question: bool,
}

impl Course {
    pub fn new(conversation: Conversation, domain: Option<Domain>, may_hand_over: bool) -> Self {
        let handovers_left = if may_hand_over { MAX_HANDOVERS } else { 0 };
        Self {
            conversation,
            domain,
            undecided: Vec::new(),
            results_left: None,
            handovers_left,
            ends_in_question: false,
        }
    }

    pub fn current(&self) -> Domain {
        self.domain.unwrap_or(Domain::Shaper)
    }

    pub fn begin_leg(&mut self) -> Result<Vec<Item>> {
        self.results_left = None;
        self.conversation.items(self.current().audience(), Item::is_summary)
    }

    /// Whether the running leg holds another domain's context, and so must send nothing more.
    pub fn leg_is_over(&self) -> bool {
        self.results_left == Some(0)
    }

    pub fn record(&mut self, item: &Item) -> Result<()> {
        if let Item::Assistant { text, .. } = item {
            self.ends_in_question = text.lines().next_back().is_some_and(|line| line.contains(['?', '？']));
        }
        match item {
            Item::Assistant { calls, .. } => match (self.domain, self.needed_by(calls)) {
                (None, Some(needed)) => {
                    self.conversation.move_items(&std::mem::take(&mut self.undecided), needed.audience())?;
                    self.domain = Some(needed);
                    self.results_left = (needed == Domain::App).then_some(calls.len());
                }
                (Some(current @ (Domain::Shaper | Domain::App)), Some(needed))
                    if needed != current && self.handovers_left > 0 =>
                {
                    return self.hand_over(needed);
                }
                _ => {}
            },
            Item::ToolResult { .. } => self.results_left = self.results_left.map(|left| left.saturating_sub(1)),
            _ => {}
        }
        let row = self.conversation.add_item(Some(self.current().audience()), item)?;
        if self.domain.is_none() && matches!(item, Item::Assistant { .. } | Item::ToolResult { .. }) {
            self.undecided.push(row);
        }
        Ok(())
    }

    /// Tells the domain that did not finish the turn that the request is no longer open.
    pub fn finish(&self) -> Result<()> {
        let other = match self.current() {
            Domain::Shaper => Domain::App,
            Domain::App => Domain::Shaper,
            Domain::Guardian => return Ok(()),
        };
        self.note(other, "That request has been dealt with. Do not act on it again.")
    }

    /// Calls that need both stay in the running domain, which refuses the rest.
    fn needed_by(&self, calls: &[ToolCall]) -> Option<Domain> {
        let needs = |call: &ToolCall| match call.name.as_str() {
            "inspect_canvas" | "read_diagnostics" | "find_operations" => None,
            "call_operation" if call.arguments["role"] != "shaper" => Some(Domain::App),
            "bash" => Some(self.current()),
            "use_app" if ["id", "key"].iter().all(|name| call.arguments[name].as_str().is_none_or(str::is_empty)) => {
                None
            }
            "use_app" if call.arguments["data"] == "real" => Some(Domain::App),
            "use_app" if call.arguments["data"] != "copy" => None,
            _ => Some(Domain::Shaper),
        };
        calls.iter().filter_map(needs).min_by_key(|domain| *domain != self.current())
    }

    fn hand_over(&mut self, to: Domain) -> Result<()> {
        (self.domain, self.results_left) = (Some(to), Some(0));
        self.handovers_left -= 1;
        self.note(
            to,
            match to {
                Domain::App => "Any change to the app that this request needed has been made. Now do the part that uses the app.",
                _ => "Whatever could be done by using the app has been done. Now make the change to the app that this request needs.",
            },
        )
    }

    fn note(&self, domain: Domain, text: &str) -> Result<()> {
        self.conversation.add_item(Some(domain.audience()), &Item::note(text)).map(drop)
    }
}
