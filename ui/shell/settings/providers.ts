// What a provider's state means to a person.

import type { ProviderState } from "../../generated/protocol";
import { count } from "../parts/words";

/** A program on this computer, which Flect finds by itself. */
export const isLocal = ({ provider }: ProviderState) => provider === "ollama" || provider === "lmstudio";
export const needsAddress = (state: ProviderState) => isLocal(state) || state.provider === "custom";
export const isAnswering = (state: ProviderState) => state.models.length > 0;

export function describeStatus(state: ProviderState) {
  if (state.problem) return "Needs attention";
  if (isAnswering(state)) return `${isLocal(state) ? "Found" : "Connected"} · ${count(state.models.length, "model")}`;
  return isLocal(state) ? "Not found" : "Not connected";
}

export function describeKey({ key, keyVariable }: ProviderState) {
  switch (key) {
    case "keyring":
      return "The key is kept in this computer’s keyring.";
    case "environment":
      return `The key comes from ${keyVariable ? `the environment variable ${keyVariable}` : "the environment"}.`;
    case "memory":
      return "The key is kept until you quit: this computer has no keyring.";
    case null:
      return undefined;
  }
}

/** Whether Flect may hold a key or an address that it could forget. */
export function canDisconnect(state: ProviderState) {
  if (state.key) return state.key !== "environment";
  return state.problem !== null || isAnswering(state);
}
