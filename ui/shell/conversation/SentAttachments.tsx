import { SquareDashedMousePointer } from "lucide-react";
import type { Image } from "../../generated/protocol";
import { Thumbnail } from "../images/Thumbnail";

export function SentAttachments({ element, thumbnails }: { element: string | null; thumbnails: Image[] }) {
  return (
    <>
      {thumbnails.length > 0 && (
        <div className="thumbnails">
          {thumbnails.map((image, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a sent message never changes
            <Thumbnail key={index} image={image} name={`Attached image ${index + 1}`} />
          ))}
        </div>
      )}
      {element && (
        <p className="sent-element">
          <SquareDashedMousePointer role="img" aria-label="Element:" />
          <bdi className="clipped" title={element}>
            {element}
          </bdi>
        </p>
      )}
    </>
  );
}
