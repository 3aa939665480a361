import { X } from "lucide-react";

type Props = { name: string; onUndo: () => void; onDismiss: () => void };

/** Stays until dismissed, and takes the focus that the deleted item's button just lost. */
export function UndoBar({ name, onUndo, onDismiss }: Props) {
  return (
    <div
      role="status"
      className="fixed inset-x-4 bottom-5 z-10 mx-auto flex max-w-sm items-center gap-1 rounded-xl bg-foreground py-1.5 pr-1.5 pl-4 text-sm text-background shadow-lg"
    >
      <p className="min-w-0 flex-1 truncate">Deleted “{name}”</p>
      <button
        type="button"
        // biome-ignore lint/a11y/noAutofocus: otherwise the focus is left nowhere
        autoFocus
        aria-label="Undo delete"
        onClick={onUndo}
        className="h-8 rounded-lg px-3 font-semibold outline-offset-0 outline-background hover:bg-background/15"
      >
        Undo
      </button>
      <button
        type="button"
        aria-label="Dismiss"
        onClick={onDismiss}
        className="grid size-8 place-items-center rounded-lg outline-offset-0 outline-background hover:bg-background/15"
      >
        <X size={16} />
      </button>
    </div>
  );
}
