import { useEffect } from "react";
import type { ModelCatalog } from "../../generated/protocol";
import { onEvent, send } from "../host/transport";
import { report } from "./notices";
import { createStore, useStore } from "./store";

const catalog = createStore<ModelCatalog | null>(null);
let latestRead = 0;

export async function readCatalog() {
  const read = ++latestRead;
  const answer = await send("model.list", {}).catch(report);
  if (answer && read === latestRead) catalog.set(answer);
}

/** Asks every provider again. That is slow, so its answer may be out of date: read once more. */
export const refreshCatalog = () => send("model.list", { refresh: true }).then(readCatalog, report);

export function useCatalog() {
  useEffect(() => {
    readCatalog();
    return onEvent("modelsChanged", readCatalog);
  }, []);
  return useStore(catalog);
}
