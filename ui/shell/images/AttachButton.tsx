import { Paperclip } from "lucide-react";
import { type ChangeEvent, useRef } from "react";
import { IconButton } from "../parts/Button";
import { IMAGE_TYPES, takeFiles } from "./intake";

function takeChosen({ target }: ChangeEvent<HTMLInputElement>) {
  takeFiles(target.files);
  // Otherwise choosing the same file again would not be a change.
  target.value = "";
}

export function AttachButton() {
  const chooser = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton icon={Paperclip} label="Attach an image" onClick={() => chooser.current?.click()} />
      <input ref={chooser} type="file" accept={IMAGE_TYPES.join()} multiple hidden onChange={takeChosen} />
    </>
  );
}
