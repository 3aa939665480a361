// Lets a test in another language drive the scripted model, with one line of JSON each way.
//
// The first line out is `{url, key, models, env}`. Each line in is a list of steps to append, possibly empty, and is
// answered with `{requests, errors}`. `hold: true` holds for good. The server ends with its input.

import { createInterface } from "node:readline";

export async function serveStdio(model) {
  const print = (value) => process.stdout.write(`${JSON.stringify(value)}\n`);
  const { url, key, models, env, requests, errors } = model;
  print({ url, key, models, env });
  for await (const line of createInterface({ input: process.stdin })) {
    model.script(...JSON.parse(line).map((step) => (step.hold ? { ...step, hold: new Promise(() => {}) } : step)));
    print({ requests, errors });
  }
  await model.close();
}
