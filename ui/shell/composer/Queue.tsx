import { Clock, X } from "lucide-react";
import { send } from "../host/transport";
import { IconButton } from "../parts/Button";
import { useApp } from "../state/app";
import { focusMessage } from "../state/layout";
import { attempt } from "../state/notices";

export function Queue() {
  const queued = useApp((state) => state.conversation.queued);
  if (queued.length === 0) return null;
  return (
    <ul className="queue" aria-label="Queued">
      {queued.map(({ id, text }) => (
        <li key={id}>
          <Clock />
          <span className="clipped" title={text}>
            {text}
          </span>
          <IconButton
            icon={X}
            label="Remove from queue"
            onClick={() => attempt(send("conversation.unqueue", { id }).then(focusMessage))}
          />
        </li>
      ))}
    </ul>
  );
}
