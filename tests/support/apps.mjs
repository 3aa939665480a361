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
