// Checks that suit both the canvas and an exported page, as Playwright sees them.
import assert from "node:assert/strict";
import { eventually } from "./waiting.mjs";

export function shows(page, pattern) {
  return eventually(async () => assert.match(await page.locator("body").innerText(), pattern));
}

export function hasStyle(locator, property, value) {
  const computed = (element, property) => getComputedStyle(element).getPropertyValue(property);
  return eventually(async () => assert.equal(await locator.evaluate(computed, property), value));
}

export function picturesLoad(page) {
  const missing = (images) => images.filter((image) => !image.naturalWidth).map((image) => image.src.slice(0, 200));
  return eventually(async () => assert.deepEqual(await page.locator("img").evaluateAll(missing), []));
}
