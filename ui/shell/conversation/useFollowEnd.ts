import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { MessageId } from "../../generated/protocol";
import { sentCount } from "../state/draft";

const NEAR_END_PX = 24;

/** Keeps the end of the conversation in view as it grows, unless the reader has scrolled up. */
export function useFollowEnd(firstId: MessageId | undefined) {
  const scroller = useRef<HTMLElement>(null);
  const last = useRef({ following: true, top: 0, height: 0 }).current;
  const [following, setFollowing] = useState(true);

  const onScroll = useCallback(() => {
    if (!scroller.current?.clientHeight) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    const toEnd = scrollHeight - scrollTop - clientHeight;
    // Growth also leaves the end out of view, so only a move upwards counts as the reader's.
    if (scrollTop < last.top && toEnd > 1) last.following = false;
    else if (toEnd < NEAR_END_PX && (scrollTop > last.top || toEnd <= 1)) last.following = true;
    last.top = scrollTop;
    last.height = scrollHeight;
    setFollowing(last.following);
  }, [last]);

  const jumpToEnd = useCallback(() => {
    const element = scroller.current;
    if (!element) return;
    element.scrollTop = element.scrollHeight;
    last.following = true;
    last.top = element.scrollTop;
    setFollowing(true);
  }, [last]);

  useEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const observer = new ResizeObserver(() => (last.following ? jumpToEnd() : onScroll()));
    for (const box of [element, ...element.children]) observer.observe(box);
    return () => observer.disconnect();
  }, [last, jumpToEnd, onScroll]);

  useEffect(() => sentCount.subscribe(jumpToEnd), [jumpToEnd]);

  // An earlier page goes in above the reader, and WebKit has no scroll anchoring to hold their place.
  useLayoutEffect(() => {
    const element = scroller.current;
    if (element && firstId !== undefined && !last.following) element.scrollTop += element.scrollHeight - last.height;
  }, [firstId, last]);

  return { scroller, following, onScroll, jumpToEnd };
}
