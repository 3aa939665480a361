import type { EntryId } from "../../generated/protocol";
import { send } from "../host/transport";
import { appState } from "../state/app";
import { attempt, mention } from "../state/notices";

export const endPreview = () => attempt(send("history.preview", {}));

export async function restore(entry: EntryId, title: string, data: boolean) {
  if (!(await attempt(send("history.restore", { entry, data })))) return;
  mention(`Restored “${title}”${data ? " with its data" : ""}.`);
  if (appState().canvas.preview) endPreview();
}
