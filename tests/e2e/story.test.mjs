// The main job, from an empty data folder to a restart.
import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import { test } from "node:test";
import { edit, HABITS } from "../support/apps.mjs";
import { HOSTS, openFlect, resultIn } from "../support/flect.mjs";
import { PROVIDERS } from "../support/model-server.mjs";
import { eventually } from "../support/waiting.mjs";

const ORANGE = [0xe8, 0x59, 0x0c];
const GREEN = [0x2b, 0x8a, 0x3e];

function screenShows(flect, color, other) {
  return eventually(async () => {
    assert((await flect.shareOf(color)) > 0.003, "The streak is not on the screen in its colour.");
    assert.equal(await flect.shareOf(other), 0);
  });
}

async function story(context, host, provider) {
  const flect = await openFlect(context, host, { model: { provider }, cold: provider === "anthropic" });
  const { model } = flect;

  const chosen = (await flect.send("model.list")).providers.find((state) => state.provider === provider).models.at(-1);
  await flect.click("Model*");
  await flect.click(chosen.label);
  await eventually(async () =>
    assert.deepEqual((await flect.state()).model, { auto: false, active: chosen, searching: false }),
  );

  model.script(edit("Built a habit tracker", { path: "src/App.tsx", content: HABITS }), {
    say: "Your **habit tracker** is ready.",
  });
  await flect.say("a habit tracker");
  assert.equal(model.requests[0].model, chosen.id.slice(provider.length + 1));
  assert.equal(resultIn(model.requests[1]).status, "live");
  await flect.railSays(/Built a habit tracker[\s\S]*Your habit tracker is ready\./);
  await flect.typeInCanvas("New habit", "Read");
  await flect.host.press("Enter");
  await flect.canvasShows(/Read/);
  await flect.host.type("Walk the dog");
  await flect.fieldHolds("New habit", "Walk the dog");
  await screenShows(flect, ORANGE, GREEN);
  const field = await flect.node("New habit");

  model.script(edit("Made the streaks green", { path: "src/App.tsx", old: "#e8590c", new: "#2b8a3e" }), {
    say: "They are green now.",
  });
  await flect.say("Make the streaks green");
  await screenShows(flect, GREEN, ORANGE);
  assert.deepEqual(await flect.node("New habit"), field, "The field is the same element, with the same text.");
  assert.equal(model.requests.length, 4);

  await flect.click("Undo");
  await screenShows(flect, ORANGE, GREEN);
  await flect.fill("Message", "Next, add reminders");
  await eventually(async () =>
    assert.equal((await flect.send("draft.read", { workspace: 1 })).text, "Next, add reminders"),
  );

  await flect.reopen();
  await flect.canvasShows(/Habits[\s\S]*Read/);
  await screenShows(flect, ORANGE, GREEN);
  await flect.railSays(/Habit tracker[\s\S]*a habit tracker[\s\S]*Make the streaks green[\s\S]*They are green now\./);
  assert.equal(await flect.host.run(() => document.querySelector("textarea").value), "Next, add reminders");
  assert.deepEqual((await flect.state()).model.active, chosen);
  await flect.click("History");
  await flect.railSays(/Undid: Made the streaks green[\s\S]*Made the streaks green[\s\S]*Built a habit tracker/);
  await flect.click("Redo");
  await screenShows(flect, GREEN, ORANGE);
}

for (const host of HOSTS) {
  for (const provider of PROVIDERS)
    test(`the story, with ${provider} (${host})`, (context) => story(context, host, provider));
}

if (process.platform === "linux") {
  test("these tests have no network but loopback", () => {
    assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Run them through scripts/test.");
  });
}
