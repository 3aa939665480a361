// The composer's text: one draft for each workspace, saved as it is typed.

import type { AppState, SendMessage, WorkspaceId } from "../../generated/protocol";
import { send } from "../host/transport";
import { appState, needsModel, onReconnect, onStateChange } from "./app";
import { images, imageWork, pickedElement } from "./attachments";
import { openPane, returnToConversation } from "./layout";
import { attempt, mention, report } from "./notices";
import { createStore } from "./store";

const SAVE_DELAY_MS = 150;

export const draft = createStore("");
/** Counts the messages sent from this page. */
export const sentCount = createStore(0);

let owner: WorkspaceId;
let unsaved = false;
let saveTimer: number | undefined;
let lastCommand: Promise<unknown> = Promise.resolve();

/** The runtime may run commands side by side, and a save must never land after the send that clears it. */
function inOrder<Output>(command: () => Promise<Output>): Promise<Output> {
  const result = lastCommand.then(command);
  lastCommand = result.catch(() => {});
  return result;
}

const paragraphs = (texts: string[]) => texts.filter(Boolean).join("\n\n");

export function editDraft(text: string) {
  draft.set(text);
  unsaved = true;
  saveTimer ??= setTimeout(saveDraft, SAVE_DELAY_MS);
}

export function saveDraft() {
  clearTimeout(saveTimer);
  saveTimer = undefined;
  if (!unsaved) return;
  unsaved = false;
  const input = { workspace: owner, text: draft.get() };
  inOrder(() => send("draft.save", input)).catch(() => {
    // The text is still on the screen. The next keystroke, blur or reconnection tries again.
    if (owner === input.workspace) unsaved = true;
  });
}

/** Puts texts that were not delivered ahead of whatever has been typed since. */
function putBack(workspace: WorkspaceId, texts: string[]) {
  if (texts.length === 0) return;
  if (workspace === owner) return editDraft(paragraphs([...texts, draft.get()]));
  inOrder(async () => {
    const { text } = await send("draft.read", { workspace });
    await send("draft.save", { workspace, text: paragraphs([...texts, text]) });
  }).catch(report);
}

/** Returns false, having asked for one, if there is no model to send to. */
function requireModel(): boolean {
  const missing = needsModel(appState());
  if (missing) openPane("settings");
  return !missing;
}

async function deliver(message: SendMessage): Promise<boolean> {
  returnToConversation();
  sentCount.set(sentCount.get() + 1);
  const delivered = attempt(inOrder(() => send("conversation.send", message)));
  // Sending clears the saved draft, so whatever is in the composer now is saved again behind it.
  unsaved = draft.get() !== "";
  saveDraft();
  return delivered;
}

export async function sendDraft() {
  const workspace = owner;
  // An image pasted a moment ago belongs to this message.
  await imageWork.get();
  if (workspace !== owner) return;
  const text = draft.get();
  const element = pickedElement.get();
  const attached = images.get();
  if (!text.trim()) {
    if (element || attached.length > 0) mention("Add a few words to say what you would like.");
    return;
  }
  if (!requireModel()) return;
  draft.set("");
  pickedElement.set(null);
  images.set([]);
  const delivered = await deliver({
    text: text.trim(),
    element: element ?? undefined,
    images: attached.length > 0 ? attached.map(({ attachment }) => attachment) : undefined,
  });
  if (delivered) return;
  putBack(workspace, [text]);
  if (workspace !== owner) return;
  pickedElement.set(pickedElement.get() ?? element);
  images.set([...attached, ...images.get()]);
}

/** Sends a message on the person's behalf, and leaves their draft alone. */
export function sendPrepared(text: string) {
  if (requireModel()) deliver({ text });
}

export function stopTurn() {
  attempt(send("conversation.stop", {}));
}

/** With no turn running, whatever is queued was left by a stop or a crash. It goes back into the composer. */
async function takeBackQueued({ workspace, conversation }: AppState) {
  if (conversation.working !== null) return;
  for (const { id } of conversation.queued.toReversed()) {
    const message = await inOrder(() => send("conversation.unqueue", { id }));
    if (!message) continue;
    putBack(workspace.id, [message.text]);
    if (workspace.id !== owner) return;
    pickedElement.set(pickedElement.get() ?? message.element ?? null);
    const attached = (message.images ?? []).map((attachment) => ({ id: Math.random(), name: "Image", attachment }));
    images.set([...attached, ...images.get()]);
  }
}

async function switchDraft(workspace: WorkspaceId) {
  saveDraft();
  owner = workspace;
  draft.set("");
  const { text } = await inOrder(() => send("draft.read", { workspace }));
  if (owner !== workspace) return;
  if (draft.get() === "") draft.set(text);
  else putBack(workspace, [text]);
}

onStateChange(
  (state) => state.workspace.id,
  (state) => switchDraft(state.workspace.id).catch(report),
);
onStateChange(
  ({ workspace, conversation }) => `${workspace.id} ${conversation.working === null}`,
  (state) => takeBackQueued(state).catch(report),
);
onReconnect(saveDraft);
window.addEventListener("pagehide", saveDraft);
