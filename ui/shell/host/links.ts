import { attempt } from "../state/notices";
import { inWindow, send } from "./transport";

const OUTSIDE_PROTOCOLS = ["http:", "https:", "mailto:"];

/** The address, if it is of a kind that Flect will open. */
export function outsideUrl(address: string): URL | null {
  try {
    const url = new URL(address);
    return OUTSIDE_PROTOCOLS.includes(url.protocol) ? url : null;
  } catch {
    return null;
  }
}

export function openOutside({ href }: URL) {
  if (inWindow) attempt(send("host.openLink", { url: href }));
  else window.open(href, "_blank", "noopener,noreferrer");
}
