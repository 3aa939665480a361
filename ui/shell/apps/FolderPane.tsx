import { Pane } from "../rail/Pane";
import { openFolderAt } from "./actions";
import { OneFieldForm } from "./OneFieldForm";

const FIELD = {
  label: "Folder path",
  hint: "The full path of a folder on the computer that runs Flect. It is opened where it is.",
};

export function FolderPane() {
  return (
    <Pane title="Open a folder">
      <OneFieldForm field={FIELD} verb="Open" action={openFolderAt} />
    </Pane>
  );
}
