// The controls of an interface document. Each only asks for a part of the rail; what happens there is up to the person.
import type { InterfaceAction } from "../../generated/protocol";
import { core } from "../tools/core";
import "./document.css";

addEventListener("click", ({ target }) => {
  if (target instanceof HTMLButtonElement)
    core.send({ type: "interface", action: target.value as InterfaceAction, text: null });
});

addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target as HTMLFormElement;
  core.send({ type: "interface", action: "shape", text: form.querySelector("input")?.value ?? null });
  form.reset();
});
