import { printJson, type Json } from "@/lib/syntax/json";
import { countLines } from "@/lib/syntax/runs";

const INDENTED_LEVELS = 8;
const ITEM_INDENT = "    ";

/** A list's item, as it stands in the text. */
export function printItem(item: Json): string {
  return printJson(item, INDENTED_LEVELS - 2, ITEM_INDENT);
}

/** Prints a plan as `printJson` would, but a field or a list's item at a time. */
export class Printer {
  /** The line that is being written. */
  private line = 1;
  private hasFields = false;

  constructor(private readonly write: (piece: string) => void) {}

  /** Leaves out a field that has no value. */
  field(key: string, value: Json | undefined): void {
    if (value !== undefined) this.open(key, printJson(value, INDENTED_LEVELS - 1, "  "));
  }

  /** `fill` is given a function that adds a printed item, and tells on which line that starts. */
  list(key: string, fill: (add: (printed: string) => number) => void, ifEmpty?: Json): void {
    let isEmpty = true;
    fill((printed) => {
      if (isEmpty) this.open(key, "[");
      const line = this.line + 1;
      // Joined, they would be a copy of the item.
      this.put(`${isEmpty ? "" : ","}\n${ITEM_INDENT}`);
      this.put(printed);
      isEmpty = false;
      return line;
    });
    if (isEmpty) this.field(key, ifEmpty);
    else this.put("\n  ]");
  }

  /** The text of a plan that is cut short must not pass for a whole one. */
  end(isWhole: boolean): void {
    this.put(isWhole ? "\n}\n" : "\n");
  }

  private open(key: string, start: string): void {
    this.put(`${this.hasFields ? "," : "{"}\n  ${JSON.stringify(key)}: ${start}`);
    this.hasFields = true;
  }

  private put(piece: string): void {
    this.line += countLines(piece) - 1;
    this.write(piece);
  }
}
