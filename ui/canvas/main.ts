// The runtime that Flect puts into every page of an app, ahead of the app's own scripts.
import type { Boot, ToCanvas } from "../generated/protocol";
import { begin, hearCall, invoke } from "./broker/calls";
import { brokerRequests } from "./broker/fetch";
import { brokerResources } from "./broker/resources";
import { brokerStreams } from "./broker/streams";
import { configure, define } from "./definitions";
import { connect, outerPage, receive } from "./link";
import { closeOutside } from "./outside";
import { answer, core, withdraw } from "./questions";
import { installStandIns } from "./standins";
import { installStorage, local } from "./storage";
import { linkStyle, setStyles } from "./styles";
import { applyUpdate, loadPage, reload, runEntry } from "./trial";
import { answerPing, watchForLoops } from "./watchdog";

function hear(message: ToCanvas) {
  switch (message.type) {
    case "update":
      return applyUpdate(message);
    case "reload":
      return reload();
    case "data":
      return local.takeIn(message.writes, message.foreign);
    case "ask":
      return answer(message.id, message.question);
    case "withdraw":
      return withdraw(message.id);
    case "call":
      return hearCall(message.id, message.step);
    case "ping":
      return answerPing();
  }
}

function boot(start: Boot) {
  if (!outerPage) connect(hear);
  installStorage(start);
  installStandIns();
  closeOutside(start);
  brokerRequests();
  brokerStreams();
  brokerResources();
  watchForLoops();
  setStyles(start.styles);
  loadPage(start);
}

Object.defineProperty(window, "__flect", {
  value: Object.freeze({ boot, receive, configure, define, run: runEntry, link: linkStyle, begin, invoke, core }),
});

// Asking for this is what tells Flect that a page has begun, so it must be the right one of the two.
document.write(`<script src="/@flect/${outerPage ? "boot-frame" : "boot"}.js"></script>`);
