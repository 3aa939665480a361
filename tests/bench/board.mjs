// Times the board: a council beside its members one after another, and a list of 10,000 cards.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { openBoard, puppet } from "../support/board.mjs";
import { startModel } from "../support/model-server.mjs";
import { counted, median, repeat, report, scaled, spread, timeProgram } from "./measure.mjs";
import { makeApp, withFlect } from "./running.mjs";

const ROLES = ["product", "design", "security", "coder"];
const THINKING_MS = 2000;
const CARDS = scaled(10_000);

/** From the first member's start to the last one's end, as the ledger has it. */
async function timeCouncil(board, model, agent, roles) {
  const id = `card-${crypto.randomUUID()}`;
  await board.card(id, ...roles.map((role) => `${agent} ${role}`));
  if (agent === "flect")
    model.script(...roles.map(() => () => ({ say: "Yes.", hold: delay(THINKING_MS) })), { say: "Agreed." });
  await board.run(`council start --card ${id}`);
  const members = (await board.run(`task show ${id}`)).runs.slice(0, -1);
  return Math.max(...members.map((run) => run.completed_at_ms)) - members[0].started_at_ms;
}

async function councils() {
  const model = await startModel();
  const agents = [puppet("jailed", { member: [{ wait: THINKING_MS }, { say: "Yes." }] })];
  const board = await openBoard({ workflow: { agents }, environment: model.env });
  const rows = [];
  for (const [agent, label] of [
    ["flect", "Flect's own agent"],
    ["jailed", "an ACP agent in the jail"],
  ]) {
    const together = await repeat(3, () => timeCouncil(board, model, agent, ROLES));
    let inSequence = 0;
    for (const role of ROLES) inSequence += await timeCouncil(board, model, agent, [role]);
    rows.push([
      `A council of four, with ${label}`,
      spread(together),
      `${(inSequence / 3).toFixed(0)} ms, a third of them in sequence`,
      median(together) <= inSequence / 3,
    ]);
  }
  await model.close();
  return rows;
}

/** Runs in the shell. */
export async function addCards(from, to) {
  for (let number = from; number < to; number++) {
    const id = `card-${number}`;
    const words = { title: `The title of card ${number}`, body: "What is wanted. ".repeat(8), labels: ["product:new"] };
    await window.sendCommand({ type: "board.create", id, ...words });
    if (number % 4 === 0) await window.sendCommand({ type: "board.assign", id, agent: "flect", role: "coder" });
  }
}

async function lists({ flect, cli }) {
  await flect.host.run(addCards, 0, CARDS);
  const state = ["--state", join(cli.environment.FLECT_HOME, `boards/${cli.descriptor.workspaceId}/orchestration.db`)];
  assert.equal((await cli.run(["board", "list", "--json", ...state])).length, CARDS);
  const time = (words) => timeProgram(words, cli.environment);
  const start = median(await time(["--version"]));
  const rows = [];
  for (const [name, flags] of Object.entries({
    "as JSON": ["--json", ...state],
    "as lines": state,
    "as JSON, from the open app": ["--json"],
    "as lines, from the open app": [],
  })) {
    const times = (await time(["board", "list", ...flags])).map((ms) => ms - start);
    rows.push([`List ${counted(CARDS)} cards ${name}, beyond the start`, spread(times), "100 ms", median(times) < 100]);
  }
  return rows;
}

export async function measureBoard(browser) {
  const rows = [...(await councils()), ...(await withFlect(browser, { app: makeApp(1) }, lists))];
  return report(["The board", "Flect", "Limit"], rows);
}
