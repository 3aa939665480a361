import { Bookmark } from "lucide-react";
import { useState } from "react";
import { Button } from "../parts/Button";
import { Pane } from "../rail/Pane";
import { EntryRow } from "./EntryRow";
import { useEntries } from "./useEntries";

export function HistoryPane() {
  const [bookmarked, setBookmarked] = useState(false);
  const [pages, setPages] = useState(1);
  const history = useEntries(pages, bookmarked);

  const filter = (
    <Button tone="quiet" className="filter" aria-pressed={bookmarked} onClick={() => setBookmarked(!bookmarked)}>
      <Bookmark /> Bookmarked
    </Button>
  );
  return (
    <Pane title="History" tools={filter}>
      {history?.entries.length === 0 && (
        <p className="nothing">
          {bookmarked ? "Nothing is bookmarked yet." : "Every change to the app will be listed here."}
        </p>
      )}
      <ol className="rows">
        {history?.entries.map((entry) => (
          <EntryRow key={entry.id} entry={entry} />
        ))}
      </ol>
      {history?.more && (
        <Button tone="quiet" className="earlier" onClick={() => setPages(pages + 1)}>
          Show older
        </Button>
      )}
    </Pane>
  );
}
