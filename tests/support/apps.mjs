// Small apps for tests to open.

/** A React project around `app`, the text of src/App.tsx. */
export function reactApp(app, more = {}) {
  return {
    "index.html":
      '<!doctype html>\n<html lang="en"><body><div id="root"></div><script type="module" src="/src/main.tsx"></script></body></html>\n',
    "src/main.tsx": `import { createRoot } from "react-dom/client";
import App from "./App";

createRoot(document.getElementById("root")!).render(<App />);
`,
    "src/App.tsx": app,
    ...more,
  };
}

/** Keeps a list in localStorage, and has a field whose text is only in React's state. */
export const NOTES = `import { useState } from "react";
import { Title } from "./Title";

export default function App() {
  const [notes, setNotes] = useState<string[]>(() => JSON.parse(localStorage.getItem("notes") ?? "[]"));
  const [text, setText] = useState("");
  function add(event) {
    event.preventDefault();
    localStorage.setItem("notes", JSON.stringify([...notes, text]));
    setNotes([...notes, text]);
    setText("");
  }
  return (
    <main>
      <Title text="Notes" />
      <form onSubmit={add}>
        <input aria-label="Note" value={text} onChange={(event) => setText(event.target.value)} />
        <button>Add</button>
      </form>
      <ul>{notes.map((note) => <li key={note}>{note}</li>)}</ul>
    </main>
  );
}
`;

export const TITLE = `export function Title({ text }: { text: string }) {
  return <h1>{text.toUpperCase()}</h1>;
}
`;

export const notesApp = (more) => reactApp(NOTES, { "src/Title.tsx": TITLE, ...more });

export const HABITS = `import { Flame } from "lucide-react";
import { useState } from "react";
import { useStored } from "./lib/storage";

export default function App() {
  const [habits, setHabits] = useStored<string[]>("habits", []);
  const [name, setName] = useState("");
  return (
    <main className="mx-auto max-w-xl space-y-6 p-8">
      <h1 className="text-2xl font-semibold tracking-tight">Habits</h1>
      <form onSubmit={(event) => (event.preventDefault(), setHabits([...habits, name]), setName(""))}>
        <input aria-label="New habit" className="h-10 w-full rounded-lg border px-3" value={name} onChange={(event) => setName(event.target.value)} />
      </form>
      <ul className="divide-y">
        {habits.map((habit) => (
          <li key={habit} className="flex items-center justify-between py-3">
            {habit}
            <span className="flex h-12 w-40 items-center gap-2 rounded-lg bg-[#e8590c] px-3 text-white"><Flame size={16} /> 1 day</span>
          </li>
        ))}
      </ul>
    </main>
  );
}
`;

export const edit = (summary, ...edits) => ({ call: "edit_files", args: { summary, edits } });

/** Has a button for each way in which an app can go wrong. */
export const FAULTY = `function explode() {
  throw new Error("Bad token ${["ghp", "0123456789abcdefghijklmnopqrstuvwxyz"].join("_")}");
}
import { useState } from "react";
export default function App() {
  const [crashed, crash] = useState(false);
  if (crashed) null.length;
  return (
    <main>
      <input aria-label="Note" />
      <button onClick={() => { explode(); }}>Throw</button>
      <button onClick={() => Promise.reject(new Error("Refused"))}>Reject</button>
      <button onClick={() => console.warn("Careful with %s", "that")}>Warn</button>
      <button onClick={() => fetch("/nothing.json")}>Fetch</button>
      <button onClick={() => crash(true)}>Crash</button>
      <button onClick={() => { while (true); }}>Loop</button>
      <button onClick={() => setTimeout(() => { while (true); }, 1500)}>Loop later</button>
    </main>
  );
}
`;

export const call = (name, args = {}) => ({ call: name, args });
export const check = (name) => call("run_check", { check: name });
export const places = ({ diagnostics }) =>
  diagnostics.map(({ kind, severity, path, line }) => `${severity} ${kind} ${path}:${line}`);

/** An interface document with every kind of node. */
export const DOCUMENT = {
  version: 2,
  name: "Start page",
  root: {
    type: "stack",
    id: "root",
    direction: "column",
    gap: "lg",
    children: [
      { type: "text", id: "title", text: "What shall we <b>make</b>?", style: "headline" },
      { type: "text", id: "hint", text: "Describe it, or look back at what you had.", style: "muted" },
      { type: "prompt", id: "idea", placeholder: "An idea" },
      { type: "button", id: "past", label: "Look back", action: "history" },
      { type: "divider", id: "rule" },
      { type: "agent-panel", id: "agent", title: "Ask Flect" },
    ],
  },
};
