import { execFile } from "node:child_process";

const readContext = () =>
  new Promise((resolve) => {
    execFile("flect", ["context", "--host", "opencode"], { timeout: 10000 }, (error, text) =>
      resolve(error ? "" : text),
    );
  });

// The system prompt is built anew for each request, so a session's context is read once and then kept.
export const FlectContext = async () => {
  const contexts = new Map();
  return {
    async "experimental.chat.system.transform"({ sessionID }, output) {
      if (!contexts.has(sessionID)) contexts.set(sessionID, readContext());
      const context = await contexts.get(sessionID);
      if (context) output.system.push(context);
    },
    async event({ event }) {
      if (event.type === "session.compacted") contexts.delete(event.properties.sessionID);
      if (event.type === "session.deleted") contexts.delete(event.properties.info.id);
    },
  };
};
