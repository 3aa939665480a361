import { send } from "../host/transport";
import { app, needsModel } from "./app";

/** Someone who comes back with no model connected may have just started one, such as Ollama. */
export function lookForModelsOnReturn() {
  let looking = false;
  window.addEventListener("focus", async () => {
    const state = app.get();
    if (looking || !state || !needsModel(state)) return;
    looking = true;
    // Nobody asked for this, so its failure is not worth a card.
    await send("model.list", { refresh: true }).catch(() => {});
    looking = false;
  });
}
