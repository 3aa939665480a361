import type { AppState, WorkspaceId } from "../../generated/protocol";
import { onStateChange } from "../state/app";
import { createStore } from "../state/store";

/** The app whose make-up is on show, because it has just come from elsewhere. */
export const introduced = createStore<WorkspaceId | null>(null);

let known: Set<WorkspaceId> | null = null;

onStateChange(
  ({ workspace, conversation }) => `${workspace.id} ${conversation.empty}`,
  ({ workspace, workspaces, trash, conversation, revision, imported }) => {
    const isNew = known ? !known.has(workspace.id) : revision <= 1;
    if (!conversation.empty) introduced.set(null);
    else if (isNew && (workspace.inPlace || workspace.id === imported)) introduced.set(workspace.id);
    known = new Set([...workspaces, ...trash].map(({ id }) => id));
  },
);

export function describeFetching({ fetching }: AppState) {
  if (!fetching) return null;
  return fetching.fetched > 0 ? `Fetching packages: ${fetching.fetched} so far` : "Fetching packages";
}
