import type { MouseEvent, ReactNode } from "react";
import { openOutside, outsideUrl } from "../host/links";

/** Opens outside Flect. An address of any other kind is left as plain text. */
export function OutsideLink({ href, children }: { href: string; children: ReactNode }) {
  const url = outsideUrl(href);
  if (!url) return children;
  const open = (event: MouseEvent) => {
    event.preventDefault();
    openOutside(url);
  };
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer" onClick={open}>
      {children}
    </a>
  );
}
