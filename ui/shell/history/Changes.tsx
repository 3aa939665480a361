import { useEffect, useState } from "react";
import type { EntryChanges, FileChange } from "../../generated/protocol";
import { Disclosure } from "../parts/Disclosure";
import { count } from "../parts/words";
import { report } from "../state/notices";

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };

export function Changes({ read }: { read: () => Promise<EntryChanges> }) {
  const [changes, setChanges] = useState<EntryChanges | null>(null);

  useEffect(() => {
    read().then(setChanges, report);
  }, [read]);

  if (!changes) return null;
  if (changes.files.length === 0) return <p className="hint">No files changed.</p>;
  return (
    <ul className="changes" aria-label="What changed">
      {changes.files.map((file) => (
        <li key={file.path}>
          <Disclosure summary={<FileSummary file={file} />}>
            {file.patch ? <Patch patch={file.patch} /> : <p className="hint">This change cannot be shown as text.</p>}
          </Disclosure>
        </li>
      ))}
      {changes.omitted > 0 && <li className="hint">And {count(changes.omitted, "more file")}</li>}
    </ul>
  );
}

function FileSummary({ file: { path, kind, addedLines, removedLines } }: { file: FileChange }) {
  return (
    <>
      <span className="path">{path}</span>
      {kind !== "modified" && <span className="hint">{kind === "added" ? "New" : "Removed"}</span>}
      {addedLines > 0 && <span className="lines-added">+{addedLines}</span>}
      {removedLines > 0 && <span className="lines-removed">−{removedLines}</span>}
    </>
  );
}

function Patch({ patch }: { patch: string }) {
  const lines = patch.trimEnd().split("\n");
  return (
    <pre className="patch">
      {lines.map((line, position) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a patch never changes
        <span key={position} className={LINE_KINDS[line.charAt(0)]}>
          {line.replace(/^@@ -\S+ \+(\d+).*/, "Line $1")}
        </span>
      ))}
    </pre>
  );
}
