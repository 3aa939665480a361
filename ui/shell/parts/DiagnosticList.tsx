import type { Diagnostic } from "../../generated/protocol";

export function DiagnosticList({ diagnostics }: { diagnostics: Diagnostic[] }) {
  // A failure can repeat word for word, and one mention is enough.
  const distinct = new Map(diagnostics.map((diagnostic) => [JSON.stringify(diagnostic), diagnostic]));
  return (
    <ul className="diagnostics">
      {[...distinct].map(([key, { severity, message, path, line }]) => (
        <li key={key}>
          <p>{severity === "warning" ? `Warning: ${message}` : message}</p>
          {path && <p className="path">{line ? `${path}, line ${line}` : path}</p>}
        </li>
      ))}
    </ul>
  );
}
