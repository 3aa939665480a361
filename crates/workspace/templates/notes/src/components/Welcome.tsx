import { PenLine } from "lucide-react";

export function Welcome({ onCreate }: { onCreate: () => void }) {
  return (
    <main className="m-auto flex max-w-sm flex-col items-center px-6 pb-10 text-center">
      <div aria-hidden="true" className="relative h-32 w-26">
        <div className="absolute inset-0 -rotate-8 rounded-lg border bg-accent" />
        <div className="absolute inset-0 rotate-3 space-y-3.5 rounded-lg border bg-card px-4 pt-6 shadow-sm">
          <div className="h-1 w-8 rounded-full bg-primary" />
          <hr />
          <hr />
          <hr />
          <hr className="w-2/3" />
        </div>
      </div>
      <h1 className="mt-10 font-serif text-4xl tracking-tight">A fresh notebook</h1>
      <p className="mt-3 text-balance text-muted-foreground">
        For ideas, lists and things to remember. Every word is saved as you type.
      </p>
      <button
        type="button"
        onClick={onCreate}
        className="mt-7 flex h-11 items-center gap-2 rounded-full bg-primary px-6 font-medium text-primary-foreground hover:bg-primary/90"
      >
        <PenLine size={17} />
        New note
      </button>
    </main>
  );
}
