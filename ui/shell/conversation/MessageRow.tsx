import { memo } from "react";
import { lazy } from "../parts/lazy";
import type { Row } from "../state/messages";
import { useStore } from "../state/store";
import { Activity } from "./Activity";
import { Failure } from "./Failure";
import { PlainText } from "./PlainText";

const Markdown = lazy(async () => (await import("./Markdown")).Markdown, PlainText);

export const MessageRow = memo(function MessageRow({ row, last }: { row: Row; last: boolean }) {
  const body = useStore(row.body);
  switch (body.type) {
    case "user":
      return (
        <div className="said">
          <span className="visually-hidden">You: </span>
          <PlainText text={body.text} />
        </div>
      );
    case "reply":
      return (
        <div className="reply">
          <Markdown text={body.text} />
        </div>
      );
    case "activity":
      return <Activity activity={body} />;
    case "failure":
      return <Failure problem={body.problem} last={last} />;
  }
});
