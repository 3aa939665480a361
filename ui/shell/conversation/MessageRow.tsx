import { memo } from "react";
import { lazy } from "../parts/lazy";
import type { Row } from "../state/messages";
import { useStore } from "../state/store";
import { Activity } from "./Activity";
import { PlainText } from "./PlainText";

const Markdown = lazy(async () => (await import("./Markdown")).Markdown, PlainText);
const Failure = lazy(async () => (await import("../rail/extras")).Failure);
const SentAttachments = lazy(async () => (await import("../rail/extras")).SentAttachments);

export const MessageRow = memo(function MessageRow({ row, last }: { row: Row; last: boolean }) {
  const body = useStore(row.body);
  switch (body.type) {
    case "user":
      return (
        <div className="said">
          {body.client ? (
            <span className="sender">From {body.client}</span>
          ) : (
            <span className="visually-hidden">You: </span>
          )}
          {(body.element || body.thumbnails.length > 0) && (
            <SentAttachments element={body.element} thumbnails={body.thumbnails} />
          )}
          <PlainText text={body.text} />
        </div>
      );
    case "reply":
      if (body.text.trim() === "") return null;
      return (
        <div className="reply">
          <Markdown text={body.text} />
        </div>
      );
    case "activity":
      return <Activity activity={body} />;
    case "failure":
      return <Failure problem={body.problem} entry={body.entry} last={last} />;
  }
});
