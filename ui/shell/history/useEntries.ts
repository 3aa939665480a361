import { useEffect, useState } from "react";
import type { HistoryPage } from "../../generated/protocol";
import { onEvent, send } from "../host/transport";
import { onReconnect } from "../state/app";
import { report } from "../state/notices";

async function readPages(pages: number, bookmarked: boolean): Promise<HistoryPage> {
  let read: HistoryPage = { entries: [], more: true };
  for (let page = 0; page < pages && read.more; page++) {
    const next = await send("history.list", { before: read.entries.at(-1)?.id, bookmarked: bookmarked || undefined });
    read = { entries: [...read.entries, ...next.entries], more: next.more };
  }
  return read;
}

/** The newest pages of History. A change can touch any entry, so it reads all of them again. */
export function useEntries(pages: number, bookmarked: boolean) {
  const [history, setHistory] = useState<HistoryPage | null>(null);

  useEffect(() => {
    let latestRead = 0;
    async function refresh() {
      const read = ++latestRead;
      const answer = await readPages(pages, bookmarked).catch(report);
      if (answer && read === latestRead) setHistory(answer);
    }
    refresh();
    const listeners = [onEvent("historyChanged", refresh), onReconnect(refresh)];
    return () => {
      latestRead++;
      for (const stop of listeners) stop();
    };
  }, [pages, bookmarked]);

  return history;
}
