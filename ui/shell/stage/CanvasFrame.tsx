import { lazy } from "../parts/lazy";
import { canvasAddress, hiddenAddress } from "../state/app";
import { useStore } from "../state/store";

const HiddenFrame = lazy(async () => (await import("../rail/extras")).HiddenFrame);

/** The canvas in a browser. It is covered but never hidden, because the runtime waits for it to render. */
export function CanvasFrame({ covered }: { covered: boolean }) {
  const url = useStore(canvasAddress);
  const hiddenUrl = useStore(hiddenAddress);
  return (
    <>
      {url && (
        <iframe
          // Only a new element recovers from a page that hangs.
          key={url}
          className="canvas"
          title="Canvas"
          src={url}
          inert={covered}
          sandbox="allow-scripts allow-same-origin allow-forms allow-modals allow-downloads allow-pointer-lock"
          allow="clipboard-write; fullscreen"
          referrerPolicy="no-referrer"
        />
      )}
      {hiddenUrl && <HiddenFrame url={hiddenUrl} />}
    </>
  );
}
