import { send } from "../host/transport";
import { Pane } from "../rail/Pane";
import { useApp } from "../state/app";
import { closePane } from "../state/layout";
import { OneFieldForm } from "./OneFieldForm";

export function RenamePane() {
  const { id, name } = useApp((state) => state.workspace);
  return (
    <Pane title="Rename app">
      <OneFieldForm
        field={{ label: "Name" }}
        initial={name}
        verb="Rename"
        action={(newName) => send("workspace.rename", { id, name: newName }).then(closePane)}
      />
    </Pane>
  );
}
