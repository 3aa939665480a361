//! What the canvas shows, and the messages between Flect and the runtime inside it.

use crate::{
    Call, CallStep, Diagnostic, DiagnosticKind, EntryId, InterfaceAction, Problem, Question, Severity,
    wire::{names, records, unions},
};

names! {
    #[derive(Default)]
    pub enum CanvasPhase {
        /// The workspace has no page yet.
        #[default]
        Empty,
        /// Nothing has rendered yet, and a revision is on its way.
        Loading,
        /// The newest revision is showing.
        Live,
        /// The newest revision is broken, and the last good one is showing.
        LastGood,
        /// The newest revision is broken and none was ever good. Whatever renders is showing.
        Broken,
        /// As `Broken`, with nothing to show.
        Failed,
        /// Safe mode: none of the app's code runs.
        Safe,
    }

    #[derive(Default)]
    pub enum CanvasWidth {
        Phone,
        Tablet,
        #[default]
        Full,
    }
}

records! {
    #[derive(Default)]
    pub struct CanvasState {
        pub phase: CanvasPhase,
        /// The newest revision's faults, or the previewed one's.
        pub diagnostics: Vec<Diagnostic>,
        pub preview: Option<Preview>,
        /// An outside address that the app asked to open, until the person answers.
        pub link: Option<String>,
        /// Why safe mode is on, in plain words.
        pub safe: Option<String>,
    }

    /// A History entry or the proposal, shown on a copy of the app's data.
    pub struct Preview {
        /// Absent for the proposal.
        pub entry: Option<EntryId>,
        /// A share that has not been kept. It gets nothing of the app's, not even a copy of its data.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub share: Option<String>,
        pub title: String,
    }

    /// Sets a key of `localStorage`, or removes it.
    pub struct DataWrite {
        pub key: String,
        pub value: Option<String>,
    }

    /// An error as the page saw it. Like everything from the canvas, it is untrusted.
    pub struct PageError {
        pub kind: DiagnosticKind,
        pub severity: Severity,
        pub message: String,
        /// Innermost first.
        pub frames: Vec<Frame>,
    }

    pub struct Frame {
        /// A module's id, or the URL path of a file that is served as it is.
        pub script: String,
        pub line: u32,
        pub column: u32,
    }

    /// What turns the running build into another one.
    pub struct HotUpdate {
        pub build: u32,
        /// Defines the modules that are new or different.
        pub script: String,
        /// The ids of the modules that are gone.
        pub removed: Vec<String>,
        /// Style sheets that are new or different, as id and the pieces of their text.
        pub styles: Vec<(String, Vec<String>)>,
    }

    /// What a page needs before the app's own code runs.
    pub struct Boot {
        pub build: u32,
        /// Whether the build has already stood, so that an error in one of its pages is only a diagnostic.
        pub proven: bool,
        pub styles: Vec<(String, Vec<String>)>,
        pub data: Vec<(String, String)>,
        pub session: Vec<(String, String)>,
        pub max_data_units: usize,
        pub gesture_life_ms: u32,
        /// Whether the origin outlives the page, so that IndexedDB would last.
        pub lasting_origin: bool,
        /// Whether it is out of the person's sight, so that nobody could answer a dialog.
        pub hidden: bool,
        /// The view that the previous page left, to be put back.
        pub view: Option<String>,
    }
}

unions! {
    pub enum ToCanvas {
        Update(HotUpdate),
        Reload,
        Ask { id: u32, question: Question },
        /// Nobody is waiting for the answer any more.
        Withdraw { id: u32 },
        Ping,
        Call { id: u32, step: CallStep },
        /// `foreign` writes are another tab's. Others take back what a failed build wrote.
        Data { writes: Vec<DataWrite>, foreign: bool },
    }

    pub enum FromCanvas {
        /// The page has received this build and is about to run it.
        Hello { build: u32 },
        Rendered { build: u32 },
        /// From here on, a crash is no longer the build's fault, and what it wrote stays.
        Settled,
        Left,
        /// `intact` says whether the previous build is still standing in the page.
        Failed { build: u32, errors: Vec<PageError>, intact: bool },
        /// The build cannot be applied to the running page.
        NeedsReload { build: u32 },
        /// An error that does not count against the build.
        Error { error: PageError },
        /// Such an error emptied the page, which is loading again.
        Crashed,
        Data { writes: Vec<DataWrite> },
        Session { writes: Vec<DataWrite> },
        /// Route, scroll, focus and typed text, as JSON that only the runtime reads.
        View { route: String, view: String },
        OpenLink { url: String },
        /// A control of an interface document was used. From any other page, it is ignored.
        Interface { action: InterfaceAction, text: Option<String> },
        /// The page is waiting on the person, in `confirm` or the like, or has stopped waiting.
        Dialog { open: bool },
        Focus,
        /// The app's code is about to run, for the element at `cause` if known. Flect checks that it ends.
        Busy { cause: Option<Frame> },
        Pong,
        Call { id: u32, call: Call },
        CallStep { id: u32, step: CallStep },
        Answer { id: u32, #[ts(type = "unknown")] value: serde_json::Value },
        Refusal { id: u32, problem: Problem },
    }
}

/// Whether an address may be handed to the system's browser or mail program.
pub fn is_openable(url: &str) -> bool {
    ["https://", "http://", "mailto:"].iter().any(|scheme| url.starts_with(scheme))
        && url.len() <= crate::limits::MAX_URL_BYTES
        && !url.contains(|character: char| character.is_control())
}

impl Preview {
    pub fn is_of_proposal(&self) -> bool {
        self.entry.is_none() && self.share.is_none()
    }
}
