import { Pin, Plus, Search } from "lucide-react";
import type { Ref } from "react";
import { type Note, titleOf } from "../lib/notes";

type Props = {
  notes: Note[];
  openId: string;
  query: string;
  searchBox: Ref<HTMLInputElement>;
  onSearch: (query: string) => void;
  onOpen: (id: string) => void;
  onCreate: () => void;
};

export function Sidebar({ notes, openId, query, searchBox, onSearch, onOpen, onCreate }: Props) {
  return (
    <div className="flex h-full flex-col">
      <header className="flex h-16 shrink-0 items-center justify-between pr-3 pl-6">
        <h1 className="font-serif text-2xl tracking-tight">Notes</h1>
        <button
          type="button"
          aria-label="New note"
          title="New note"
          onClick={onCreate}
          className="grid size-9 place-items-center rounded-full bg-primary text-primary-foreground hover:bg-primary/90"
        >
          <Plus size={18} />
        </button>
      </header>
      <div className="relative mx-3 mb-2">
        <Search size={15} className="pointer-events-none absolute top-2.5 left-3 text-muted-foreground" />
        <input
          ref={searchBox}
          type="search"
          aria-label="Search notes"
          placeholder="Search"
          value={query}
          onChange={(event) => onSearch(event.target.value)}
          className="h-9 w-full rounded-full bg-muted pr-3 pl-9 text-sm outline-offset-0"
        />
      </div>
      <p role="status" className="px-6 py-10 text-center text-sm wrap-anywhere text-muted-foreground empty:p-0">
        {notes.length === 0 && `No note mentions “${query.trim()}”.`}
      </p>
      <ul aria-label="Notes" className="min-h-0 flex-1 space-y-0.5 overflow-y-auto px-3 pt-1 pb-20">
        {notes.map((note) => (
          <li key={note.id}>
            <button
              type="button"
              aria-current={note.id === openId}
              onClick={() => onOpen(note.id)}
              className="w-full rounded-xl p-3 text-left outline-offset-0 hover:bg-muted md:aria-[current=true]:bg-accent"
            >
              <span className="flex items-center gap-2">
                <span className="truncate font-serif font-semibold">{titleOf(note)}</span>
                {note.pinned && (
                  <Pin role="img" aria-label="Pinned" size={13} className="shrink-0 fill-current text-primary" />
                )}
                <span className="ml-auto shrink-0 text-xs text-muted-foreground">{describeTime(note.editedAt)}</span>
              </span>
              <span className="mt-1 line-clamp-2 text-sm wrap-anywhere text-muted-foreground">
                {note.body
                  .trim()
                  .slice(0, 160)
                  .replace(/\s*\n\s*/g, " · ") || "Nothing written yet"}
              </span>
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}

function describeTime(time: number) {
  const date = new Date(time);
  const now = new Date();
  if (date.toDateString() === now.toDateString()) return date.toLocaleTimeString(undefined, { timeStyle: "short" });
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString(undefined, { day: "numeric", month: "short", year });
}
