// Gemini's streamGenerateContent. A call arrives whole, has no id, and must come back with its signature.

import { message, textOf } from "./conversation.mjs";
import { AFTER_ARGUMENTS, AFTER_TEXT, INSIDE_CALL, pieces, sse } from "./reply.mjs";

const STOP_REASONS = { stop: "STOP", calls: "STOP", length: "MAX_TOKENS", filtered: "SAFETY" };

export const gemini = {
  frame: (event) => sse(event).replace(/\n\n$/, "\r\n\r\n"),
  errorEvent: (body) => body,

  read: (body, path) => ({
    model: /models\/(.+):/.exec(path)[1],
    system: textOf(body.systemInstruction?.parts),
    tools: (body.tools?.[0]?.functionDeclarations ?? []).map(({ name, description, parametersJsonSchema }) => ({
      name,
      description,
      schema: parametersJsonSchema,
    })),
    messages: body.contents.flatMap(({ role, parts }) => {
      const all = (field) => parts.map((part) => part[field]).filter(Boolean);
      const results = all("functionResponse").map(({ id, response }) =>
        message("tool", response.content, { callId: id }),
      );
      if (results.length > 0 && results.length === parts.length) return results;
      const toolCalls = all("functionCall").map(({ id, name, args }) => ({ id, name, args }));
      const images = all("inline_data").map(({ mime_type, data }) => ({ mediaType: mime_type, base64: data }));
      return [...results, message(role === "model" ? "assistant" : role, textOf(parts), { toolCalls, images })];
    }),
  }),

  findFault({ raw, model }) {
    const firstCalls = raw.contents.map(({ parts }) => parts.find((part) => part.functionCall));
    if (!model.startsWith("gemini-2") && firstCalls.some((call) => call && !call.thoughtSignature)) {
      return "a function call lacks its thought signature";
    }
  },

  *events({ model, text, calls, signature, finish, usage }) {
    const chunk = (parts, more) => ({
      candidates: [{ content: { role: "model", parts }, ...more }],
      modelVersion: model,
    });
    const malformed = calls.some(({ args }) => typeof args === "string");
    yield* pieces(text).map((text) => chunk([{ text }]));
    yield AFTER_TEXT;
    for (const [index, { name, args }] of (malformed ? [] : calls).entries()) {
      yield INSIDE_CALL;
      yield chunk([{ functionCall: { name, args }, ...(index === 0 && { thoughtSignature: signature }) }]);
    }
    yield AFTER_ARGUMENTS;
    yield {
      ...chunk([{ text: "" }], { finishReason: malformed ? "MALFORMED_FUNCTION_CALL" : STOP_REASONS[finish] }),
      usageMetadata: {
        promptTokenCount: usage.input,
        cachedContentTokenCount: usage.cached,
        candidatesTokenCount: usage.output,
        totalTokenCount: usage.input + usage.output,
      },
    };
  },
};
