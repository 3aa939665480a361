import { Bookmark } from "lucide-react";
import { useCallback, useState } from "react";
import type { HistoryEntry } from "../../generated/protocol";
import { send } from "../host/transport";
import { Button, IconButton } from "../parts/Button";
import { Disclosure } from "../parts/Disclosure";
import { inSafeMode, useApp } from "../state/app";
import { attempt, mention } from "../state/notices";
import { endPreview, restore } from "./actions";
import { Changes } from "./Changes";

function describeTime(time: Date) {
  const now = new Date();
  const clock = time.toLocaleTimeString(undefined, { timeStyle: "short" });
  if (time.toDateString() === now.toDateString()) return `Today, ${clock}`;
  const year = time.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return `${time.toLocaleDateString(undefined, { day: "numeric", month: "short", year })}, ${clock}`;
}

export function EntryRow({ entry }: { entry: HistoryEntry }) {
  const readChanges = useCallback(() => send("history.changes", { entry: entry.id }), [entry.id]);
  const previewing = useApp((state) => state.canvas.preview?.entry === entry.id);
  const time = new Date(entry.atMs);

  const summary = (
    <span className="row-text">
      <span className="row-title">{entry.title}</span>{" "}
      <span className="hint">
        <time dateTime={time.toISOString()}>{describeTime(time)}</time>
        {entry.kind === "outside" && " · Outside Flect"}
        {entry.undone && " · Undone"}
        {previewing && " · Previewing"}
      </span>
    </span>
  );
  return (
    <li className="entry" data-undone={entry.undone || undefined}>
      <Disclosure summary={summary}>
        <EntryActions entry={entry} previewing={previewing} />
        {/* An entry gains revisions while its turn runs. */}
        <Changes key={entry.revision} read={readChanges} />
      </Disclosure>
      <IconButton
        className="mark"
        icon={Bookmark}
        label="Bookmark"
        aria-pressed={entry.bookmarked}
        onClick={() => attempt(send("history.bookmark", { entry: entry.id, bookmarked: !entry.bookmarked }))}
      />
    </li>
  );
}

function EntryActions({ entry, previewing }: { entry: HistoryEntry; previewing: boolean }) {
  const [withData, setWithData] = useState(false);
  // A preview would run the app's code.
  const safe = useApp(inSafeMode);
  const { id, title } = entry;
  const preview = () => attempt(send("history.preview", { entry: id }));
  const revert = () => attempt(send("history.undo", { entry: id }).then(() => mention(`Reverted “${title}”.`)));

  return (
    <>
      <div className="actions">
        <Button aria-pressed={previewing} disabled={safe} onClick={previewing ? endPreview : preview}>
          Preview
        </Button>
        <Button onClick={() => restore(id, title, withData)}>Restore</Button>
        {entry.kind !== "start" && (
          <Button disabled={entry.undone} onClick={revert}>
            Revert this change
          </Button>
        )}
      </div>
      {entry.hasData && (
        <label className="checkbox">
          <input type="checkbox" checked={withData} onChange={(event) => setWithData(event.target.checked)} />
          Restore the data too
        </label>
      )}
    </>
  );
}
