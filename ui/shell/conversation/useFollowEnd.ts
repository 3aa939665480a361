import { useCallback, useEffect, useLayoutEffect, useRef, useState, type WheelEvent } from "react";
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
    // A change of size can move the view too, so only a move upwards without one counts as the reader's.
    if (scrollTop < last.top && toEnd > 1 && scrollHeight === last.height) last.following = false;
    else if (toEnd < NEAR_END_PX && (scrollTop > last.top || toEnd <= 1)) last.following = true;
    last.top = scrollTop;
    last.height = scrollHeight;
    setFollowing(last.following);
  }, [last]);

  // The wheel is the reader's even while a reply grows on every frame.
  function onWheel(event: WheelEvent) {
    if (event.deltaY < 0 && last.top > 0) last.following = false;
  }

  const jumpToEnd = useCallback(() => {
    const element = scroller.current;
    if (!element) return;
    element.scrollTop = element.scrollHeight;
    last.following = true;
    last.top = element.scrollTop;
    last.height = element.scrollHeight;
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

  return { scroller, following, onScroll, onWheel, jumpToEnd };
}
