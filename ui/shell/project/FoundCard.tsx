import { PackageSearch, X } from "lucide-react";
import { IconButton } from "../parts/Button";
import { Card } from "../parts/Card";
import { Disclosure } from "../parts/Disclosure";
import { count } from "../parts/words";
import { useApp } from "../state/app";
import { introduced } from "./state";

export function FoundCard() {
  const name = useApp((state) => state.workspace.name);
  const { stack, packages, lockFile, notes } = useApp((state) => state.project);
  if (stack.length === 0) return null;
  return (
    <Card
      icon={PackageSearch}
      title={`Opened ${name}`}
      action={<IconButton icon={X} label="Dismiss" onClick={() => introduced.set(null)} />}
    >
      <p>{stack.join(" · ")}</p>
      {notes.map((note) => (
        <p key={note} className="card-note">
          {note}
        </p>
      ))}
      {packages.length > 0 && (
        <Disclosure summary={`Uses ${count(packages.length, "package")}${lockFile ? `, from ${lockFile}` : ""}`}>
          <p className="path">{packages.join(", ")}</p>
        </Disclosure>
      )}
    </Card>
  );
}
