import type { Image } from "../../generated/protocol";

export function Thumbnail({ image, name }: { image: Image; name: string }) {
  const address = `data:${image.mediaType};base64,${image.base64}`;
  return <img className="thumbnail" src={address} alt={name} draggable={false} />;
}
