// The contrast of text against what is behind it, as WCAG measures it.
type Color = [red: number, green: number, blue: number];

/** Painting is the one way to resolve every kind of CSS colour, and it blends translucent ones too. */
const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

function paint(layers: string[]): Color {
  if (!context) throw new Error("There is no 2D canvas.");
  for (const layer of layers) {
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

/** Null where it cannot be known, as over an image. */
export function contrastOf(element: Element) {
  const behind: string[] = [];
  for (let box: Element | null = element; box; box = box.parentElement) {
    const { backgroundColor, backgroundImage } = getComputedStyle(box);
    if (backgroundImage !== "none") return null;
    behind.unshift(backgroundColor);
  }
  behind.unshift(pageColor());
  const { color, fontSize, fontWeight } = getComputedStyle(element);
  const [text, background] = [luminance(paint([...behind, color])), luminance(paint(behind))];
  const isLarge = Number.parseFloat(fontSize) >= (Number(fontWeight) >= 700 ? 18.66 : 24);
  return {
    ratio: (Math.max(text, background) + 0.05) / (Math.min(text, background) + 0.05),
    needed: isLarge ? 3 : 4.5,
  };
}
