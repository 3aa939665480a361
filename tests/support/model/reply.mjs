// Plays one step of a script. A format yields events, and these marks where a step can interrupt it.

export const AFTER_TEXT = Symbol("after the text");
export const INSIDE_CALL = Symbol("inside a call's arguments");
export const AFTER_ARGUMENTS = Symbol("after the arguments, before the stop reason");

const PIECES = 3;
const USUAL_USAGE = { input: 120, cached: 100, output: 30 };
const USUAL_MESSAGES = { 402: "Insufficient credits", 429: "Rate limit exceeded", 529: "Overloaded" };

export function pieces(text) {
  const letters = [...text];
  const size = Math.ceil(letters.length / PIECES);
  const all = Array.from({ length: PIECES }, (_, index) => letters.slice(index * size, (index + 1) * size).join(""));
  return all.filter(Boolean);
}

/** The events for a call's arguments, with the mark after the first. */
export function* argumentEvents(json, event) {
  const [first = "", ...rest] = pieces(json);
  yield event(first);
  yield INSIDE_CALL;
  yield* rest.map(event);
}

export const sse = (event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
export const namedSse = (event) => `event: ${event.type}\n${sse(event)}`;

export function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

export function sendError(response, provider, { status, headers, body, message }) {
  sendJson(response, status, body ?? provider.error(status, describe(status, message)), headers);
}

export async function sendStep(response, { provider, format, request, number }, step) {
  if (step.endless) return sendForEver(response, step);
  if (step.status) return sendError(response, provider, step);
  response.writeHead(200, { "content-type": format.contentType ?? "text/event-stream" });
  response.flushHeaders();
  const write = (text) => new Promise((resolve) => response.write(text, resolve));
  const reply = toReply(step, request, number);
  const cutAt = step.cut === "end" ? AFTER_ARGUMENTS : step.cut && (reply.calls.length > 0 ? INSIDE_CALL : AFTER_TEXT);

  const events = [...(step.frames ?? format.events(reply, provider))];
  for (const [position, event] of events.entries()) {
    if (response.destroyed) return;
    if (typeof event !== "symbol") await write(format.frame(event));
    if (event === AFTER_TEXT) await Promise.allSettled([step.hold]);
    if (event === INSIDE_CALL) await Promise.allSettled([step.holdInCall]);
    if (event === AFTER_TEXT && step.fail) {
      return response.end(
        format.frame(format.errorEvent(provider.error(step.fail, describe(step.fail, step.message)))),
      );
    }
    if (event !== cutAt) continue;
    if (step.cut === "end") break;
    await write(format.frame(events.slice(position).find((next) => typeof next !== "symbol")).slice(0, 40));
    return response.destroy();
  }
  response.end();
}

function sendForEver(response, { endless, status = 200 }) {
  const piece = Buffer.alloc(1 << 20, endless);
  const more = () => response.write(piece);
  response.writeHead(status).on("drain", more);
  more();
}

function describe(status, message) {
  return message ?? USUAL_MESSAGES[status] ?? `Error ${status}`;
}

function toReply(step, request, number) {
  const calls = (step.calls ?? (step.call ? [step] : [])).map(({ call, name, namespace, args = {} }, index) => ({
    id: `call_${number}_${index}_${request.messages.length}`,
    name: call ?? name,
    namespace,
    args,
    json: typeof args === "string" ? args : JSON.stringify(args),
  }));
  return {
    model: request.model,
    text: step.say ?? "",
    calls,
    think: step.think,
    signature: `signature-${number}`,
    finish: step.finish ?? (calls.length > 0 ? "calls" : "stop"),
    usage: { ...USUAL_USAGE, ...step.usage },
  };
}
