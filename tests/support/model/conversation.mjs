// The provider-neutral form of a request, and the rules of a conversation that every provider enforces.

/** `toolCalls` (`{id, name, args}`) and `images` (`{mediaType, base64}`) appear only when there are some. */
export function message(role, text, { toolCalls = [], images = [], ...rest } = {}) {
  return { role, text, ...(toolCalls.length > 0 && { toolCalls }), ...(images.length > 0 && { images }), ...rest };
}

export function imageFromUrl(url) {
  const [, mediaType, base64] = /^data:(.+?);base64,(.*)$/s.exec(url);
  return { mediaType, base64 };
}

/** The text of a content field, which is either a string or a list of parts. */
export function textOf(content) {
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");
}

export function findFault({ messages }) {
  if (messages[0]?.role !== "user") return "the first message must be the user's";
  if (messages.at(-1).role === "assistant") return "the last message must not be the assistant's";
  const ids = new Set();
  let open = [];
  for (const { role, text, toolCalls = [], images, callId } of messages) {
    if (role === "tool") {
      const position = open.findIndex((call) => call.id === callId);
      if (position < 0) return `the tool result "${callId}" answers no call`;
      open.splice(position, 1);
      continue;
    }
    if (open.length > 0) break;
    if (!text.trim() && toolCalls.length === 0 && !images) return `a message from the ${role} is empty`;
    for (const { id, name, args } of toolCalls) {
      if (id !== undefined && (ids.has(id) || !/^[\w-]{1,40}$/.test(id))) return `the id "${id}" is taken or invalid`;
      if (!/^[\w-]{1,64}$/.test(name)) return `the tool name "${name}" is invalid`;
      if (args?.constructor !== Object) return `the arguments of "${name}" are not an object`;
      ids.add(id);
    }
    open = [...toolCalls];
  }
  if (open.length > 0) return `the call to "${open[0].name}" has no result`;
}
