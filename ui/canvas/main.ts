// The runtime that Flect puts into every page of an app, ahead of the app's own scripts.
import type { Boot, ToCanvas } from "../generated/protocol";
import { connect, receive } from "./link";
import { define, definePackage } from "./modules";
import { closeOutside } from "./outside";
import { answer, core, withdraw } from "./questions";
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
      return local.takeIn(message.writes);
    case "ask":
      return answer(message.id, message.question);
    case "withdraw":
      return withdraw(message.id);
    case "ping":
      return answerPing();
  }
}

function boot(start: Boot) {
  connect(hear);
  installStorage(start);
  closeOutside(start);
  watchForLoops();
  setStyles(start.styles);
  loadPage(start);
}

Object.defineProperty(window, "__flect", {
  value: Object.freeze({ boot, receive, define, definePackage, run: runEntry, link: linkStyle, core }),
});
