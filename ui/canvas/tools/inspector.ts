// The agent's eyes and hands, and the person's pointer.
import { act } from "./act";
import { core } from "./core";
import { cover, textsInView } from "./cover";
import { describeElement } from "./element";
import { checkHealth } from "./health";
import { findTarget } from "./nodes";
import { outline } from "./outline";
import { pick } from "./pick";
import { retype } from "./retype";

core.provide({
  outline: ({ node, onlyActions }) => outline(node, onlyActions),
  element: ({ target }) => describeElement(findTarget(target)),
  act,
  texts: textsInView,
  cover: ({ texts }) => cover(texts),
  health: checkHealth,
  pick: (_, signal) => pick(signal),
  editText: ({ node }, signal) => retype(findTarget(node), signal),
});
