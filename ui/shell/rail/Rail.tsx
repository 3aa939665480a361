import type { CSSProperties } from "react";
import { Composer } from "../composer/Composer";
import { Queue } from "../composer/Queue";
import { Conversation } from "../conversation/Conversation";
import { lazy } from "../parts/lazy";
import { pointing } from "../pointing/state";
import { useApp } from "../state/app";
import { pane, rail, useLayout } from "../state/layout";
import { useStore } from "../state/store";
import { Alerts } from "./Alerts";
import { ConnectCard } from "./ConnectCard";
import { HealthCard } from "./HealthCard";
import { OpenPane } from "./OpenPane";
import { Resizer } from "./Resizer";
import { Toolbar } from "./Toolbar";
import { Greeting, Starters } from "./Welcome";

const PointingHint = lazy(async () => (await import("./extras")).PointingHint);

const ProposalCard = lazy(async () => (await import("./extras")).ProposalCard);

export function Rail() {
  const layout = useLayout();
  const width = useStore(rail, (current) => current.width);
  const paneName = useStore(pane);
  const conversation = useApp((state) => state.conversation.id);
  const waitingOnCanvas = useStore(pointing) !== null;
  const proposal = useApp((state) => state.proposal);
  const welcome = layout === "welcome";

  return (
    <section className="rail" aria-label="Flect" style={{ "--rail-width": `${width}px` } as CSSProperties}>
      {layout === "open" && <Resizer />}
      <Toolbar />
      <div className="rail-body" data-pane={paneName ?? undefined}>
        {welcome ? <Greeting /> : <Conversation key={conversation} />}
        {paneName && <OpenPane name={paneName} />}
        <div className="dock">
          <div className="cards">
            {layout !== "collapsed" && <Alerts />}
            <div role="status">{proposal && <ProposalCard proposal={proposal} />}</div>
            <HealthCard />
            <Queue />
            {paneName !== "settings" && <ConnectCard />}
          </div>
          <div role="status">{waitingOnCanvas && <PointingHint />}</div>
          <Composer />
        </div>
        {welcome && <Starters />}
      </div>
    </section>
  );
}
