export type Note = { id: string; title: string; body: string; pinned: boolean; editedAt: number };

export const titleOf = (note: Note) => note.title.trim() || "Untitled";

export const isBlank = (note: Note) => !note.title.trim() && !note.body.trim();

// Lets "cafe" find "Café".
const simplify = (text: string) =>
  text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** The notes that hold every word of the query: pinned ones first, then the latest edited. */
export function findNotes(notes: Note[], query: string) {
  const words = simplify(query).split(/\s+/).filter(Boolean);
  return notes
    .filter((note) => words.every((word) => simplify(`${note.title}\n${note.body}`).includes(word)))
    .sort((a, b) => Number(b.pinned) - Number(a.pinned) || b.editedAt - a.editedAt);
}

export function describeLength(note: Note) {
  const words = note.body.match(/\S+/g)?.length ?? 0;
  return `${words.toLocaleString()} ${words === 1 ? "word" : "words"}`;
}

export function toMarkdown(note: Note) {
  const heading = note.title.trim() && `# ${note.title.trim()}\n\n`;
  return `${heading}${note.body.trimEnd()}\n`;
}

/** Keeps only what every file system accepts in a name. */
export function fileNameOf(note: Note) {
  const words = note.title.match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["Untitled"];
  return `${[...words.join("-")].slice(0, 60).join("")}.md`;
}
