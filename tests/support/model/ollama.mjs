// Ollama's own chat API: one line of JSON an event. A call arrives whole and has no id.

import { readFunctionTools } from "./chat.mjs";
import { message } from "./conversation.mjs";
import { AFTER_ARGUMENTS, AFTER_TEXT, INSIDE_CALL, pieces } from "./reply.mjs";

export const ollama = {
  contentType: "application/x-ndjson",
  frame: (event) => `${JSON.stringify(event)}\n`,
  errorEvent: (body) => body,

  read: (body) => ({
    model: body.model,
    system: body.messages.find(({ role }) => role === "system")?.content ?? "",
    tools: readFunctionTools(body.tools),
    messages: body.messages
      .filter(({ role }) => role !== "system")
      .map(({ role, content = "", tool_calls = [], images = [] }) =>
        message(role, content, {
          toolCalls: tool_calls.map(({ function: call }) => ({ name: call.name, args: call.arguments })),
          images: images.map((base64) => ({ base64 })),
        }),
      ),
  }),

  findFault({ messages }) {
    const images = messages.flatMap(({ images }) => images ?? []);
    if (images.some(({ base64 }) => base64.startsWith("data:"))) return "illegal base64 data";
  },

  *events({ model, text, calls, think = "", finish, usage }) {
    const chunk = (fields) => ({ model, message: { role: "assistant", content: "", ...fields }, done: false });
    yield* pieces(think).map((thinking) => chunk({ thinking }));
    yield* pieces(text).map((content) => chunk({ content }));
    yield AFTER_TEXT;
    for (const { name, args } of calls) {
      yield INSIDE_CALL;
      yield chunk({ tool_calls: [{ function: { name, arguments: args } }] });
    }
    yield AFTER_ARGUMENTS;
    yield {
      ...chunk(),
      done: true,
      done_reason: finish === "length" ? "length" : "stop",
      prompt_eval_count: usage.input,
      prompt_eval_cached_count: usage.cached,
      eval_count: usage.output,
    };
  },
};
