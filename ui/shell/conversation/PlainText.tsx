export function PlainText({ text }: { text: string }) {
  return (
    <p className="plain-text" dir="auto">
      {text}
    </p>
  );
}
