import type { MenuItem } from "../../generated/protocol";
import { createApp, openFolder } from "../apps/actions";
import { onEvent } from "../host/transport";
import { togglePointing } from "../pointing/state";
import { focusMessage, openPane, toggleRail } from "./layout";

const ACTIONS: Record<MenuItem, () => void> = {
  newApp: createApp,
  openFolder,
  settings: () => openPane("settings"),
  history: () => openPane("history"),
  toggleRail,
  focusMessage,
  pickElement: togglePointing,
};

/** Carries out what the person chooses in the window's native menu. */
export function followMenu() {
  onEvent("menu", ({ item }) => ACTIONS[item]());
}
