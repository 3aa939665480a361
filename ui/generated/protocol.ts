// Generated from crates/protocol. To refresh it, run the tests with UPDATE_GENERATED=1.

export interface Api {
  "state.read": { input: ReadState; output: AppState };
  "rail.set": { input: SetRail; output: null };
  "workspace.create": { input: CreateWorkspace; output: WorkspaceSummary };
  "workspace.open": { input: OpenWorkspace; output: WorkspaceSummary };
  "workspace.openFolder": { input: OpenFolder; output: WorkspaceSummary };
  "workspace.rename": { input: RenameWorkspace; output: null };
  "workspace.delete": { input: DeleteWorkspace; output: null };
  "workspace.recover": { input: RecoverWorkspace; output: null };
  "workspace.purge": { input: PurgeWorkspace; output: null };
  "workspace.openInEditor": { input: OpenInEditor; output: null };
  "workspace.reveal": { input: RevealFolder; output: null };
  "host.chooseFolder": { input: ChooseFolder; output: string | null };
  "host.openLink": { input: OpenLink; output: null };
  "history.list": { input: ListHistory; output: HistoryPage };
  "history.changes": { input: ReadChanges; output: EntryChanges };
  "history.bookmark": { input: Bookmark; output: null };
  "history.preview": { input: PreviewEntry; output: null };
  "history.restore": { input: Restore; output: Verdict };
  "history.undo": { input: Undo; output: Verdict };
  "history.redo": { input: Redo; output: Verdict };
  "file.list": { input: ListFiles; output: FileList };
  "file.read": { input: ReadFile; output: FileText };
  "file.search": { input: SearchFiles; output: SearchResult };
  "file.edit": { input: EditFiles; output: Verdict };
  "diagnostics.read": { input: ReadDiagnostics; output: Verdict };
  "canvas.reload": { input: ReloadCanvas; output: null };
  "canvas.dismissLink": { input: DismissLink; output: null };
  "conversation.read": { input: ReadConversation; output: MessagePage };
  "conversation.send": { input: SendMessage; output: null };
  "conversation.retry": { input: RetryTurn; output: null };
  "conversation.stop": { input: StopTurn; output: Array<string> };
  "conversation.unqueue": { input: Unqueue; output: null };
  "conversation.new": { input: NewConversation; output: null };
  "draft.read": { input: ReadDraft; output: Draft };
  "draft.save": { input: SaveDraft; output: null };
  "model.list": { input: ListModels; output: ModelCatalog };
  "model.select": { input: SelectModel; output: null };
  "model.favorite": { input: FavoriteModel; output: null };
  "provider.connect": { input: ConnectProvider; output: ProviderState };
  "provider.disconnect": { input: DisconnectProvider; output: null };
}

export type ActivityStatus = "running" | "done" | "failed";

export type AppState = { 
/**
 * Most recently opened first.
 */
workspaces: Array<WorkspaceSummary>, trash: Array<WorkspaceSummary>, 
/**
 * The open one. There always is one.
 */
workspace: WorkspaceSummary, 
/**
 * Why the open workspace's folder or data cannot be followed or saved just now.
 */
problem: Problem | null, revision: RevisionId, history: HistoryState, canvas: CanvasState, conversation: ConversationState, model: ModelState, rail: Rail, };

export type Bookmark = { entry: EntryId, bookmarked: boolean, };

/**
 * What a page needs before the app's own code runs.
 */
export type Boot = { build: number, styles: Array<[string, string]>, data: Array<[string, string]>, session: Array<[string, string]>, maxDataUnits: number, 
/**
 * Whether the origin outlives the page, so that IndexedDB would last.
 */
lastingOrigin: boolean, 
/**
 * The view that the previous page left, to be put back.
 */
view: string | null, };

export type CanvasPhase = "empty" | "loading" | "live" | "lastGood" | "broken" | "failed";

export type CanvasState = { phase: CanvasPhase, 
/**
 * The newest revision's faults, or the previewed one's.
 */
diagnostics: Array<Diagnostic>, preview: Preview | null, 
/**
 * An outside address that the app asked to open, until the person answers.
 */
link: string | null, };

export type ChangeKind = "added" | "modified" | "removed";

/**
 * Shows the system's folder picker. Only the window has one.
 */
export type ChooseFolder = Record<symbol, never>;

/**
 * Tries the key and address, and keeps them if the provider answers.
 */
export type ConnectProvider = { provider: Provider, key?: string, url?: string, };

export type ConversationId = number;

export type ConversationState = { id: ConversationId, 
/**
 * Whether it has no message yet.
 */
empty: boolean, 
/**
 * What the running turn is doing, in plain words. Absent between turns.
 */
working: string | null, queued: Array<QueuedMessage>, lastTurn: TokenUse, total: TokenUse, };

/**
 * Opens a new app. An untouched empty one is reused.
 */
export type CreateWorkspace = { name?: string, starter?: Starter, };

/**
 * Sets a key of `localStorage`, or removes it.
 */
export type DataWrite = { key: string, value: string | null, };

/**
 * Moves an app to the trash. A folder that was opened in place stays where it is.
 */
export type DeleteWorkspace = { id: WorkspaceId, };

export type Diagnostic = { kind: DiagnosticKind, severity: Severity, message: string, path: WorkspacePath | null, 
/**
 * Counted from 1, as is `column`.
 */
line: number | null, column: number | null, };

export type DiagnosticKind = "compile" | "link" | "exception" | "rejection" | "resource" | "blank" | "hang";

/**
 * Forgets the stored key and address.
 */
export type DisconnectProvider = { provider: Provider, };

/**
 * Clears the link that the app asked to open.
 */
export type DismissLink = Record<symbol, never>;

export type Draft = { text: string, };

/**
 * One of `{path, old, new, all?}`, `{path, content}` and `{path, remove: true}`.
 */
export type Edit = { 
/**
 * Relative to the workspace, such as src/App.tsx.
 */
path: WorkspacePath, 
/**
 * The exact text to replace. It must occur once, unless `all` is true.
 */
old?: string, 
/**
 * What replaces `old`.
 */
new?: string, 
/**
 * Replace every occurrence of `old`.
 */
all?: boolean, 
/**
 * The whole text of a new or rewritten file.
 */
content?: string, 
/**
 * Delete the file.
 */
remove?: boolean, };

/**
 * Applies all of the edits or none.
 */
export type EditFiles = { 
/**
 * The revision that the edits are based on.
 */
revision: RevisionId, 
/**
 * What this does for the person, in a few plain words.
 */
summary: string, edits: Array<Edit>, };

export type EntryChanges = { files: Array<FileChange>, omitted: number, };

export type EntryId = number;

export type EntryKind = "start" | "turn" | "outside" | "undo" | "redo" | "restore";

export type ErrorCode = "invalid" | "notFound" | "unauthorized" | "conflict" | "rejected" | "unavailable" | "unsupported" | "cancelled" | "internal";

export type Event = { "type": "state", state: AppState, } | { "type": "message", conversation: ConversationId, message: Message, } | { "type": "replyText", conversation: ConversationId, id: MessageId, offset: number, text: string, } | { "type": "historyChanged" } | { "type": "modelsChanged" } | { "type": "canvasAddress", url: string | null, } | { "type": "notice", text: string, } | { "type": "menu", item: MenuItem, };

export type FavoriteModel = { id: string, favorite: boolean, };

export type FileChange = { path: WorkspacePath, kind: ChangeKind, addedLines: number, removedLines: number, 
/**
 * Unified hunks without a file header. Absent for a binary file or a very large change.
 */
patch: string | null, };

export type FileList = { revision: RevisionId, files: Array<ListedFile>, omitted: number, };

export type FileText = { revision: RevisionId, path: WorkspacePath, 
/**
 * Whole lines.
 */
content: string, 
/**
 * The line to continue from, if there is more.
 */
next: number | null, };

export type Frame = { 
/**
 * A module's id, or the URL path of a file that is served as it is.
 */
script: string, line: number, column: number, };

export type FromCanvas = { "type": "hello", build: number, } | { "type": "rendered", build: number, } | { "type": "failed", build: number, errors: Array<PageError>, intact: boolean, } | { "type": "needsReload", build: number, } | { "type": "error", error: PageError, } | { "type": "crashed" } | { "type": "data", writes: Array<DataWrite>, } | { "type": "session", writes: Array<DataWrite>, } | { "type": "view", route: string, view: string, } | { "type": "openLink", url: string, } | { "type": "dialog", open: boolean, } | { "type": "focus" };

export type HistoryEntry = { id: EntryId, kind: EntryKind, title: string, 
/**
 * The entry's last revision, which Preview and Restore bring back.
 */
revision: RevisionId, atMs: number, bookmarked: boolean, undone: boolean, 
/**
 * Whether the app's data as it then stood can be restored too.
 */
hasData: boolean, };

export type HistoryPage = { 
/**
 * Newest first.
 */
entries: Array<HistoryEntry>, more: boolean, };

export type HistoryState = { 
/**
 * The title of the entry that Undo would revert.
 */
undo: string | null, 
/**
 * The title of the entry that Redo would bring back.
 */
redo: string | null, };

/**
 * What turns the running build into another one.
 */
export type HotUpdate = { build: number, 
/**
 * Defines the modules that are new or different.
 */
script: string, 
/**
 * The ids of the modules that are gone.
 */
removed: Array<string>, 
/**
 * Style sheets that are new or different, as id and text.
 */
styles: Array<[string, string]>, };

export type KeyNeed = "required" | "optional" | "none";

export type KeySource = "keyring" | "environment" | "memory";

export type ListFiles = { 
/**
 * A folder. By default, the whole workspace.
 */
path?: string, };

export type ListHistory = { before?: EntryId, bookmarked?: boolean, };

/**
 * With `refresh`, asks every provider again first.
 */
export type ListModels = { refresh?: boolean, };

export type ListedFile = { path: WorkspacePath, bytes: number, };

export type MenuItem = "newApp" | "openFolder" | "settings" | "history" | "toggleRail" | "focusMessage";

export type Message = { id: MessageId, body: MessageBody, };

export type MessageBody = { "type": "user", text: string, } | { "type": "reply", text: string, } | { "type": "activity", label: string, status: ActivityStatus, files: Array<WorkspacePath>, diagnostics: Array<Diagnostic>, } | { "type": "failure", problem: Problem, };

/**
 * Rises through a conversation.
 */
export type MessageId = number;

export type MessagePage = { conversation: ConversationId, 
/**
 * Oldest first.
 */
messages: Array<Message>, 
/**
 * Whether there are earlier ones.
 */
more: boolean, };

export type Model = { 
/**
 * `provider/name`, such as `anthropic/claude-sonnet-4-5`.
 */
id: string, provider: Provider, label: string, };

export type ModelCatalog = { providers: Array<ProviderState>, 
/**
 * Model ids.
 */
favorites: Array<string>, };

export type ModelState = { 
/**
 * Whether Flect picks the model.
 */
auto: boolean, 
/**
 * The model that the next turn uses. Absent when none is connected.
 */
active: Model | null, 
/**
 * True until the first search for providers has ended.
 */
searching: boolean, };

export type NewConversation = Record<symbol, never>;

/**
 * Opens a folder in place, and changes nothing in it.
 */
export type OpenFolder = { path: string, };

export type OpenInEditor = Record<symbol, never>;

/**
 * Opens an http, https or mailto address in the system's own program.
 */
export type OpenLink = { url: string, };

export type OpenWorkspace = { id: WorkspaceId, };

/**
 * An error as the page saw it. Like everything from the canvas, it is untrusted.
 */
export type PageError = { kind: DiagnosticKind, message: string, 
/**
 * Innermost first.
 */
frames: Array<Frame>, };

/**
 * A History entry shown on a copy of the app's data.
 */
export type Preview = { entry: EntryId, title: string, };

/**
 * Shows an entry on a copy of the data. Without one, returns to the live app.
 */
export type PreviewEntry = { entry?: EntryId, };

export type Problem = { code: ErrorCode, 
/**
 * The cause, as a sentence.
 */
message: string, 
/**
 * The next step, as a sentence.
 */
help: string, };

export type Provider = "anthropic" | "openai" | "gemini" | "openrouter" | "ollama" | "lmstudio" | "custom";

export type ProviderState = { provider: Provider, label: string, keyNeed: KeyNeed, key: KeySource | null, 
/**
 * The environment variable that can hold the key.
 */
keyVariable: string | null, 
/**
 * The page on which a person gets a key, or gets the program.
 */
helpUrl: string | null, 
/**
 * The address in use.
 */
url: string | null, 
/**
 * Empty unless the provider answered.
 */
models: Array<Model>, 
/**
 * Why a provider that was set up did not answer.
 */
problem: Problem | null, };

/**
 * Deletes a trashed app for good, with its history, data and conversations.
 */
export type PurgeWorkspace = { id: WorkspaceId, };

export type QueuedMessage = { id: number, text: string, };

export type Rail = { width: number, collapsed: boolean, };

export type ReadChanges = { entry: EntryId, };

export type ReadConversation = { before?: MessageId, };

export type ReadDiagnostics = Record<symbol, never>;

export type ReadDraft = { workspace: WorkspaceId, };

export type ReadFile = { path: WorkspacePath, 
/**
 * The first line to read, counted from 1.
 */
from?: number, 
/**
 * The last line to read.
 */
to?: number, };

export type ReadState = Record<symbol, never>;

/**
 * Takes an app back out of the trash.
 */
export type RecoverWorkspace = { id: WorkspaceId, };

export type Redo = Record<symbol, never>;

export type ReloadCanvas = Record<symbol, never>;

export type RenameWorkspace = { id: WorkspaceId, name: string, };

/**
 * A command's output or failure, as the shell receives it.
 */
export type Reply = { "ok": unknown } | { "error": Problem };

/**
 * Brings back an entry's files and, with `data`, the app's data as it then stood.
 */
export type Restore = { entry: EntryId, data: boolean, };

/**
 * Runs the last turn again after a failure.
 */
export type RetryTurn = Record<symbol, never>;

export type RevealFolder = Record<symbol, never>;

/**
 * Counts a workspace's revisions from 1. Zero is the empty workspace.
 */
export type RevisionId = number;

export type RevisionStatus = "live" | "built" | "broken";

export type SaveDraft = { workspace: WorkspaceId, text: string, };

export type SearchFiles = { 
/**
 * A regular expression. It ignores case unless it holds a capital letter.
 */
pattern: string, };

export type SearchMatch = { path: WorkspacePath, line: number, text: string, };

export type SearchResult = { revision: RevisionId, matches: Array<SearchMatch>, omitted: number, };

/**
 * Takes a model's id, or `auto`.
 */
export type SelectModel = { id: string, };

/**
 * Starts a turn, or queues the message behind the running one. It clears the draft.
 */
export type SendMessage = { text: string, };

export type SetRail = { width?: number, collapsed?: boolean, };

export type Severity = "error" | "warning";

export type Starter = "tasks" | "notes" | "expenses";

/**
 * Ends the running turn. Queued messages come back, to be put in the composer.
 */
export type StopTurn = Record<symbol, never>;

export type ToCanvas = { "type": "update" } & HotUpdate | { "type": "reload" } | { "type": "data", writes: Array<DataWrite>, };

export type TokenUse = { calls: number, 
/**
 * All input, `cached` included.
 */
input: number, cached: number, output: number, };

/**
 * Reverts one entry and keeps later ones. By default, the latest that no editor made.
 */
export type Undo = { entry?: EntryId, };

export type Unqueue = { id: number, };

/**
 * How a revision fared, from its first line of source to the canvas.
 */
export type Verdict = { revision: RevisionId, status: RevisionStatus, diagnostics: Array<Diagnostic>, 
/**
 * The revision on the canvas: this one if it is live, and otherwise the last good one.
 */
showing: RevisionId | null, };

export type WorkspaceId = number;

/**
 * Relative, separated by `/`, and with no part that is empty, `.`, `..` or `.git`.
 */
export type WorkspacePath = string;

export type WorkspaceSummary = { id: WorkspaceId, name: string, folder: string, 
/**
 * The folder is the person's own. Deleting the workspace only forgets it.
 */
inPlace: boolean, };
