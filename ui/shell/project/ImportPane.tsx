import { chooseAndOpen, openFolderAt } from "../apps/actions";
import { OneFieldForm } from "../apps/OneFieldForm";
import { inWindow } from "../host/transport";
import { Button } from "../parts/Button";
import { Pane } from "../rail/Pane";
import { attempt } from "../state/notices";

const FIELD = {
  label: "Zip file or Git URL",
  hint: "The full path of a zip file, or a repository’s https address. It is copied into a new app.",
};

export function ImportPane() {
  return (
    <Pane title="Import">
      <OneFieldForm field={FIELD} verb="Import" doing="Importing…" action={openFolderAt}>
        {inWindow && <Button onClick={() => attempt(chooseAndOpen(true))}>Choose a zip file…</Button>}
      </OneFieldForm>
    </Pane>
  );
}
