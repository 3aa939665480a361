import { X } from "lucide-react";
import { removeImage } from "../images/attach";
import { Thumbnail } from "../images/Thumbnail";
import { IconButton } from "../parts/Button";
import { ElementChip } from "../pointing/ElementChip";
import { images, pickedElement } from "../state/attachments";
import { useStore } from "../state/store";

export function Attachments() {
  const element = useStore(pickedElement);
  const attached = useStore(images);
  return (
    <div className="attachments">
      {element && <ElementChip element={element} />}
      {attached.length > 0 && (
        <ul className="thumbnails" aria-label="Images">
          {attached.map(({ id, name, attachment }) => (
            <li key={id} title={name}>
              <Thumbnail image={attachment.thumbnail} name={name} />
              <IconButton tone="plain" icon={X} label="Remove image" onClick={() => removeImage(id)} />
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
