// The window's IPC. Import it lazily: a browser never needs it.

import { Channel, invoke } from "@tauri-apps/api/core";
import type { Event, Reply } from "../../generated/protocol";
import type { Exchange } from "./transport";

/** In CSS pixels. */
export type Bounds = { x: number; y: number; width: number; height: number };

export const exchange: Exchange = (command) => invoke<Reply>("command", { command });
export const subscribe = (receive: (event: Event) => void) => invoke("subscribe", { events: new Channel(receive) });
export const placeCanvas = (bounds: Bounds | null) => invoke("place_canvas", { bounds });
export const focusCanvas = () => invoke("focus_canvas");
