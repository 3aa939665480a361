// Services for an app to reach, on loopback, and the person's side of a request for permission.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { eventually } from "./waiting.mjs";

const require = createRequire(import.meta.url);

/** The command of MCP's reference server. */
export const EVERYTHING = [process.execPath, require.resolve("@modelcontextprotocol/server-everything/dist/index.js")]
  .map((word) => JSON.stringify(word))
  .join(" ");

/** LoopBack's example server, which writes its own OpenAPI document. `seen` has each call's method and credential. */
export async function startTodos(context, titles) {
  const { TodoListApplication } = require("@loopback/example-todo");
  const app = new TodoListApplication({
    rest: { port: 0, host: "127.0.0.1", openApiSpec: { setServersFromRequest: true } },
  });
  app.bind("datasources.config.db").to({ name: "db", connector: "memory" });
  await app.boot();
  await app.start();
  context.after(() => {
    app.restServer.httpServer.server.closeAllConnections();
    return app.stop();
  });
  const todos = await app.get("repositories.TodoRepository");
  await todos.createAll(titles.map((title) => ({ title, isComplete: false })));
  const seen = [];
  app.restServer.httpServer.server.prependListener("request", ({ method, url, headers }) => {
    if (url.startsWith("/todos")) seen.push(`${method} ${headers.authorization}`);
  });
  const open = async () => (await todos.find({ where: { isComplete: false } })).map(({ title }) => title);
  return { document: `${app.restServer.url}/openapi.json`, seen, open };
}

/** Waits for the first request that the person has to answer. */
export function nextRequest(flect) {
  return eventually(async () => {
    const [request] = (await flect.state()).requests;
    assert(request, "Nothing is being asked.");
    return request;
  });
}

/** Answers the next request, which must be about `name`. Without `span`, denies it. */
export async function answer(flect, name, span) {
  const { permission } = await nextRequest(flect);
  assert.equal(`${permission.scope.effect} ${permission.scope.name}`, name);
  return flect.send("permission.decide", { id: permission.id, span });
}
