// Generated from crates/protocol. To refresh it, run the tests with UPDATE_GENERATED=1.

export interface Api {
  "state.read": { input: ReadState; output: AppState };
  "state.inspect": { input: Inspect; output: Inspection };
  "rail.set": { input: SetRail; output: Rail };
  "target.set": { input: SetTarget; output: null };
  "log.read": { input: ReadLog; output: LogPage };
  "control.status": { input: ReadControl; output: ControlStatus };
  "control.enable": { input: EnableControl; output: ControlStatus };
  "control.disable": { input: DisableControl; output: ControlStatus };
  "setup.status": { input: ReadSetup; output: SetupStatus };
  "setup.set": { input: SetUp; output: Integration };
  "workspace.list": { input: ListWorkspaces; output: WorkspaceList };
  "workspace.create": { input: CreateWorkspace; output: WorkspaceSummary };
  "workspace.open": { input: OpenWorkspace; output: WorkspaceSummary };
  "workspace.openFolder": { input: OpenFolder; output: WorkspaceSummary };
  "workspace.rename": { input: RenameWorkspace; output: null };
  "workspace.delete": { input: DeleteWorkspace; output: null };
  "workspace.recover": { input: RecoverWorkspace; output: null };
  "workspace.purge": { input: PurgeWorkspace; output: null };
  "workspace.openInEditor": { input: OpenInEditor; output: null };
  "workspace.reveal": { input: RevealFolder; output: null };
  "project.inspect": { input: InspectProject; output: ProjectReport };
  "project.export": { input: ExportProject; output: Exported };
  "data.export": { input: ExportData; output: DataMoved };
  "data.import": { input: ImportData; output: DataMoved };
  "product.search": { input: SearchOperations; output: Operations };
  "product.invoke": { input: InvokeOperation; output: Invoked };
  "connection.list": { input: ListConnections; output: Connections };
  "connection.add": { input: AddConnection; output: Connection };
  "connection.remove": { input: RemoveConnection; output: null };
  "permission.list": { input: ListPermissions; output: Permissions };
  "permission.decide": { input: Decide; output: Permission };
  "permission.revoke": { input: Revoke; output: Permission };
  "extension.list": { input: ListExtensions; output: Extensions };
  "extension.describe": { input: DescribeExtension; output: Extension };
  "extension.call": { input: CallExtension; output: Invoked };
  "extension.install": { input: InstallExtension; output: Extension };
  "extension.enable": { input: EnableExtension; output: Extension };
  "extension.change": { input: ChangeExtension; output: null };
  "trusted.set": { input: SetTrusted; output: null };
  "trusted.call": { input: CallTrusted; output: Invoked };
  "host.chooseFolder": { input: ChooseFolder; output: string | null };
  "host.reveal": { input: RevealPath; output: null };
  "host.openLink": { input: OpenLink; output: null };
  "history.list": { input: ListHistory; output: HistoryPage };
  "history.changes": { input: ReadChanges; output: EntryChanges };
  "revision.diff": { input: DiffRevisions; output: EntryChanges };
  "revision.restore": { input: RestoreRevision; output: Verdict };
  "revision.rollback": { input: RollBack; output: Verdict };
  "repository.status": { input: ReadRepository; output: RepositoryStatus };
  "history.bookmark": { input: Bookmark; output: null };
  "history.preview": { input: PreviewEntry; output: null };
  "history.restore": { input: Restore; output: Verdict };
  "history.undo": { input: Undo; output: Verdict };
  "history.redo": { input: Redo; output: Verdict };
  "proposal.changes": { input: ReadProposal; output: EntryChanges };
  "proposal.preview": { input: PreviewProposal; output: Verdict };
  "proposal.accept": { input: AcceptProposal; output: Verdict };
  "proposal.reject": { input: RejectProposal; output: null };
  "interface.inspect": { input: InspectInterface; output: InterfaceView };
  "interface.schema": { input: ReadInterfaceSchema; output: Json };
  "interface.validate": { input: ValidateInterface; output: InterfaceSummary };
  "interface.propose": { input: ProposeInterface; output: Proposed };
  "file.list": { input: ListFiles; output: FileList };
  "file.read": { input: ReadFile; output: FileText };
  "file.search": { input: SearchFiles; output: SearchResult };
  "file.edit": { input: EditFiles; output: Verdict };
  "diagnostics.read": { input: ReadDiagnostics; output: Verdict };
  "check.run": { input: RunCheck; output: CheckResult };
  "canvas.snapshot": { input: ReadSnapshot; output: Snapshot };
  "canvas.element": { input: ReadElement; output: Element };
  "canvas.screenshot": { input: TakeScreenshot; output: Screenshot };
  "action.list": { input: ListActions; output: Actions };
  "action.inspect": { input: InspectAction; output: Action };
  "action.invoke": { input: InvokeAction; output: ActionResult };
  "canvas.pick": { input: PickElement; output: Element | null };
  "canvas.editText": { input: EditText; output: Verdict | null };
  "canvas.cancel": { input: CancelPointing; output: null };
  "safe.enter": { input: EnterSafeMode; output: null };
  "safe.leave": { input: LeaveSafeMode; output: null };
  "safe.restore": { input: RestoreLastGood; output: Verdict };
  "canvas.reload": { input: ReloadCanvas; output: Verdict };
  "canvas.setWidth": { input: SetWidth; output: null };
  "canvas.dismissLink": { input: DismissLink; output: null };
  "conversation.read": { input: ReadConversation; output: MessagePage };
  "conversation.send": { input: SendMessage; output: null };
  "conversation.retry": { input: RetryTurn; output: null };
  "conversation.run": { input: RunTurn; output: TurnOutcome };
  "conversation.stop": { input: StopTurn; output: null };
  "conversation.unqueue": { input: Unqueue; output: SendMessage | null };
  "conversation.new": { input: NewConversation; output: null };
  "draft.read": { input: ReadDraft; output: Draft };
  "draft.save": { input: SaveDraft; output: null };
  "share.export": { input: ExportShare; output: ShareExport };
  "share.openFile": { input: OpenShareFile; output: Share };
  "share.openUrl": { input: OpenShareUrl; output: Share };
  "share.openGit": { input: OpenShareGit; output: Share };
  "share.upload": { input: UploadShare; output: Share | null };
  "share.list": { input: ListShares; output: Shares };
  "share.inspect": { input: InspectShare; output: Share };
  "share.diff": { input: DiffShare; output: EntryChanges };
  "share.conflict": { input: ReadConflict; output: ShareConflict };
  "share.preview": { input: PreviewShare; output: Verdict };
  "share.keep": { input: KeepShare; output: Share };
  "share.reject": { input: RejectShare; output: null };
  "share.remove": { input: RemoveShare; output: Share };
  "share.checkpoint": { input: CheckpointShare; output: ShareCheckpoint };
  "share.resolve": { input: ResolveShare; output: Proposed };
  "task.list": { input: ListTasks; output: Array<Task> };
  "task.show": { input: ShowTask; output: TaskSnapshot };
  "run.show": { input: ShowRun; output: RunSnapshot };
  "run.cancel": { input: CancelRun; output: Card };
  "approval.list": { input: ListApprovals; output: Array<Approval> };
  "approval.resolve": { input: ResolveApproval; output: Approval };
  "board.list": { input: ListCards; output: Array<Card> };
  "board.show": { input: ShowCard; output: Card };
  "board.overview": { input: ReadBoard; output: BoardOverview };
  "board.detail": { input: ReadCard; output: CardDetail };
  "board.create": { input: CreateCard; output: Card };
  "board.edit": { input: EditCard; output: Card };
  "board.assign": { input: Assign; output: Card };
  "board.unassign": { input: Unassign; output: Card };
  "board.move": { input: MoveCard; output: Card };
  "board.archive": { input: ArchiveCard; output: Card };
  "board.cancel": { input: CancelCard; output: Card };
  "board.approveSpec": { input: ApproveSpec; output: Card };
  "board.approveReview": { input: ApproveReview; output: Card };
  "board.requestChanges": { input: RequestChanges; output: Card };
  "board.diff": { input: DiffCard; output: EntryChanges };
  "board.preview": { input: PreviewCard; output: Verdict };
  "council.start": { input: StartCouncil; output: CouncilOutcome };
  "build.start": { input: StartBuild; output: BuildOutcome };
  "model.list": { input: ListModels; output: ModelCatalog };
  "model.select": { input: SelectModel; output: ModelState };
  "model.favorite": { input: FavoriteModel; output: null };
  "provider.connect": { input: ConnectProvider; output: ProviderState };
  "provider.disconnect": { input: DisconnectProvider; output: null };
}

/**
 * With `id`, only if that is still the proposal.
 */
export type AcceptProposal = { id?: string, };

export type Action = { revision: RevisionId, action: Node, available: boolean, };

export type ActionResult = { revision: RevisionId, 
/**
 * What the page said: why a form was refused, and the dialogs that it opened on the copy, where each is accepted.
 */
dialogs: Array<string>, 
/**
 * What went wrong because of the action.
 */
diagnostics: Array<Diagnostic>, 
/**
 * The page afterwards. Absent if it could not be read.
 */
page: Outline | null, };

export type Actions = { revision: RevisionId, actions: Array<Node>, omitted: number, };

export type ActivityStatus = "running" | "done" | "failed";

export type Actor = "person" | "outside" | "app" | "shaper";

/**
 * `address` is a document's URL or path, or an MCP server's URL or command. `server` replaces the document's own.
 */
export type AddConnection = { name: string, kind: ConnectionKind, address: string, server?: string, token?: string, };

export type AgentChoice = { name: string, label: string, };

export type AgentHost = "claude" | "codex" | "opencode";

export type AgentTurn = { agent: string, role: string, model: string | null, run_id: string, output: string, status: RunStatus, };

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
 * The one that was last opened from a folder, a zip file or a Git URL.
 */
imported: WorkspaceId | null, 
/**
 * Why the open workspace's folder or data cannot be followed or saved just now.
 */
problem: Problem | null, revision: RevisionId, history: HistoryState, canvas: CanvasState, conversation: ConversationState, model: ModelState, rail: Rail, proposal: Proposal | null, 
/**
 * Oldest first.
 */
requests: Array<PermissionRequest>, project: ProjectReport, 
/**
 * Present while packages are being fetched.
 */
fetching: Fetching | null, target: Target, width: CanvasWidth, 
/**
 * Whether outside programs may drive Flect.
 */
control: boolean, 
/**
 * What agents on the board are waiting to be allowed, oldest first.
 */
approvals: Array<PendingApproval>, openedShare: OpenedShare | null, };

export type Approval = { id: string, run_id: string, status: ApprovalStatus, reason: string, risk: Risk, created_at_ms: number, resolved_at_ms: number | null, };

export type ApprovalStatus = "pending" | "approved" | "denied" | "cancelled";

export type ApproveReview = { id: string, reviewer?: string, note?: string, seen?: number, merge?: boolean, };

/**
 * With `seen`, only if that is still the card's `updated_at_ms`.
 */
export type ApproveSpec = { id: string, reviewer?: string, note?: string, seen?: number, };

/**
 * Takes a card off the board and keeps its record. Moving it brings it back.
 */
export type ArchiveCard = { id: string, };

export type Asker = "app" | "agent" | "outside" | "extension";

export type Assign = { id: string, agent: string, role: string, model?: string, };

export type Assignment = { id: number, task_id: string, agent: string, role: string, model: string | null, created_at_ms: number, };

export type Attachment = { image: Image, 
/**
 * A small copy, for the conversation.
 */
thumbnail: Image, };

export type BoardOverview = { columns: Array<ColumnGlance>, };

export type Bookmark = { entry: EntryId, bookmarked: boolean, };

/**
 * What a page needs before the app's own code runs.
 */
export type Boot = { build: number, 
/**
 * Whether the build has already stood, so that an error in one of its pages is only a diagnostic.
 */
proven: boolean, styles: Array<[string, Array<string>]>, data: Array<[string, string]>, session: Array<[string, string]>, maxDataUnits: number, gestureLifeMs: number, 
/**
 * Whether the origin outlives the page, so that IndexedDB would last.
 */
lastingOrigin: boolean, 
/**
 * Whether it is out of the person's sight, so that nobody could answer a dialog.
 */
hidden: boolean, 
/**
 * The view that the previous page left, to be put back.
 */
view: string | null, };

export type BuildOutcome = { card_id: string, column: Column, build_turns: Array<AgentTurn>, review_turns: Array<AgentTurn>, 
/**
 * The handoff.
 */
summary: string, };

/**
 * What a page asks of the broker. Bytes are in Base64.
 */
export type Call = { "type": "invoke", operation: string, input: unknown, } | { "type": "fetch", method: string, url: string, headers: Array<[string, string]>, body: string, } | { "type": "socket", url: string, protocols: Array<string>, };

export type CallExtension = { id: string, input?: Json, };

/**
 * One part of an answer, or of what a page sends to its socket.
 */
export type CallStep = { "type": "value", value: unknown, } | { "type": "head", status: number, url: string, headers: Array<[string, string]>, } | { "type": "bytes", base64: string, } | { "type": "text", text: string, } | { "type": "taken" } | { "type": "end", code: number | null, reason: string, } | { "type": "failed", problem: Problem, };

export type CallTrusted = { id: string, input?: Json, };

export type CancelCard = { id: string, };

/**
 * Ends a pick or a text edit.
 */
export type CancelPointing = Record<symbol, never>;

/**
 * Ends the council or build that the run belongs to.
 */
export type CancelRun = { id: string, };

export type CanvasGlance = { phase: CanvasPhase, width: CanvasWidth, 
/**
 * The title of what is showing on a copy of the data.
 */
preview: string | null, errors: number, warnings: number, firstError: string | null, };

export type CanvasPhase = "empty" | "loading" | "live" | "lastGood" | "broken" | "failed" | "safe";

export type CanvasState = { phase: CanvasPhase, 
/**
 * The newest revision's faults, or the previewed one's.
 */
diagnostics: Array<Diagnostic>, preview: Preview | null, 
/**
 * An outside address that the app asked to open, until the person answers.
 */
link: string | null, 
/**
 * Why safe mode is on, in plain words.
 */
safe: string | null, };

export type CanvasWidth = "phone" | "tablet" | "full";

export type Card = { task: Task, column: Column, assignments: Array<Assignment>, created_at_ms: number, updated_at_ms: number, };

export type CardDetail = { card: Card, job: JobKind | null, live: Array<LiveRun>, messages: Array<TaskMessage>, is_built: boolean, 
/**
 * Those that can be assigned, the default first.
 */
agents: Array<AgentChoice>, };

export type CardGlance = { id: string, title: string, labels: Array<string>, status: TaskStatus, agents: Array<string>, job: JobKind | null, };

export type ChangeExtension = { id: string, change: ExtensionChange, };

export type ChangeKind = "added" | "modified" | "removed";

export type Channel = "council" | "consensus" | "build" | "review" | "handoff" | "gate" | "changes" | "failure";

export type Check = "build" | "types" | "test" | "health";

export type CheckResult = { revision: RevisionId, 
/**
 * Such as "12 tests passed, 1 failed".
 */
summary: string, diagnostics: Array<Diagnostic>, omitted: number, };

export type CheckpointShare = { id: string, at: string, edits: Array<Edit>, message: string, };

/**
 * Shows the system's picker for a folder, or for a zip file. Only the window has one.
 */
export type ChooseFolder = { zip?: boolean, };

export type ChosenSide = { path: WorkspacePath, side: Side, };

export type Client = { 
/**
 * As the client gives it.
 */
name: string, 
/**
 * Its requests and subscriptions that are under way.
 */
waiting: number, requests: number, lastSeenMs: number, };

export type Column = "ideas" | "brainstorming" | "spec_review" | "ready_for_build" | "in_dev" | "in_review" | "human_review" | "done";

export type ColumnGlance = { column: Column, count: number, 
/**
 * Newest first.
 */
cards: Array<CardGlance>, };

/**
 * Tries the key and address, and keeps them if the provider answers.
 */
export type ConnectProvider = { provider: Provider, key?: string, url?: string, };

export type Connection = { name: string, kind: ConnectionKind, 
/**
 * Where calls and the credential go: an address, or a command.
 */
target: string, operations: number, key: KeySource | null, 
/**
 * For a trusted extension, the roles that it is on for.
 */
roles: Array<Role>, };

export type ConnectionKind = "openApi" | "mcp" | "tools";

export type Connections = { connections: Array<Connection>, };

export type ControlStatus = { enabled: boolean, 
/**
 * Most recently seen first.
 */
clients: Array<Client>, };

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

export type CouncilOutcome = { card_id: string, column: Column, 
/**
 * The members', without the moderator's, whose consensus is the summary.
 */
turns: Array<AgentTurn>, summary: string, };

/**
 * Without `id`, it gets one from its title.
 */
export type CreateCard = { id?: string, title: string, body?: string, labels?: Array<string>, column?: Column, };

/**
 * Opens a new app. An untouched empty one is reused.
 */
export type CreateWorkspace = { name?: string, starter?: Starter, };

export type DataMoved = { 
/**
 * The file that was written, for an export.
 */
path: string | null, keys: number, };

/**
 * Sets a key of `localStorage`, or removes it.
 */
export type DataWrite = { key: string, value: string | null, };

/**
 * Without `span`, denies.
 */
export type Decide = { id: DecisionId, span?: Span, };

export type DecisionId = number;

/**
 * Moves an app to the trash. A folder that was opened in place stays where it is.
 */
export type DeleteWorkspace = { id: WorkspaceId, };

export type DescribeExtension = { id: string, };

export type Diagnostic = { kind: DiagnosticKind, severity: Severity, message: string, path: WorkspacePath | null, 
/**
 * Counted from 1, as is `column`.
 */
line: number | null, column: number | null, };

export type DiagnosticKind = "compile" | "link" | "package" | "unsupported" | "type" | "test" | "health" | "exception" | "rejection" | "console" | "resource" | "permission" | "blank" | "hang";

export type DiffCard = { id: string, };

/**
 * By default, from the previous revision to the current one.
 */
export type DiffRevisions = { from?: RevisionId, to?: RevisionId, };

export type DiffShare = { id?: string, };

export type DisableControl = Record<symbol, never>;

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
 * An approved card goes back to `spec_review`.
 */
export type EditCard = { id: string, title?: string, body?: string, labels?: Array<string>, };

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

/**
 * Lets the person retype an element's static text where it stands, and saves that to the source.
 */
export type EditText = { node: string, };

export type Effect = "read" | "write";

export type Element = { revision: RevisionId, node: Node, 
/**
 * A few words by which the person knows it.
 */
label: string, tag: string, classes: string, 
/**
 * The text directly inside it.
 */
text: string, 
/**
 * Whether that text is written out in the source, and so can be edited in place.
 */
textIsStatic: boolean, 
/**
 * Where each component around it is used, innermost first.
 */
owners: Array<string>, box: Rectangle, 
/**
 * Its computed styles, without those that are at their defaults.
 */
styles: { [key in string]: string }, route: string, viewport: Viewport, };

export type EnableControl = Record<symbol, never>;

export type EnableExtension = { id: string, role: Role, enabled: boolean, };

/**
 * Stops all of the app's code.
 */
export type EnterSafeMode = Record<symbol, never>;

export type EntryChanges = { files: Array<FileChange>, omitted: number, };

export type EntryId = number;

export type EntryKind = "start" | "turn" | "use" | "outside" | "undo" | "redo" | "restore";

export type ErrorCode = "invalid" | "notFound" | "unauthorized" | "conflict" | "rejected" | "unavailable" | "unsupported" | "cancelled" | "timedOut" | "internal";

export type Event = { "type": "state", state: AppState, } | { "type": "message", conversation: ConversationId, message: Message, } | { "type": "replyText", conversation: ConversationId, id: MessageId, offset: number, text: string, } | { "type": "historyChanged" } | { "type": "modelsChanged" } | { "type": "boardChanged" } | { "type": "sharesChanged" } | { "type": "evidenceChanged" } | { "type": "interface", action: InterfaceAction, text: string | null, } | { "type": "canvasAddress", url: string | null, hiddenUrl: string | null, } | { "type": "notice", text: string, } | { "type": "menu", item: MenuItem, };

export type ExportData = { path?: string, };

/**
 * A folder for any web server, one page that holds everything, or a Git repository with the app's history.
 */
export type ExportFormat = "site" | "html" | "git";

/**
 * `path` must not exist, or be an empty folder. By default it is a new one in Downloads.
 */
export type ExportProject = { format: ExportFormat, path?: string, };

/**
 * `path` is free, or an earlier version's file. By default it is a new one in Downloads.
 */
export type ExportShare = { path?: string, history?: boolean, extensions?: Array<string>, allowSecrets?: boolean, };

export type Exported = { revision: RevisionId, path: string, files: number, bytes: number, 
/**
 * The names of the `VITE_` variables whose values are in it.
 */
embedded: Array<string>, 
/**
 * What the person should know before they hand it on.
 */
notes: Array<string>, };

export type Extension = { manifest: ExtensionManifest, 
/**
 * The roles that it is on for.
 */
enabled: Array<Role>, pinned: boolean, 
/**
 * Where updates come from. The example has none.
 */
folder: string | null, 
/**
 * An update that asks for more, and waits for the person.
 */
update: ExtensionManifest | null, 
/**
 * In a row.
 */
failures: number, };

export type ExtensionChange = "pin" | "unpin" | "fork" | "update" | "acceptUpdate" | "rejectUpdate" | "remove";

export type ExtensionLimits = { timeMs: number, memoryMib: number, };

/**
 * An extension's extension.json.
 */
export type ExtensionManifest = { format: number, id: string, version: string, description: string, 
/**
 * Its input, as a TypeScript type.
 */
input: string, roles: Array<Role>, 
/**
 * The operations that it may call, and the origins that it may read.
 */
capabilities: Array<string>, limits: ExtensionLimits, 
/**
 * `sha256-` and the Base64 digest of bundle.js.
 */
digest: string, provenance: Provenance, };

export type Extensions = { extensions: Array<Extension>, };

export type FavoriteModel = { id: string, favorite: boolean, };

export type Fetching = { 
/**
 * Requests to the registry that have not ended.
 */
underway: number, 
/**
 * Packages downloaded for the build that is being made.
 */
fetched: number, };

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

/**
 * A fault in the page's health.
 */
export type Finding = { error: PageError, 
/**
 * How many more elements from the same source have it.
 */
repeats: number, };

export type Frame = { 
/**
 * A module's id, or the URL path of a file that is served as it is.
 */
script: string, line: number, column: number, };

export type FromCanvas = { "type": "hello", build: number, } | { "type": "rendered", build: number, } | { "type": "settled" } | { "type": "left" } | { "type": "failed", build: number, errors: Array<PageError>, intact: boolean, } | { "type": "needsReload", build: number, } | { "type": "error", error: PageError, } | { "type": "crashed" } | { "type": "data", writes: Array<DataWrite>, } | { "type": "session", writes: Array<DataWrite>, } | { "type": "view", route: string, view: string, } | { "type": "openLink", url: string, } | { "type": "interface", action: InterfaceAction, text: string | null, } | { "type": "dialog", open: boolean, } | { "type": "focus" } | { "type": "busy", cause: Frame | null, } | { "type": "pong" } | { "type": "call", id: number, call: Call, } | { "type": "callStep", id: number, step: CallStep, } | { "type": "answer", id: number, value: unknown, } | { "type": "refusal", id: number, problem: Problem, };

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
 * Style sheets that are new or different, as id and the pieces of their text.
 */
styles: Array<[string, Array<string>]>, };

export type Image = { 
/**
 * `image/png`, `image/jpeg`, `image/webp` or `image/gif`.
 */
mediaType: string, base64: string, };

/**
 * Replaces the app's data, undoably, with an export: the file at `path`, or its `text`.
 */
export type ImportData = { path?: string, text?: string, };

export type Inspect = Record<symbol, never>;

export type InspectAction = { id: string, copy?: boolean, };

export type InspectInterface = Record<symbol, never>;

export type InspectProject = Record<symbol, never>;

/**
 * Without `id`, here and below: the one that waits for a decision, or else the open app's.
 */
export type InspectShare = { id?: string, };

/**
 * The open workspace at a glance. It stays under 4 KB.
 */
export type Inspection = { workspace: WorkspaceGlance, sequence: number, revision: RevisionId, canvas: CanvasGlance, proposal: Proposal | null, target: Target, 
/**
 * What the running turn is doing.
 */
turn: string | null, model: string | null, undo: string | null, redo: string | null, rail: Rail, problem: string | null, };

/**
 * Without `folder`, the example that ships inside Flect. It is off for every role.
 */
export type InstallExtension = { folder?: string, };

export type InstallState = "absent" | "installed" | "stale" | "conflict";

export type Integration = { 
/**
 * Absent for the command-line link.
 */
host: AgentHost | null, state: InstallState, path: string, 
/**
 * What is in the way, or what is left for the person to do.
 */
note: string | null, };

/**
 * What a button brings up in Flect's own rail: the message box, Open a folder, Settings or History.
 */
export type InterfaceAction = "shape" | "open" | "connect" | "history";

export type InterfaceSummary = { valid: boolean, name: string, nodes: number, };

/**
 * A document's own tree or, for an ordinary app, its snapshot.
 */
export type InterfaceView = { revision: RevisionId, document: unknown, } | Snapshot;

/**
 * Clicks a control or, given `value`, types into it or chooses from it. Then presses `key`, if given.
 */
export type InvokeAction = { 
/**
 * A node's id, or the exact name of one control. Empty for whatever has the focus.
 */
id: string, value?: string, 
/**
 * Such as Enter, Escape, ArrowDown or Control+k.
 */
key?: string, 
/**
 * The revision that was showing when the control was seen.
 */
revision?: RevisionId, 
/**
 * Act on a hidden copy of the app, with a copy of its data.
 */
copy?: boolean, };

/**
 * Waits for the person if it has not been allowed yet. An agent's or a program's write always asks.
 */
export type InvokeOperation = { id: string, input?: Json, };

export type Invoked = { result: Json, };

export type JobKind = "council" | "build" | "delivery";

/**
 * JSON that is checked where it is used, so that a refusal can name the path at fault.
 */
export type Json = unknown;

export type KeepShare = { id?: string, keepMine?: boolean, };

export type KeyNeed = "required" | "optional" | "none";

export type KeySource = "keyring" | "environment" | "memory";

export type LeaveSafeMode = Record<symbol, never>;

export type ListActions = { copy?: boolean, };

export type ListApprovals = { status?: ApprovalStatus, };

export type ListCards = Record<symbol, never>;

export type ListConnections = Record<symbol, never>;

export type ListExtensions = Record<symbol, never>;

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

export type ListPermissions = Record<symbol, never>;

export type ListShares = Record<symbol, never>;

export type ListTasks = Record<symbol, never>;

export type ListWorkspaces = Record<symbol, never>;

export type ListedFile = { path: WorkspacePath, bytes: number, };

export type LiveRun = { run: Run, role: string, 
/**
 * The end of what it has said and done.
 */
latest: Array<string>, };

export type LogPage = { 
/**
 * Oldest first.
 */
records: Array<LogRecord>, 
/**
 * How many earlier ones match.
 */
omitted: number, };

/**
 * One finished command or turn. It never holds a file's content or what was typed into the app.
 */
export type LogRecord = { id: number, atMs: number, 
/**
 * Shared by a turn and all that its tools did.
 */
operation: string, role: Actor, command: string, 
/**
 * Absent if it succeeded.
 */
error: ErrorCode | null, ms: number, workspace: WorkspaceId, revision: RevisionId, client: string | null, commandId: string | null, session: ConversationId | null, tool: string | null, detail: string, };

export type MenuItem = "newApp" | "openFolder" | "settings" | "history" | "board" | "toggleRail" | "focusMessage" | "pickElement";

export type MergeKind = "fastForward" | "clean" | "conflict";

export type Message = { id: MessageId, body: MessageBody, };

export type MessageBody = { "type": "user", text: string, element: string | null, thumbnails: Array<Image>, 
/**
 * The outside client that sent it. Absent for the person.
 */
client?: string, } | { "type": "reply", text: string, } | { "type": "activity", label: string, status: ActivityStatus, files: Array<WorkspacePath>, diagnostics: Array<Diagnostic>, } | { "type": "failure", problem: Problem, 
/**
 * What the turn changed until then. Undoing this entry discards it.
 */
entry: EntryId | null, };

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
 * `provider/name`, such as `anthropic/claude-sonnet-4-5`, or `agent/name` for a coding agent.
 */
id: string, label: string, };

export type ModelCatalog = { providers: Array<ProviderState>, 
/**
 * The coding agents that are installed.
 */
agents: Array<Model>, 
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

/**
 * Into any column but `ready_for_build` and `done`.
 */
export type MoveCard = { id: string, column: Column, };

export type NewConversation = Record<symbol, never>;

/**
 * One thing on the page that a person would notice.
 */
export type Node = { 
/**
 * The same for as long as the element is on the page.
 */
id: string, 
/**
 * How many listed nodes it lies within.
 */
depth: number, 
/**
 * Its ARIA role, or `text`, or `folded` for a run of similar rows. Start from such a node to see them.
 */
role: string, name?: string, 
/**
 * Never a password's.
 */
value?: string, 
/**
 * Words such as `checked`, `disabled` and `offscreen`.
 */
states?: string, 
/**
 * `path:line:column` of the app's code that drew it.
 */
source?: string, 
/**
 * If it is the outermost element of a component, where that component is used.
 */
usedAt?: string, };

export type OfferKind = "new" | "update" | "downgrade";

/**
 * Opens a folder in place, and changes nothing in it. A zip file or a Git URL is copied into a new app.
 * A share file is put up for review, and the open app stays open.
 */
export type OpenFolder = { path: string, };

export type OpenInEditor = Record<symbol, never>;

/**
 * Opens an http, https or mailto address in the system's own program.
 */
export type OpenLink = { url: string, };

export type OpenShareFile = { path: string, };

export type OpenShareGit = { url: string, commit: string, };

export type OpenShareUrl = { url: string, };

export type OpenWorkspace = { id: WorkspaceId, };

/**
 * The share that was opened last in this run, or why it could not be.
 */
export type OpenedShare = { 
/**
 * Rises with each.
 */
number: number, id: string | null, problem: Problem | null, };

export type Operation = { 
/**
 * A product's is `NAME.OPERATION`. The others start with `tool:` or `extension:`.
 */
id: string, title: string, effect: Effect, 
/**
 * The agent's roles that may call it.
 */
roles: Array<Role>, 
/**
 * A TypeScript type, as is `output`.
 */
input: string, output: string, };

export type Operations = { operations: Array<Operation>, omitted: number, };

/**
 * The page's own account of itself.
 */
export type Outline = { route: string, viewport: Viewport, 
/**
 * The id of the node with the keyboard's focus.
 */
focus: string | null, 
/**
 * The id of the node that the person last pointed at.
 */
picked: string | null, 
/**
 * The text that is selected.
 */
selection: string | null, 
/**
 * In the order of the page.
 */
nodes: Array<Node>, 
/**
 * How many nodes did not fit, besides folded rows. Start from a node to see more of it.
 */
omitted: number, };

/**
 * An error as the page saw it. Like everything from the canvas, it is untrusted.
 */
export type PageError = { kind: DiagnosticKind, severity: Severity, message: string, 
/**
 * Innermost first.
 */
frames: Array<Frame>, };

export type PendingApproval = { approval: Approval, agent: string, card: string, title: string, };

/**
 * It never holds what was sent or received.
 */
export type Permission = { id: DecisionId, scope: Scope, 
/**
 * What the scope allows, in its provider's words.
 */
title: string, asker: Asker, state: PermissionState, span: Span | null, atMs: number, };

/**
 * A question for the person.
 */
export type PermissionRequest = { permission: Permission, 
/**
 * How long it can be granted for.
 */
spans: Array<Span>, 
/**
 * For a write, what would be sent.
 */
detail: string | null, };

export type PermissionState = "requested" | "granted" | "denied" | "expired" | "revoked";

export type Permissions = { permissions: Array<Permission>, };

/**
 * Lets the person point at an element, and waits until they have chosen or given up.
 */
export type PickElement = Record<symbol, never>;

/**
 * A History entry or the proposal, shown on a copy of the app's data.
 */
export type Preview = { 
/**
 * Absent for the proposal.
 */
entry: EntryId | null, 
/**
 * A share that has not been kept. It gets nothing of the app's, not even a copy of its data.
 */
share?: string, title: string, };

/**
 * Makes the card's build the proposal, and shows it.
 */
export type PreviewCard = { id: string, };

/**
 * Shows an entry on a copy of the data. Without one, returns to the live app.
 */
export type PreviewEntry = { entry?: EntryId, };

export type PreviewProposal = Record<symbol, never>;

export type PreviewShare = { id?: string, keepMine?: boolean, };

export type Problem = { code: ErrorCode, 
/**
 * The cause, as a sentence.
 */
message: string, 
/**
 * The next step, as a sentence.
 */
help: string, };

export type ProjectReport = { 
/**
 * Such as "Vite", "React 18.3.1" and "shadcn/ui".
 */
stack: Array<string>, lockFile: string | null, 
/**
 * Each as `name@version`. Only those that the app imports.
 */
packages: Array<string>, 
/**
 * What Flect does not run, in plain words.
 */
notes: Array<string>, };

/**
 * A change that is kept apart from the app until it is accepted or rejected.
 */
export type Proposal = { 
/**
 * Another with each edit to it.
 */
id: string, title: string, 
/**
 * The revision that it started from.
 */
base: RevisionId, 
/**
 * How many files it changes.
 */
files: number, 
/**
 * Absent for one that an agent made here.
 */
source?: ProposalSource, };

export type ProposalSource = { "type": "card", id: string, commit: string, } | { "type": "share", id: string, commit: string, isResolution: boolean, };

export type ProposeInterface = { document: Json, };

export type Proposed = { proposal: Proposal, result: Verdict, };

export type Provenance = { author: string, 
/**
 * Where its source can be read.
 */
source: string, };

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
 * Deletes a trashed app for good, with its history, data, conversations and board.
 */
export type PurgeWorkspace = { id: WorkspaceId, };

/**
 * What Flect can ask of a page. The code that answers is loaded on first use.
 */
export type Question = { "type": "outline", node: string | null, onlyActions: boolean, } | { "type": "element", target: string, } | { "type": "act", id: string, value: string | null, key: string | null, } | { "type": "texts" } | { "type": "cover", texts: Array<number>, } | { "type": "draw" } | { "type": "health" } | { "type": "pick" } | { "type": "editText", node: string, } | { "type": "runTests" } | { "type": "leave" };

export type QueuedMessage = { id: number, text: string, };

export type Rail = { width: number, collapsed: boolean, };

/**
 * At most `limit` cards a column, of those that hold `search`.
 */
export type ReadBoard = { limit: number, search: string, };

export type ReadCard = { id: string, };

export type ReadChanges = { entry: EntryId, };

export type ReadConflict = { id: string, path: WorkspacePath, };

export type ReadControl = Record<symbol, never>;

export type ReadConversation = { before?: MessageId, };

export type ReadDiagnostics = Record<symbol, never>;

export type ReadDraft = { workspace: WorkspaceId, };

export type ReadElement = { 
/**
 * A node's id, or a CSS selector.
 */
target: string, copy?: boolean, };

export type ReadFile = { path: WorkspacePath, 
/**
 * The first line to read, counted from 1.
 */
from?: number, 
/**
 * The last line to read.
 */
to?: number, };

export type ReadInterfaceSchema = Record<symbol, never>;

export type ReadLog = { limit?: number, role?: Actor, operation?: string, };

export type ReadProposal = Record<symbol, never>;

export type ReadRepository = Record<symbol, never>;

export type ReadSetup = Record<symbol, never>;

export type ReadSnapshot = { 
/**
 * A node to start from, such as one that stands for folded rows.
 */
node?: string, 
/**
 * Look at the hidden copy of the app, and not at the one that the person sees.
 */
copy?: boolean, };

export type ReadState = Record<symbol, never>;

/**
 * Takes an app back out of the trash.
 */
export type RecoverWorkspace = { id: WorkspaceId, };

/**
 * In CSS pixels, from the viewport's top left corner.
 */
export type Rectangle = { x: number, y: number, width: number, height: number, };

export type Redo = Record<symbol, never>;

export type RejectProposal = Record<symbol, never>;

export type RejectShare = { id?: string, };

/**
 * Starts the app again, with its data and what was typed but no other state.
 */
export type ReloadCanvas = Record<symbol, never>;

export type RemoveConnection = { name: string, };

/**
 * Moves its app to the trash.
 */
export type RemoveShare = { id: string, };

export type RenameWorkspace = { id: WorkspaceId, name: string, };

/**
 * A command's output or failure, as the shell receives it.
 */
export type Reply = { "ok": unknown } | { "error": Problem };

/**
 * Flect's own Git repository for the app. Commits are full hashes.
 */
export type RepositoryStatus = { path: string, revision: RevisionId, accepted: string | null, lastGood: string | null, 
/**
 * On a ref of its own, and in neither the folder nor the accepted line.
 */
candidate: string | null, 
/**
 * Whether the folder may hold something that no commit does.
 */
dirty: boolean, 
/**
 * The files in which the candidate and later changes collide.
 */
conflicts: Array<WorkspacePath>, };

export type RequestChanges = { id: string, reviewer?: string, note: string, };

export type ResolveApproval = { id: string, allow: boolean, };

export type ResolveShare = { id: string, base: string, upstream: string, fork: string, edits: Array<Edit>, sides?: Array<ChosenSide>, message: string, };

/**
 * Brings back an entry's files and, with `data`, the app's data as it then stood.
 */
export type Restore = { entry: EntryId, data: boolean, };

/**
 * Brings back the last revision that worked, as a new one, and leaves safe mode.
 */
export type RestoreLastGood = Record<symbol, never>;

export type RestoreRevision = { revision: RevisionId, data?: boolean, };

/**
 * Runs the last turn again after a failure.
 */
export type RetryTurn = Record<symbol, never>;

export type RevealFolder = Record<symbol, never>;

/**
 * Shows the folder that holds `path` in the file manager.
 */
export type RevealPath = { path: string, };

/**
 * Counts a workspace's revisions from 1. Zero is the empty workspace.
 */
export type RevisionId = number;

export type RevisionStatus = "live" | "built" | "broken";

export type Revoke = { id: DecisionId, };

export type Risk = "low" | "medium" | "high";

/**
 * The two domains in which the built-in agent has tools.
 */
export type Role = "app" | "shaper";

/**
 * Brings back the files from before the latest entry that changed any.
 */
export type RollBack = Record<symbol, never>;

/**
 * One turn of one agent.
 */
export type Run = { id: string, task_id: string, agent: string, status: RunStatus, started_at_ms: number, completed_at_ms: number | null, };

export type RunCheck = { 
/**
 * `build` compiles. `types` runs TypeScript. `test` runs the app's *.test.ts(x) files with the Vitest API.
 * `health` looks at the running page for overflow, unnamed controls and low contrast.
 */
check: Check, };

export type RunEvent = { id: number, run_id: string, sequence: number, event_type: string, payload: Json, created_at_ms: number, };

export type RunSnapshot = { task: Task, run: Run, events: Array<RunEvent>, approvals: Array<Approval>, messages: Array<TaskMessage>, };

export type RunStatus = "running" | "succeeded" | "failed" | "cancelled";

/**
 * Runs a turn of Flect's own agent and waits for it. Without `apply`, its edits are a proposal.
 */
export type RunTurn = { text: string, role?: Role, apply?: boolean, 
/**
 * A node's id or a CSS selector.
 */
element?: string, images?: Array<Image>, };

export type SaveDraft = { workspace: WorkspaceId, text: string, };

export type Scope = { kind: ScopeKind, name: string, effect: Effect, };

export type ScopeKind = "operation" | "origin" | "tool";

export type Screenshot = { revision: RevisionId, image: Image, };

export type SearchFiles = { 
/**
 * A regular expression. It ignores case unless it holds a capital letter.
 */
pattern: string, };

export type SearchMatch = { path: WorkspacePath, line: number, text: string, };

/**
 * Finds the operations of products, trusted extensions and portable ones. An exact id gives that one in full.
 */
export type SearchOperations = { query: string, };

export type SearchResult = { revision: RevisionId, matches: Array<SearchMatch>, omitted: number, };

/**
 * Takes a model's id, or `auto`.
 */
export type SelectModel = { id: string, };

/**
 * Starts a turn, or queues the message behind the running one. It clears the draft.
 */
export type SendMessage = { text: string, element?: Element, images?: Array<Attachment>, };

export type SetRail = { width?: number, collapsed?: boolean, };

/**
 * Shows the accepted app, or the proposal.
 */
export type SetTarget = { target: Target, };

/**
 * Switches one trusted extension, or all that have been added, for a role.
 */
export type SetTrusted = { role: Role, enabled: boolean, name?: string, };

/**
 * Installs or removes the context for `host` or, without one, the command-line link.
 */
export type SetUp = { host?: AgentHost, installed: boolean, };

export type SetWidth = { width: CanvasWidth, };

export type SetupStatus = { shell: Integration, agents: Array<Integration>, };

export type Severity = "error" | "warning";

export type Share = { share: ShareSummary, 
/**
 * Its Git repository, with the branches `base`, `upstream` and `fork`.
 */
repository: string, base: string | null, upstream: string, fork: string | null, 
/**
 * Those of the kept version, which the person may install.
 */
extensions: Array<SharedExtension>, review: ShareReview | null, };

export type ShareCheckpoint = { fork: string, result: Verdict, };

export type ShareConflict = { path: WorkspacePath, 
/**
 * The file with both sides between Git's markers. Absent if it is binary, or one side has removed it.
 */
content: string | null, inMine: boolean, inTheirs: boolean, };

export type ShareExport = { id: string, version: number, 
/**
 * Absent if nothing was written, because of `secrets`.
 */
path: string | null, files: number, capabilities: Array<string>, 
/**
 * Where there is text that looks like a secret.
 */
secrets: Array<string>, notes: Array<string>, };

export type ShareReview = { kind: OfferKind, version: string, origin: string, 
/**
 * The name of a share that has the same id and another key. This is no update of it.
 */
namesake: string | null, files: Array<ListedFile>, omitted: number, 
/**
 * As `name@range`.
 */
packages: Array<string>, 
/**
 * The origins and operations that it says it will ask for, or that its source names.
 */
capabilities: Array<string>, extensions: Array<ExtensionManifest>, 
/**
 * The capabilities, packages and extensions that the kept version lacks.
 */
newAuthority: Array<string>, 
/**
 * What Flect does not take from a share, and why.
 */
leftOut: Array<string>, merge: MergeKind | null, conflicts: Array<WorkspacePath>, 
/**
 * Whether its app has a proposal of this version that can be accepted.
 */
isProposed: boolean, };

export type ShareState = "review" | "kept" | "removed";

export type ShareSummary = { id: string, name: string, state: ShareState, 
/**
 * The one that was kept, such as "version 3".
 */
version: string | null, 
/**
 * A fingerprint of the key that signed it. Absent for a plain Git repository.
 */
author: string | null, workspace: WorkspaceId | null, 
/**
 * What is waiting for a decision.
 */
offer: OfferKind | null, };

export type SharedExtension = { manifest: ExtensionManifest, folder: string, };

export type Shares = { shares: Array<ShareSummary>, };

export type ShowCard = { id: string, };

export type ShowRun = { id: string, };

export type ShowTask = { id: string, };

export type Side = "mine" | "theirs";

export type Snapshot = { revision: RevisionId, route: string, viewport: Viewport, 
/**
 * The id of the node with the keyboard's focus.
 */
focus: string | null, 
/**
 * The id of the node that the person last pointed at.
 */
picked: string | null, 
/**
 * The text that is selected.
 */
selection: string | null, 
/**
 * In the order of the page.
 */
nodes: Array<Node>, 
/**
 * How many nodes did not fit, besides folded rows. Start from a node to see more of it.
 */
omitted: number, };

export type Span = "once" | "untilQuit" | "always";

export type StartBuild = { id: string, };

export type StartCouncil = { id: string, rounds?: number, };

export type Starter = "tasks" | "notes" | "expenses";

/**
 * Ends the running turn, if it is in `role`. Queued messages stay queued, and are not sent.
 */
export type StopTurn = { role?: Role, };

export type TakeScreenshot = { copy?: boolean, };

/**
 * `Use` is the accepted app, and `Shape` the proposal if there is one.
 */
export type Target = "use" | "shape";

export type Task = { id: string, source: string, title: string, body: string, labels: Array<string>, status: TaskStatus, created_at_ms: number, updated_at_ms: number, };

export type TaskMessage = { id: number, task_id: string, run_id: string | null, channel: Channel, sender: string, 
/**
 * `inbound` from a person, `outbound` from an agent or from Flect.
 */
direction: string, body: string, created_at_ms: number, };

export type TaskSnapshot = { task: Task, runs: Array<Run>, events: Array<RunEvent>, approvals: Array<Approval>, messages: Array<TaskMessage>, };

export type TaskStatus = "pending" | "running" | "done" | "failed" | "cancelled";

export type TestReport = { passed: number, skipped: number, failures: Array<PageError>, };

export type ToCanvas = { "type": "update" } & HotUpdate | { "type": "reload" } | { "type": "ask", id: number, question: Question, } | { "type": "withdraw", id: number, } | { "type": "ping" } | { "type": "call", id: number, step: CallStep, } | { "type": "data", writes: Array<DataWrite>, foreign: boolean, };

export type TokenUse = { calls: number, 
/**
 * All input, `cached` included.
 */
input: number, cached: number, output: number, };

export type TurnOutcome = { 
/**
 * For `logs --operation`.
 */
operation: string, reply: string, 
/**
 * What the agent did, in its order.
 */
steps: Array<string>, 
/**
 * On the proposal if the turn worked on one, and otherwise on the app.
 */
result: Verdict, proposal: Proposal | null, };

export type Unassign = { id: string, agent: string, role?: string, };

/**
 * Reverts one entry and keeps later ones. By default, the latest that no editor made.
 */
export type Undo = { entry?: EntryId, };

/**
 * Takes a message out of the queue, and returns it if it was still there.
 */
export type Unqueue = { id: number, };

/**
 * One part of a file of `size` bytes. The last part opens it.
 */
export type UploadShare = { name: string, size: number, offset: number, base64: string, };

export type ValidateInterface = { document: Json, };

/**
 * How a revision fared, from its first line of source to the canvas.
 */
export type Verdict = { revision: RevisionId, status: RevisionStatus, diagnostics: Array<Diagnostic>, 
/**
 * The revision on the canvas: this one if it is live, and otherwise the last good one.
 */
showing: RevisionId | null, 
/**
 * The packages that the edit imports, and that Flect added to package.json with it, as `name@version`.
 */
added?: Array<string>, };

/**
 * In CSS pixels.
 */
export type Viewport = { width: number, height: number, scrollX: number, scrollY: number, pageWidth: number, pageHeight: number, dark: boolean, };

export type WorkspaceGlance = { id: WorkspaceId, name: string, folder: string, };

export type WorkspaceId = number;

export type WorkspaceList = { open: WorkspaceId, 
/**
 * Most recently opened first.
 */
workspaces: Array<WorkspaceSummary>, trash: Array<WorkspaceSummary>, };

/**
 * Relative to the workspace, separated by `/`, and with no part that is empty, `.`, `..` or `.git`.
 */
export type WorkspacePath = string;

export type WorkspaceSummary = { id: WorkspaceId, name: string, folder: string, 
/**
 * The folder is the person's own. Deleting the workspace only forgets it.
 */
inPlace: boolean, };
