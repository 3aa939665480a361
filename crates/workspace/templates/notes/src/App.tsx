import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Editor } from "./components/Editor";
import { Sidebar } from "./components/Sidebar";
import { UndoBar } from "./components/UndoBar";
import { Welcome } from "./components/Welcome";
import { findNotes, isBlank, type Note, titleOf } from "./lib/notes";
import { useStored } from "./lib/storage";

export default function App() {
  const [notes, setNotes] = useStored<Note[]>("notes", []);
  const [openId, setOpenId] = useState<string | null>(null);
  const [query, setQuery] = useState("");
  const [deleted, setDeleted] = useState<Note[]>([]);
  const titleBox = useRef<HTMLTextAreaElement>(null);
  const searchBox = useRef<HTMLInputElement>(null);

  // A narrow window shows the list until a note is chosen; a wide one has room for the first note beside it.
  const chosen = notes.find((note) => note.id === openId);
  const shown: Note | undefined = chosen ?? findNotes(notes, "")[0];
  const lastDeleted = deleted.at(-1);

  function open(id: string | null) {
    // The pane has to be visible before it can take the focus.
    flushSync(() => setOpenId(id));
    (id ? titleBox : searchBox).current?.focus();
  }

  function add(note: Note) {
    setNotes((all) => [...all.filter((other) => !isBlank(other)), note]);
    setQuery("");
    open(note.id);
  }

  function create() {
    add({ id: crypto.randomUUID(), title: "", body: "", pinned: false, editedAt: Date.now() });
  }

  function update(id: string, changes: Partial<Note>) {
    setNotes((all) => all.map((note) => (note.id === id ? { ...note, ...changes } : note)));
    setOpenId(id);
  }

  function remove(note: Note) {
    setNotes((all) => all.filter((other) => other.id !== note.id));
    setDeleted([...deleted, note]);
  }

  return (
    <div className="flex h-dvh">
      {shown ? (
        <>
          <aside className={`w-full shrink-0 md:w-72 md:border-r lg:w-80 ${chosen ? "max-md:hidden" : ""}`}>
            <Sidebar
              notes={findNotes(notes, query)}
              openId={shown.id}
              query={query}
              searchBox={searchBox}
              onSearch={setQuery}
              onOpen={open}
              onCreate={create}
            />
          </aside>
          <main className={`min-w-0 flex-1 bg-card ${chosen ? "" : "max-md:hidden"}`}>
            <Editor
              key={shown.id}
              note={shown}
              titleBox={titleBox}
              onChange={(changes) => update(shown.id, changes)}
              onDelete={() => remove(shown)}
              onBack={() => open(null)}
            />
          </main>
        </>
      ) : (
        <Welcome onCreate={create} />
      )}

      {lastDeleted && (
        <UndoBar
          key={lastDeleted.id}
          name={titleOf(lastDeleted)}
          onUndo={() => {
            setDeleted(deleted.slice(0, -1));
            add(lastDeleted);
          }}
          onDismiss={() => {
            setDeleted([]);
            searchBox.current?.focus();
          }}
        />
      )}
    </div>
  );
}
