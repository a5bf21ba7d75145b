import { type ReactNode, useEffect, useState } from "react";

const SHOWN_MS = 3000;

export interface Toast {
  element: ReactNode;
  say(text: string): void;
  copy(what: string, text: Promise<string>): Promise<void>;
}

/** A short word on what a key or a link just did. */
export function useToast(): Toast {
  const [message, setMessage] = useState<{ text: string }>();
  useEffect(() => {
    const timer = message && setTimeout(() => setMessage(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [message]);

  const say = (text: string): void => setMessage({ text });
  async function copy(what: string, text: Promise<string>): Promise<void> {
    try {
      // Safari lets only the click itself write, so it is handed the text while that is still on its way.
      const blob = text.then((value) => new Blob([value], { type: "text/plain" }));
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
      say(`Copied ${what}`);
    } catch {
      say(`Could not copy ${what}. Check the connection, and that the page may use the clipboard.`);
    }
  }
  const element = (
    <div role="status" className="pointer-events-none fixed inset-x-4 bottom-4 z-40 flex justify-center">
      {message && <p className="rounded-lg bg-ink px-3 py-2 wrap-anywhere text-page shadow-lg">{message.text}</p>}
    </div>
  );
  return { element, say, copy };
}
