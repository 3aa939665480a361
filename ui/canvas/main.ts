// The runtime that Flect puts into every page of an app, ahead of the app's own scripts.
import type { Boot, ToCanvas } from "../generated/protocol";
import { connect, receive } from "./link";
import { define, definePackage } from "./modules";
import { closeOutside } from "./outside";
import { installStorage, local } from "./storage";
import { linkStyle, setStyles } from "./styles";
import { applyUpdate, loadPage, reload, runEntry } from "./trial";

function hear(message: ToCanvas) {
  switch (message.type) {
    case "update":
      return applyUpdate(message);
    case "reload":
      return reload();
    case "data":
      return local.takeIn(message.writes);
  }
}

function boot(start: Boot) {
  connect(hear);
  installStorage(start);
  closeOutside(start);
  setStyles(start.styles);
  loadPage(start);
}

Object.defineProperty(window, "__flect", {
  value: Object.freeze({ boot, receive, define, definePackage, run: runEntry, link: linkStyle }),
});
