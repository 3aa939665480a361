import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef } from "react";
import { IconButton } from "../parts/Button";
import { isWorking, useApp } from "../state/app";
import { draft, editDraft, saveDraft, sendDraft, stopTurn } from "../state/draft";
import { focusMessage, focusRequests } from "../state/layout";
import { useStore } from "../state/store";
import { ModelButton } from "./ModelButton";

/** WebKit ends a composition before the Enter that confirms it, and marks that key only with this code. */
const IME_KEY_CODE = 229;

export function Composer() {
  const working = useApp(isWorking);
  const blank = useStore(draft, (text) => text.trim() === "");

  function stop() {
    stopTurn();
    focusMessage();
  }

  return (
    <div className="composer">
      <MessageBox />
      <div className="composer-tools">
        <ModelButton />
        {working && <IconButton className="stop" tone="plain" icon={Square} label="Stop" onClick={stop} />}
        <IconButton
          className="send"
          tone="primary"
          icon={ArrowUp}
          label="Send"
          title={working ? "Send when Flect has finished" : "Send"}
          disabled={blank}
          onClick={sendDraft}
        />
      </div>
    </div>
  );
}

function sendOnEnter(event: KeyboardEvent) {
  const composing = event.nativeEvent.isComposing || event.keyCode === IME_KEY_CODE;
  if (event.key !== "Enter" || event.shiftKey || composing) return;
  event.preventDefault();
  sendDraft();
}

/** The only component that a keystroke redraws. */
function MessageBox() {
  const text = useStore(draft);
  const focusRequest = useStore(focusRequests);
  const begun = useApp((state) => state.canvas.phase !== "empty" || isWorking(state));
  const box = useRef<HTMLTextAreaElement>(null);

  // biome-ignore lint/correctness/useExhaustiveDependencies: each new request takes the focus again
  useEffect(() => box.current?.focus(), [focusRequest]);

  return (
    // The style sheet grows the box to fit an unseen copy of the text, so typing measures nothing.
    <div className="message-box" data-text={text}>
      <textarea
        ref={box}
        aria-label="Message"
        placeholder={begun ? "Ask for a change" : "Describe an app, such as a habit tracker"}
        rows={1}
        value={text}
        onChange={(event) => editDraft(event.target.value)}
        onKeyDown={sendOnEnter}
        onBlur={saveDraft}
      />
    </div>
  );
}
