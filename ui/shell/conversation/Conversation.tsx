import { ArrowDown } from "lucide-react";
import { memo } from "react";
import { Button, IconButton } from "../parts/Button";
import { inSafeMode, isWorking, useApp } from "../state/app";
import { hasEarlier, readEarlier, rows } from "../state/messages";
import { attempt } from "../state/notices";
import { useStore } from "../state/store";
import { MessageRow } from "./MessageRow";
import { TokenUse } from "./TokenUse";
import { useFollowEnd } from "./useFollowEnd";

export const Conversation = memo(function Conversation() {
  const firstId = useStore(rows, (all) => all[0]?.id);
  const earlier = useStore(hasEarlier);
  const empty = useApp((state) => state.conversation.empty);
  const safe = useApp(inSafeMode);
  const working = useApp(isWorking);
  const { scroller, following, onScroll, onWheel, jumpToEnd } = useFollowEnd(firstId);

  return (
    <div className="conversation" onWheel={onWheel}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit scrolls by keyboard only what can take the focus */}
      <section ref={scroller} className="scroller" aria-label="Conversation" tabIndex={0} onScroll={onScroll}>
        <div className="thread">
          {earlier && (
            <Button tone="quiet" className="earlier" onClick={() => attempt(readEarlier())}>
              Show earlier
            </Button>
          )}
          {/* Busy, so that a screen reader speaks the finished reply and not each fragment. */}
          <div role="log" aria-busy={working}>
            <Messages />
          </div>
          <WorkingLine />
          {!working && <TokenUse />}
        </div>
      </section>
      {empty && !safe && <p className="nothing">Say what you would like to add or change. You can undo anything.</p>}
      {!following && (
        <IconButton className="jump" tone="plain" icon={ArrowDown} label="Jump to latest" onClick={jumpToEnd} />
      )}
    </div>
  );
});

const Messages = memo(function Messages() {
  const all = useStore(rows);
  return all.map((row) => <MessageRow key={row.id} row={row} last={row === all.at(-1)} />);
});

function WorkingLine() {
  const working = useApp((state) => state.conversation.working);
  return (
    <div role="status">
      {working !== null && (
        <p className="working">
          <span className="working-dot breathing" />
          {working}
        </p>
      )}
    </div>
  );
}
