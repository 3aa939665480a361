import { ArrowLeft, Download, Pin, Trash2 } from "lucide-react";
import { type ComponentProps, type Ref, useRef } from "react";
import { download } from "../lib/download";
import { describeLength, fileNameOf, type Note, toMarkdown } from "../lib/notes";
import { IconButton } from "./IconButton";

type Props = {
  note: Note;
  titleBox: Ref<HTMLTextAreaElement>;
  onChange: (changes: Partial<Note>) => void;
  onDelete: () => void;
  onBack: () => void;
};

export function Editor({ note, titleBox, onChange, onDelete, onBack }: Props) {
  const bodyBox = useRef<HTMLTextAreaElement>(null);
  const write = (changes: Partial<Note>) => onChange({ ...changes, editedAt: Date.now() });

  return (
    <div className="flex h-full flex-col">
      <div className="flex h-16 shrink-0 items-center gap-1 px-3">
        <IconButton label="Back to notes" onClick={onBack} className="md:hidden">
          <ArrowLeft size={18} />
        </IconButton>
        <p className="mr-auto truncate text-xs text-muted-foreground md:pl-3">Saved · {describeLength(note)}</p>
        <IconButton label="Pin note" aria-pressed={note.pinned} onClick={() => onChange({ pinned: !note.pinned })}>
          <Pin size={17} className={note.pinned ? "fill-current" : ""} />
        </IconButton>
        <IconButton
          label="Download as Markdown"
          onClick={() => download(fileNameOf(note), "text/markdown", toMarkdown(note))}
        >
          <Download size={17} />
        </IconButton>
        <IconButton label="Delete note" onClick={onDelete}>
          <Trash2 size={17} />
        </IconButton>
      </div>

      <div className="flex-1 overflow-y-auto">
        <div className="mx-auto flex min-h-full max-w-2xl flex-col px-6 pt-3 pb-16 md:px-10 md:pt-8">
          <p className="text-xs font-medium tracking-widest text-primary uppercase">
            {new Date(note.editedAt).toLocaleDateString(undefined, { dateStyle: "long" })}
          </p>
          <GrowingText
            ref={titleBox}
            aria-label="Title"
            placeholder="Untitled"
            value={note.title}
            onChange={(event) => write({ title: event.target.value.replaceAll("\n", " ") })}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
              event.preventDefault();
              bodyBox.current?.focus();
            }}
            className="mt-3 font-serif text-3xl/tight tracking-tight lg:text-4xl/tight"
          />
          <GrowingText
            ref={bodyBox}
            aria-label="Note text"
            placeholder="Start writing…"
            value={note.body}
            onChange={(event) => write({ body: event.target.value })}
            className="mt-5 grow font-serif text-lg/8"
          />
        </div>
      </div>
    </div>
  );
}

/** A hidden copy of the text sets the height, so that the page scrolls as one sheet. The caret shows the focus. */
function GrowingText({ className, ...props }: ComponentProps<"textarea">) {
  return (
    <div className={`relative ${className}`}>
      <div className="invisible wrap-break-word whitespace-pre-wrap">{`${props.value} `}</div>
      <textarea
        className="absolute inset-0 size-full resize-none overflow-hidden caret-primary outline-none"
        {...props}
      />
    </div>
  );
}
