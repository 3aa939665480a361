// Anthropic's Messages API.

import { message, textOf } from "./conversation.mjs";
import { AFTER_ARGUMENTS, AFTER_TEXT, argumentEvents, namedSse, pieces } from "./reply.mjs";

const STOP_REASONS = { stop: "end_turn", calls: "tool_use", length: "max_tokens", filtered: "refusal" };
const MAX_CACHE_MARKS = 4;

const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
const imagesOf = (blocks = []) =>
  blocks
    .filter(({ type }) => type === "image")
    .map(({ source }) => ({ mediaType: source.media_type, base64: source.data }));

export const anthropic = {
  frame: namedSse,
  errorEvent: (body) => body,

  read: (body) => ({
    model: body.model,
    system: textOf(body.system),
    tools: (body.tools ?? []).map(({ name, description, input_schema }) => ({
      name,
      description,
      schema: input_schema,
    })),
    messages: body.messages.flatMap(({ role, content }) => {
      const blocks = blocksOf(content);
      const ofType = (wanted) => blocks.filter(({ type }) => type === wanted);
      const results = ofType("tool_result").map((block) =>
        message("tool", textOf(block.content), {
          callId: block.tool_use_id,
          images: imagesOf(blocksOf(block.content)),
        }),
      );
      if (results.length > 0 && results.length === blocks.length) return results;
      const toolCalls = ofType("tool_use").map(({ id, name, input }) => ({ id, name, args: input }));
      return [...results, message(role, textOf(ofType("text")), { toolCalls, images: imagesOf(blocks) })];
    }),
  }),

  findFault({ raw, headers }) {
    const blocks = [raw.system ?? [], ...raw.messages.map(({ content }) => content)].flatMap(blocksOf);
    if (!headers["anthropic-version"]) return "anthropic-version is required";
    if (!(raw.max_tokens > 0)) return "max_tokens is required";
    if (blocks.some(({ type, text }) => type === "text" && !text.trim())) return "a text block is empty";
    if (blocks.some(({ type, signature }) => type === "thinking" && !signature)) return "a thought is unsigned";
    const marks = [...blocks, ...(raw.tools ?? [])].filter((block) => block.cache_control);
    if (marks.length > MAX_CACHE_MARKS) return "there are too many cache_control blocks";
  },

  *events({ model, text, calls, think, signature, finish, usage }) {
    let index = -1;
    const start = (content_block) => ({ type: "content_block_start", index: ++index, content_block });
    const delta = (delta) => ({ type: "content_block_delta", index, delta });
    const stop = () => ({ type: "content_block_stop", index });
    const input = { input_tokens: usage.input - usage.cached, cache_read_input_tokens: usage.cached, output_tokens: 1 };
    yield { type: "message_start", message: { id: "msg_1", role: "assistant", model, content: [], usage: input } };
    yield { type: "ping" };
    if (think) {
      yield start({ type: "thinking", thinking: "" });
      yield* pieces(think).map((thinking) => delta({ type: "thinking_delta", thinking }));
      yield delta({ type: "signature_delta", signature });
      yield stop();
    }
    if (text) yield start({ type: "text", text: "" });
    yield* pieces(text).map((text) => delta({ type: "text_delta", text }));
    yield AFTER_TEXT;
    if (text) yield stop();
    for (const { id, name, json } of calls) {
      yield start({ type: "tool_use", id, name, input: {} });
      yield* argumentEvents(json, (partial_json) => delta({ type: "input_json_delta", partial_json }));
      yield stop();
    }
    yield AFTER_ARGUMENTS;
    yield {
      type: "message_delta",
      delta: { stop_reason: STOP_REASONS[finish] },
      usage: { output_tokens: usage.output },
    };
    yield { type: "message_stop" };
  },
};
