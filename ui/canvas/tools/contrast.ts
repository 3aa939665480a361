// The contrast of text against what is behind it, as WCAG measures it.
type Color = [red: number, green: number, blue: number];

const MAX_LAYERS = 20;

/** Painting is the one way to resolve every kind of CSS colour, and it blends translucent ones too. */
const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

/** The last layer is painted with `opacity`. */
function paint(layers: string[], opacity = 1): Color {
  if (!context) throw new Error("There is no 2D canvas.");
  for (const [index, layer] of layers.entries()) {
    context.globalAlpha = index === layers.length - 1 ? opacity : 1;
    context.fillStyle = layer;
    context.fillRect(0, 0, 1, 1);
  }
  const [red = 0, green = 0, blue = 0] = context.getImageData(0, 0, 1, 1).data;
  return [red, green, blue];
}

function luminance(color: Color) {
  const [red = 0, green = 0, blue = 0] = color.map((value) =>
    value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function pageColor() {
  const schemes = getComputedStyle(document.documentElement).colorScheme;
  const isDark =
    schemes.includes("dark") && (!schemes.includes("light") || matchMedia("(prefers-color-scheme: dark)").matches);
  return isDark ? "#121212" : "white";
}

/** Whether one of the few things in `box` is laid under or over `text`, as a sliding pill or a progress bar is. */
function hasLayerBehind(box: Element, text: Element) {
  const { x, y, width, height } = text.getBoundingClientRect();
  const covers = ({ left, right, top, bottom }: DOMRect) =>
    left < x + width && right > x && top < y + height && bottom > y;
  const isLayer = (child: Element) =>
    !child.contains(text) && getComputedStyle(child).position === "absolute" && covers(child.getBoundingClientRect());
  return box.childElementCount <= MAX_LAYERS && [...box.children].some(isLayer);
}

/** Null where it cannot be known, as over an image. */
export function contrastOf(element: Element) {
  const behind: string[] = [];
  let opacity = 1;
  for (let box: Element | null = element; box; box = box.parentElement) {
    const style = getComputedStyle(box);
    const { backgroundColor, backgroundImage } = style;
    if (backgroundImage !== "none" || hasLayerBehind(box, element)) return null;
    opacity *= Number(style.opacity);
    behind.unshift(backgroundColor);
  }
  // Text that waits for a hover is not there to be read yet.
  if (opacity === 0) return null;
  behind.unshift(pageColor());
  const { color, fontSize, fontWeight } = getComputedStyle(element);
  const [text, background] = [luminance(paint([...behind, color], opacity)), luminance(paint(behind))];
  const isLarge = Number.parseFloat(fontSize) >= (Number(fontWeight) >= 700 ? 18.66 : 24);
  return {
    ratio: (Math.max(text, background) + 0.05) / (Math.min(text, background) + 0.05),
    needed: isLarge ? 3 : 4.5,
  };
}
