import type { Starter, WorkspaceId, WorkspaceSummary } from "../../generated/protocol";
import { inWindow, send } from "../host/transport";
import { openPane, returnToConversation } from "../state/layout";
import { attempt, mention } from "../state/notices";

export const createApp = (starter?: Starter) =>
  attempt(send("workspace.create", { starter }).then(returnToConversation));
export const switchApp = (id: WorkspaceId) => attempt(send("workspace.open", { id }).then(returnToConversation));
export const reloadApp = () => attempt(send("canvas.reload", {}));
export const openFolderAt = (path: string) => send("workspace.openFolder", { path }).then(returnToConversation);

async function chooseFolder() {
  const path = await send("host.chooseFolder", {});
  if (path !== null) await openFolderAt(path);
}

export function openFolder() {
  // A browser's own picker does not tell a page the folder's path.
  if (inWindow) attempt(chooseFolder());
  else openPane("openFolder");
}

export async function deleteApp({ id, name, inPlace }: WorkspaceSummary) {
  if (!(await attempt(send("workspace.delete", { id })))) return;
  mention(`Moved “${name}” to the Trash.${inPlace ? " Its folder stays on disk." : ""}`);
}
