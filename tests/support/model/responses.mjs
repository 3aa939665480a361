// OpenAI's Responses API.

import { imageFromUrl, message, textOf } from "./conversation.mjs";
import { AFTER_ARGUMENTS, AFTER_TEXT, argumentEvents, namedSse, pieces } from "./reply.mjs";

const INCOMPLETE_REASONS = { length: "max_output_tokens", filtered: "content_filter" };

const imagesOf = (content) =>
  [content].flat().flatMap((part) => (part.image_url ? [imageFromUrl(part.image_url)] : []));

export const responses = {
  frame: namedSse,
  errorEvent: (body) => ({ type: "error", ...body }),

  read(body) {
    const messages = [];
    const system = body.instructions ? [body.instructions] : [];
    for (const item of body.input) {
      if (item.type === "function_call") {
        if (messages.at(-1)?.role !== "assistant") messages.push(message("assistant", ""));
        const reply = messages.at(-1);
        reply.toolCalls ??= [];
        reply.toolCalls.push({ id: item.call_id, name: item.name, args: JSON.parse(item.arguments) });
      } else if (item.type === "function_call_output") {
        messages.push(message("tool", textOf(item.output), { callId: item.call_id, images: imagesOf(item.output) }));
      } else if (item.role === "developer") {
        system.push(textOf(item.content));
      } else if (item.role) {
        messages.push(message(item.role, textOf(item.content), { images: imagesOf(item.content) }));
      }
    }
    const tools = (body.tools ?? [])
      .flatMap((tool) => (tool.type === "namespace" ? tool.tools : [tool]))
      .map(({ name, description, parameters }) => ({
        name,
        description,
        schema: parameters,
      }));
    return { model: body.model, system: system.join("\n"), tools, messages };
  },

  findFault({ raw }) {
    if (raw.reasoning?.summary) return "the organisation must be verified to get reasoning summaries";
  },

  *events({ model, text, calls, think, signature, finish, usage }) {
    const output = [];
    const added = (item) => ({ type: "response.output_item.added", output_index: output.length, item });
    const done = (item) => ({ type: "response.output_item.done", output_index: output.push(item) - 1, item });
    const delta = (kind) => (delta) => ({ type: `response.${kind}.delta`, output_index: output.length, delta });
    yield { type: "response.created", response: { id: "resp_1", status: "in_progress", model, output: [] } };
    if (think) {
      const item = { type: "reasoning", id: "rs_1", summary: [] };
      yield* [added(item), done({ ...item, encrypted_content: signature })];
    }
    if (text) yield added({ type: "message", role: "assistant", content: [] });
    yield* pieces(text).map(delta("output_text"));
    yield AFTER_TEXT;
    if (text) yield done({ type: "message", role: "assistant", content: [{ type: "output_text", text }] });
    for (const { id, name, namespace, json } of calls) {
      const item = { type: "function_call", call_id: id, name, namespace, arguments: "" };
      yield added(item);
      yield* argumentEvents(json, delta("function_call_arguments"));
      yield done({ ...item, arguments: json });
    }
    yield AFTER_ARGUMENTS;
    const reason = INCOMPLETE_REASONS[finish];
    const status = reason ? "incomplete" : "completed";
    const tokens = {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cached },
      output_tokens: usage.output,
      total_tokens: usage.input + usage.output,
    };
    yield {
      type: `response.${status}`,
      response: { id: "resp_1", status, model, output, usage: tokens, incomplete_details: reason ? { reason } : null },
    };
  },
};
