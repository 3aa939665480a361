// What goes out with the composer's text: an element that was pointed at, and images. Neither is saved.

import type { Attachment, Element } from "../../generated/protocol";
import { onStateChange } from "./app";
import { createStore } from "./store";

export type AttachedImage = { id: number; name: string; attachment: Attachment };

export const pickedElement = createStore<Element | null>(null);
export const images = createStore<AttachedImage[]>([]);
/** Settles once every image given so far has been attached or refused. */
export const imageWork = createStore<Promise<unknown>>(Promise.resolve());

onStateChange(
  (state) => state.workspace.id,
  () => {
    pickedElement.set(null);
    images.set([]);
  },
);
