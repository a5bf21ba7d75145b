/** Sent on `window` once the page's own handlers listen. */
export const READY_EVENT = "countersign:ready";

/**
 * Keeps the keys and clicks that come before the page's scripts, and hands them over in order. Meanwhile `j` and `k` show
 * where they will lead. It is sent as text within the HTML, so it can use nothing from outside itself.
 */
function keepEarlyInput(readyEvent: string): void {
  const kept: (KeyboardEvent | HTMLButtonElement)[] = [];
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  let phase: "loading" | "handing over" | "dispatching" = "loading";
  let marked: HTMLElement | undefined;
  const isField = (target: EventTarget | null): boolean =>
    target instanceof Element && target.matches("input:not([type=checkbox]), textarea, select");
  const isStep = (input: unknown): boolean =>
    input instanceof KeyboardEvent && /^[jk]$/.test(input.key) && !input.ctrlKey && !input.metaKey && !input.altKey;

  function mark(card: HTMLElement | undefined): void {
    for (const name of ["aria-current", "data-early"]) {
      marked?.removeAttribute(name);
      card?.setAttribute(name, "true");
    }
    marked = card;
    card?.scrollIntoView({ block: "start" });
  }

  function showSteps(): void {
    try {
      if (location.hash || localStorage.getItem("countersign:keys") === "off") return;
    } catch {
      // Where nothing can be stored, the keys are on.
    }
    const cards = document.querySelectorAll<HTMLElement>("article[data-anchor]");
    let at = -1;
    for (const { key } of kept as KeyboardEvent[]) at = Math.max(0, at + (key === "j" ? 1 : -1));
    mark(cards[Math.min(at, cards.length - 1)]);
  }

  function keep(event: Event, input: (typeof kept)[number]): void {
    event.preventDefault();
    event.stopImmediatePropagation();
    kept.push(input);
    if (phase === "loading" && kept.every(isStep)) showSteps();
  }

  function onKey(event: KeyboardEvent): void {
    if (phase === "dispatching" || (phase === "loading" && isField(event.target))) return;
    // AltGr, with which many layouts type / and ?, reports itself as Ctrl and Alt.
    const isModified = !event.getModifierState("AltGraph") && (event.ctrlKey || event.metaKey || event.altKey);
    // These are the browser's own, unless they may belong to a search that was begun.
    const isEditing = /^( |Enter|Backspace|Escape)$/.test(event.key);
    const isOurs = isModified ? event.key === "k" : isEditing ? !kept.every(isStep) : event.key?.length === 1;
    if (isOurs) keep(event, event);
  }

  function onClick(event: MouseEvent): void {
    const button = event.target instanceof Element && event.target.closest<HTMLButtonElement>("button[type=button]");
    if (button && phase === "loading") keep(event, button);
  }

  function press(early: KeyboardEvent): void {
    const target = document.activeElement ?? document.body;
    const { key, shiftKey } = early;
    const modifiers = early.getModifierState("AltGraph") ? {} : { ctrlKey: early.ctrlKey, metaKey: early.metaKey };
    const event = new KeyboardEvent("keydown", { key, shiftKey, ...modifiers, bubbles: true, cancelable: true });
    if (!target.dispatchEvent(event) || !isField(target)) return;
    // A key that a script sends types nothing by itself.
    if (key === "Backspace") document.execCommand("delete");
    else if (key.length === 1) document.execCommand("insertText", false, key);
    else if (key === "Enter" && target instanceof HTMLInputElement) target.form?.requestSubmit();
    else if (key === "Enter") document.execCommand("insertLineBreak");
  }

  /** One at a time, since each may change what the next one does. */
  function handOver(): void {
    const input = kept.shift();
    if (!input) return listening.abort();
    phase = "dispatching";
    mark(undefined);
    if (input instanceof KeyboardEvent) press(input);
    else input.click();
    phase = "handing over";
    setTimeout(handOver);
  }

  /** Someone who has moved on to a field must not be pulled out of it, or find old keys in it. */
  function onFocus({ target }: FocusEvent): void {
    if (phase !== "loading" || !isField(target)) return;
    kept.length = 0;
    mark(undefined);
  }

  addEventListener("keydown", onKey, options);
  addEventListener("click", onClick, options);
  addEventListener("focusin", onFocus, options);
  // After the timers that the page has set while it started, such as the one that follows a link to a line.
  addEventListener(readyEvent, () => (kept.length > 0 ? setTimeout(handOver) : listening.abort()), options);
}

export const earlyInputScript = (): string => `(${keepEarlyInput})(${JSON.stringify(READY_EVENT)})`;
