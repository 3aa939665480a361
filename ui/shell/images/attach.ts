import type { WorkspaceId } from "../../generated/protocol";
import { appState } from "../state/app";
import { images } from "../state/attachments";
import { focusMessage } from "../state/layout";
import { failure } from "../state/notices";
import { IMAGE_TYPES } from "./intake";
import { toAttachment } from "./scale";

const MAX_IMAGES = 4;

let nextId = 1;

const refuse = (message: string, help: string) => failure.set({ code: "invalid", message, help });

/** Attaches those that it can, so one bad file does not hold back the others. */
export async function attachImages(files: File[], workspace: WorkspaceId) {
  failure.set(null);
  for (const file of files) {
    if (!IMAGE_TYPES.includes(file.type)) {
      refuse(`“${file.name}” cannot be attached.`, "Choose a PNG, JPEG, WebP or GIF image.");
      continue;
    }
    if (images.get().length >= MAX_IMAGES) {
      return refuse(`A message can have up to ${MAX_IMAGES} images.`, "Send the rest in another one.");
    }
    const attachment = await toAttachment(file).catch(() => null);
    if (appState().workspace.id !== workspace) return;
    if (attachment) images.set([...images.get(), { id: nextId++, name: file.name, attachment }]);
    else refuse(`“${file.name}” could not be read.`, "It may be damaged or too large. Try another image.");
  }
}

export function removeImage(id: number) {
  images.set(images.get().filter((image) => image.id !== id));
  focusMessage();
}
