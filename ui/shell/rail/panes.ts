// The panes are fetched together: each separate import would split the code loaded at start into more pieces.

export { FolderPane } from "../apps/FolderPane";
export { RenamePane } from "../apps/RenamePane";
export { TrashPane } from "../apps/TrashPane";
export { HistoryPane } from "../history/HistoryPane";
export { SettingsPane } from "../settings/SettingsPane";
