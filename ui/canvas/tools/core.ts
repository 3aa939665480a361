import type { core as shared } from "../questions";

/** The runtime's own state and helpers. A tool is a separate script, so importing them would copy them. */
export const core = (window as unknown as { __flect: { core: typeof shared } }).__flect.core;
