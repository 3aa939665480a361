// OpenAI's chat completions, which OpenRouter, LM Studio and custom servers speak too.

import { imageFromUrl, message, textOf } from "./conversation.mjs";
import { AFTER_ARGUMENTS, AFTER_TEXT, argumentEvents, pieces, sse } from "./reply.mjs";

const STOP_REASONS = { stop: "stop", calls: "tool_calls", length: "length", filtered: "content_filter" };

export const readFunctionTools = (tools = []) =>
  tools.map(({ function: { name, description, parameters } }) => ({ name, description, schema: parameters }));

export const chat = {
  frame: sse,
  errorEvent: (body) => body,

  read: (body) => ({
    model: body.model,
    system: textOf(body.messages.find(({ role }) => role === "system")?.content),
    tools: readFunctionTools(body.tools),
    messages: body.messages
      .filter(({ role }) => role !== "system")
      .map(({ role, content, tool_calls = [], tool_call_id }) =>
        message(role, textOf(content), {
          toolCalls: tool_calls.map(({ id, function: call }) => ({
            id,
            name: call.name,
            args: JSON.parse(call.arguments),
          })),
          images: [content].flat().flatMap((part) => (part?.image_url ? [imageFromUrl(part.image_url.url)] : [])),
          ...(role === "tool" && { callId: tool_call_id }),
        }),
      ),
  }),

  findFault({ raw, messages }) {
    if (raw.tools?.length === 0) return "tools must not be empty";
    if (messages.some(({ role, images }) => images && role !== "user")) return "only the user may send images";
  },

  *events({ model, text, calls, think, signature, finish, usage }, { routes }) {
    const chunk = (delta, finish_reason = null) => ({
      id: "chatcmpl-1",
      object: "chat.completion.chunk",
      model,
      choices: [{ index: 0, delta, finish_reason }],
    });
    const detail = (fields) => chunk({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
    yield chunk({ role: "assistant", content: "" });
    if (think && routes) yield* [...pieces(think).map((text) => detail({ text })), detail({ signature })];
    else if (think) yield* pieces(think).map((reasoning_content) => chunk({ reasoning_content }));
    yield* pieces(text).map((content) => chunk({ content }));
    yield AFTER_TEXT;
    for (const [index, { id, name, json }] of calls.entries()) {
      yield chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] });
      yield* argumentEvents(json, (piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] }));
    }
    yield AFTER_ARGUMENTS;
    yield chunk({}, STOP_REASONS[finish]);
    yield {
      ...chunk({ content: "" }),
      // OpenRouter sends usage beside an empty choice, and the others beside none.
      ...(!routes && { choices: [] }),
      usage: {
        prompt_tokens: usage.input,
        completion_tokens: usage.output,
        total_tokens: usage.input + usage.output,
        prompt_tokens_details: { cached_tokens: usage.cached },
      },
    };
    yield "[DONE]";
  },
};
