// The scripted model for all tests: a loopback server that speaks one provider's wire format.
//
// Each chat request takes the next step of the script:
//   {say}                       a reply
//   {call, args}                a tool call, after `say` if there is one; a string `args` is sent as it stands
//   {calls: [{call, args}]}     several calls
//   {status, headers?, body?}   an HTTP error, by default in the provider's shape, with `message` if given
//   {cut: true, call, args}     the connection dies inside the call
//   {cut: "end", call, args}    the stream closes cleanly after the arguments, with no stop reason
//   {hold: promise, say?}       streams `say`, and goes on when the promise settles
//   {fail: status, say?}        an error inside a stream that began well
//   {endless: text, status?}    repeats `text` until the connection closes
//   {frames: [...]}             these events and no others
//   (request) => step           possibly async
// A reply may add `think` (signed reasoning), `finish` ("length" or "filtered") and `usage`.
// In the Responses API, a call may name its tool's `namespace`.
//
// Run as a program, it is driven over stdin and stdout; see model/stdio.mjs.

import { once } from "node:events";
import { realpathSync } from "node:fs";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { findFault } from "./model/conversation.mjs";
import { providers } from "./model/providers.mjs";
import { sendError, sendJson, sendStep } from "./model/reply.mjs";
import { serveStdio } from "./model/stdio.mjs";

export const PROVIDERS = Object.keys(providers);

/**
 * `models` are names, or `{name, tools?, vision?, window?, embedding?}`. `key` defaults to a fixed one where the
 * provider needs a key. `without` lists paths that answer 404, as on an older server or a gateway.
 *
 * `requests` holds each well-formed chat request as `{model, system, messages, tools, raw, headers, path, closed}`.
 * `errors` holds unscripted and malformed ones, and `close()` rejects if it is not empty.
 */
export async function startModel({ provider: name = "custom", key, models, without = [] } = {}) {
  const provider = providers[name];
  if (!provider) throw new Error(`Unknown provider "${name}". The providers are: ${PROVIDERS.join(", ")}.`);
  key ??= provider.needsKey ? `test-key-for-${name}-0123456789` : undefined;
  const offered = (models ?? provider.models).map((model) => ({
    tools: true,
    vision: true,
    window: 200_000,
    ...(typeof model === "string" ? { name: model } : model),
  }));
  const steps = [];
  const requests = [];
  const errors = [];

  async function answer(incoming, response) {
    const path = new URL(incoming.url, "http://model").pathname;
    const body = await readJson(incoming);
    const refuse = (status, message) => sendError(response, provider, { status, message });
    if (without.includes(path)) return refuse(404, "Not found");
    const given = provider.keyIn(incoming.headers);
    if (key && given !== key && !provider.publicPaths?.includes(path)) {
      return sendError(response, provider, provider.wrongKey(given ?? ""));
    }
    const found = provider.lookUp(path, offered, body);
    if (found) return sendJson(response, 200, found);
    const format = incoming.method === "POST" && provider.formatAt(path);
    if (!format) return refuse(404, "Not found");

    const closed = new Promise((resolve) => response.once("close", resolve));
    const request = { ...format.read(body, path), raw: body, headers: incoming.headers, path, closed };
    const model = offered.find(({ name }) => name === request.model);
    if (!model) return refuse(404, `model "${request.model}" not found`);
    if (!model.vision && request.messages.some(({ images }) => images)) {
      return refuse(400, "This model does not support image input.");
    }
    const fault = format.findFault(request) ?? findFault(request);
    if (fault) throw new Error(`Malformed conversation: ${fault}`);

    const number = requests.push(request);
    let step = steps.shift();
    if (step === undefined) {
      throw new Error(`Unscripted request ${number}, ending in: ${request.messages.at(-1).text.slice(0, 200)}`);
    }
    while (typeof step === "function") step = await step(request);
    await sendStep(response, { provider, format, request, number }, step);
  }

  const server = createServer((incoming, response) => {
    answer(incoming, response).catch((error) => {
      if (incoming.errored) return;
      errors.push(error.message);
      if (response.headersSent) response.destroy();
      else sendError(response, provider, { status: 400, message: error.message });
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}${provider.basePath}`;

  return {
    url,
    key,
    models: offered.map((model) => model.name),
    env: { [provider.urlVariable]: url, ...(key && provider.keyVariable && { [provider.keyVariable]: key }) },
    requests,
    errors,
    script(...more) {
      steps.push(...more);
    },
    async close() {
      await new Promise((resolve) => {
        server.close(resolve);
        server.closeAllConnections();
      });
      if (errors.length > 0) throw new Error(`The scripted model refused requests:\n${errors.splice(0).join("\n")}`);
    },
  };
}

async function readJson(incoming) {
  const chunks = [];
  for await (const chunk of incoming) chunks.push(chunk);
  return JSON.parse(Buffer.concat(chunks).toString() || "{}");
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  await serveStdio(await startModel(JSON.parse(process.argv[2] ?? "{}")));
}
