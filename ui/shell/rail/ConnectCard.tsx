import { Button } from "../parts/Button";
import { needsModel, useApp } from "../state/app";
import { openPane } from "../state/layout";

export function ConnectCard() {
  if (!useApp(needsModel)) return null;
  return (
    <div className="card connect-card">
      <p className="card-text">Flect needs a model to build and change apps.</p>
      <Button tone="primary" onClick={() => openPane("settings")}>
        Connect a model
      </Button>
    </div>
  );
}
