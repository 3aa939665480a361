import { useEffect } from "react";
import { Pane } from "../rail/Pane";
import { ConnectionsSection } from "../reach/ConnectionsSection";
import { ExtensionsSection } from "../reach/ExtensionsSection";
import { PermissionsSection } from "../reach/PermissionsSection";
import { needsModel, useApp } from "../state/app";
import { refreshCatalog, useCatalog } from "../state/catalog";
import { ProviderRow } from "./ProviderRow";

export function SettingsPane() {
  const catalog = useCatalog();
  const unconnected = useApp(needsModel);

  useEffect(() => {
    refreshCatalog();
  }, []);

  return (
    <Pane title="Settings">
      <PermissionsSection />
      <section className="pane-section" aria-label="Models">
        <div className="pane-intro">
          <h3>{unconnected ? "Connect a model" : "Models"}</h3>
          <p>Add a key from a provider, or run a model on this computer with Ollama or LM Studio.</p>
        </div>
        <ul className="rows">
          {catalog?.providers.map((provider) => (
            <ProviderRow key={provider.provider} state={provider} />
          ))}
        </ul>
      </section>
      <ConnectionsSection />
      <ExtensionsSection />
    </Pane>
  );
}
