import { useEffect } from "react";
import { connection } from "./host/transport";
import { OfflineCard } from "./rail/Alerts";
import { Rail } from "./rail/Rail";
import { Stage } from "./stage/Stage";
import { app, useApp } from "./state/app";
import { useLayout } from "./state/layout";
import { useStore } from "./state/store";

export function App() {
  const ready = useStore(app, (state) => state !== null);
  const offline = useStore(connection, (status) => status === "lost");
  if (ready) return <Workspace />;
  return <main className="waiting">{offline && <OfflineCard />}</main>;
}

/** Every layout is this one tree, so the canvas frame and the composer are never remounted. */
function Workspace() {
  const layout = useLayout();
  const name = useApp((state) => state.workspace.name);

  useEffect(() => {
    document.title = `${name} – Flect`;
  }, [name]);

  return (
    <main className="workspace" data-layout={layout}>
      <h1 className="visually-hidden">Flect</h1>
      <Stage />
      <Rail />
    </main>
  );
}
