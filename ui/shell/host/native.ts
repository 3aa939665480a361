// The window's IPC.

import { Channel, invoke } from "@tauri-apps/api/core";
import type { Event, Reply } from "../../generated/protocol";
import type { Exchange } from "./transport";

/** In CSS pixels. */
export type Bounds = { x: number; y: number; width: number; height: number };

export function openIpc(receive: (event: Event) => void, lost: () => void): Exchange {
  invoke("subscribe", { events: new Channel(receive) }).catch(lost);
  return (command) => invoke<Reply>("command", { command });
}

export const placeCanvas = (bounds: Bounds | null) => invoke("place_canvas", { bounds });
export const focusWebview = () => invoke("focus_canvas");
