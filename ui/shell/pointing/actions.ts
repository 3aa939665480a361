import type { Element } from "../../generated/protocol";
import { send } from "../host/transport";
import { focusCanvas } from "../stage/focus";
import { appState } from "../state/app";
import { pickedElement } from "../state/attachments";
import { expandRail, focusMessage } from "../state/layout";
import { attempt } from "../state/notices";
import { cancelPointing, pointing } from "./state";

/** Lends the keyboard to the canvas until `ask` is answered. An answer about another app is ignored. */
async function waitOnCanvas<Answer>(
  purpose: "pick" | "editText",
  ask: () => Promise<Answer>,
  accept: (answer: Answer) => void,
) {
  if (pointing.get()) return;
  const workspace = appState().workspace.id;
  const stillOpen = () => appState().workspace.id === workspace;
  pointing.set(purpose);
  expandRail();
  focusCanvas();
  await attempt(
    ask().then(
      (answer) => stillOpen() && accept(answer),
      (error) => stillOpen() && Promise.reject(error),
    ),
  );
  pointing.set(null);
  focusMessage();
}

export function pickElement() {
  waitOnCanvas(
    "pick",
    () => send("canvas.pick", {}),
    (element) => element && pickedElement.set(element),
  );
}

export function editText({ node }: Element) {
  waitOnCanvas(
    "editText",
    () => send("canvas.editText", { node: node.id }),
    () => pickedElement.set(null),
  );
}

export function removeElement() {
  cancelPointing();
  pickedElement.set(null);
  focusMessage();
}
