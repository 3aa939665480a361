//! Every command, declared once with its name, input and output.

use ts_rs::TS;

use crate::{typescript::Declarations, wire::records, *};

/// Who is asking. The adapter that received the command decides this; no payload can.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// The person, through the protected interface.
    Shell,
    /// A later launch of the executable, which may only open a folder.
    Launcher,
    /// The built-in agent while it works on source, in the given workspace.
    Shaper(WorkspaceId),
    /// The built-in agent while it uses the given workspace's app for the person.
    App(WorkspaceId),
}

/// Ties a command's input to its output.
pub trait Request: Into<Command> {
    type Output: serde::Serialize + serde::de::DeserializeOwned;
}

macro_rules! commands {
    ($($(#[$meta:meta])* $name:literal $input:ident { $($fields:tt)* } -> $output:ty;)*) => {
        records! { $($(#[$meta])* #[ts(optional_fields)] pub struct $input { $($fields)* })* }

        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(tag = "type")]
        pub enum Command {
            $(#[serde(rename = $name)] $input($input),)*
        }

        impl Command {
            pub fn name(&self) -> &'static str {
                match self { $(Self::$input(_) => $name,)* }
            }

            /// Declares every input and output, and returns the members of the `Api` interface.
            pub(crate) fn declare(declarations: &mut Declarations) -> Vec<String> {
                vec![$(format!(
                    "  \"{}\": {{ input: {}; output: {} }};",
                    $name,
                    declarations.add::<$input>(),
                    declarations.add::<$output>(),
                ),)*]
            }
        }

        $(
            impl From<$input> for Command {
                fn from(input: $input) -> Self { Self::$input(input) }
            }

            impl Request for $input { type Output = $output; }
        )*
    };
}

commands! {
    "state.read" ReadState {} -> AppState;
    "rail.set" SetRail { pub width: Option<u32>, pub collapsed: Option<bool> } -> ();

    /// Opens a new app. An untouched empty one is reused.
    "workspace.create" CreateWorkspace { pub name: Option<String>, pub starter: Option<Starter> } -> WorkspaceSummary;
    "workspace.open" OpenWorkspace { pub id: WorkspaceId } -> WorkspaceSummary;
    /// Opens a folder in place, and changes nothing in it.
    "workspace.openFolder" OpenFolder { pub path: String } -> WorkspaceSummary;
    "workspace.rename" RenameWorkspace { pub id: WorkspaceId, pub name: String } -> ();
    /// Moves an app to the trash. A folder that was opened in place stays where it is.
    "workspace.delete" DeleteWorkspace { pub id: WorkspaceId } -> ();
    /// Takes an app back out of the trash.
    "workspace.recover" RecoverWorkspace { pub id: WorkspaceId } -> ();
    /// Deletes a trashed app for good, with its history, data and conversations.
    "workspace.purge" PurgeWorkspace { pub id: WorkspaceId } -> ();
    "workspace.openInEditor" OpenInEditor {} -> ();
    "workspace.reveal" RevealFolder {} -> ();

    /// Shows the system's folder picker. Only the window has one.
    "host.chooseFolder" ChooseFolder {} -> Option<String>;
    /// Opens an http, https or mailto address in the system's own program.
    "host.openLink" OpenLink { pub url: String } -> ();

    "history.list" ListHistory { pub before: Option<EntryId>, pub bookmarked: Option<bool> } -> HistoryPage;
    "history.changes" ReadChanges { pub entry: EntryId } -> EntryChanges;
    "history.bookmark" Bookmark { pub entry: EntryId, pub bookmarked: bool } -> ();
    /// Shows an entry on a copy of the data. Without one, returns to the live app.
    "history.preview" PreviewEntry { pub entry: Option<EntryId> } -> ();
    /// Brings back an entry's files and, with `data`, the app's data as it then stood.
    "history.restore" Restore { pub entry: EntryId, pub data: bool } -> Verdict;
    /// Reverts one entry and keeps later ones. By default, the latest that no editor made.
    "history.undo" Undo { pub entry: Option<EntryId> } -> Verdict;
    "history.redo" Redo {} -> Verdict;

    "file.list" ListFiles {
        /// A folder. By default, the whole workspace.
        pub path: Option<String>,
    } -> FileList;
    "file.read" ReadFile {
        pub path: WorkspacePath,
        /// The first line to read, counted from 1.
        pub from: Option<usize>,
        /// The last line to read.
        pub to: Option<usize>,
    } -> FileText;
    "file.search" SearchFiles {
        /// A regular expression. It ignores case unless it holds a capital letter.
        pub pattern: String,
    } -> SearchResult;
    /// Applies all of the edits or none.
    "file.edit" EditFiles {
        /// The revision that the edits are based on.
        pub revision: RevisionId,
        /// What this does for the person, in a few plain words.
        pub summary: String,
        pub edits: Vec<Edit>,
    } -> Verdict;
    "diagnostics.read" ReadDiagnostics {} -> Verdict;

    "check.run" RunCheck {
        /// `build` compiles. `types` runs TypeScript. `test` runs the app's *.test.ts(x) files with the Vitest API.
        /// `health` looks at the running page for overflow, unnamed controls and low contrast.
        pub check: Check,
    } -> CheckResult;

    "canvas.snapshot" ReadSnapshot {
        /// A node to start from, such as one that stands for folded rows.
        pub node: Option<String>,
        /// Look at the hidden copy of the app, and not at the one that the person sees.
        pub copy: Option<bool>,
    } -> Snapshot;
    "canvas.element" ReadElement {
        /// A node's id, or a CSS selector.
        pub target: String,
        pub copy: Option<bool>,
    } -> Element;
    "canvas.screenshot" TakeScreenshot { pub copy: Option<bool> } -> Screenshot;
    "action.list" ListActions { pub copy: Option<bool> } -> Actions;
    /// Clicks a control or, given `value`, types into it or chooses from it. Then presses `key`, if given.
    "action.invoke" InvokeAction {
        /// A node's id, or the exact name of one control. Empty for whatever has the focus.
        pub id: String,
        pub value: Option<String>,
        /// Such as Enter, Escape, ArrowDown or Control+k.
        pub key: Option<String>,
        /// The revision that was showing when the control was seen.
        pub revision: Option<RevisionId>,
        /// Act on a hidden copy of the app, with a copy of its data.
        pub copy: Option<bool>,
    } -> ActionResult;
    /// Lets the person point at an element, and waits until they have chosen or given up.
    "canvas.pick" PickElement {} -> Option<Element>;
    /// Lets the person retype an element's static text where it stands, and saves that to the source.
    "canvas.editText" EditText { pub node: String } -> Option<Verdict>;
    /// Ends a pick or a text edit.
    "canvas.cancel" CancelPointing {} -> ();

    /// Stops all of the app's code.
    "safe.enter" EnterSafeMode {} -> ();
    "safe.leave" LeaveSafeMode {} -> ();
    /// Brings back the last revision that worked, as a new one, and leaves safe mode.
    "safe.restore" RestoreLastGood {} -> Verdict;

    /// Starts the app again, with its data and what was typed but no other state.
    "canvas.reload" ReloadCanvas {} -> Verdict;
    /// Clears the link that the app asked to open.
    "canvas.dismissLink" DismissLink {} -> ();

    "conversation.read" ReadConversation { pub before: Option<MessageId> } -> MessagePage;
    /// Starts a turn, or queues the message behind the running one. It clears the draft.
    "conversation.send" SendMessage { pub text: String, pub element: Option<Box<Element>>, pub images: Option<Vec<Attachment>> } -> ();
    /// Runs the last turn again after a failure.
    "conversation.retry" RetryTurn {} -> ();
    /// Ends the running turn. Queued messages stay queued, and are not sent.
    "conversation.stop" StopTurn {} -> ();
    /// Takes a message out of the queue, and returns it if it was still there.
    "conversation.unqueue" Unqueue { pub id: u32 } -> Option<SendMessage>;
    "conversation.new" NewConversation {} -> ();
    "draft.read" ReadDraft { pub workspace: WorkspaceId } -> Draft;
    "draft.save" SaveDraft { pub workspace: WorkspaceId, pub text: String } -> ();

    /// With `refresh`, asks every provider again first.
    "model.list" ListModels { pub refresh: Option<bool> } -> ModelCatalog;
    /// Takes a model's id, or `auto`.
    "model.select" SelectModel { pub id: String } -> ();
    "model.favorite" FavoriteModel { pub id: String, pub favorite: bool } -> ();
    /// Tries the key and address, and keeps them if the provider answers.
    "provider.connect" ConnectProvider { pub provider: Provider, pub key: Option<String>, pub url: Option<String> } -> ProviderState;
    /// Forgets the stored key and address.
    "provider.disconnect" DisconnectProvider { pub provider: Provider } -> ();
}

/// A command's output or failure, as the shell receives it.
#[derive(Debug, serde::Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Reply {
    Ok(#[ts(type = "unknown")] serde_json::Value),
    Error(Problem),
}

impl From<Result<serde_json::Value>> for Reply {
    fn from(result: Result<serde_json::Value>) -> Self {
        result.map_or_else(Self::Error, Self::Ok)
    }
}
