import { createReadStream } from "node:fs";
import { messageOf, type Outcome } from "@/lib/outcome";
import { decode, unpack } from "@/lib/plan/decode";
import { planInObjects } from "@/lib/plan/kubectl";
import { MAX_PLAN_BYTES } from "@/lib/syntax/limits";
import { printPublic, publicChange, publicFrame } from "@/lib/plan/public";
import type { Plan } from "@/lib/plan/model";
import { streamPlan } from "@/lib/plan/read";
import { Shelf } from "@/lib/plan/shelf";
import { refuse } from "../refusal";
import { harmless, summaryOf } from "./plan-summary";

export interface PlanOptions {
  json?: boolean;
}

/** Up to this size a plan's attributes fit in memory, and packing them would only cost time. */
const SHELVED_FROM = MAX_PLAN_BYTES / 4;
const PIECE_LENGTH = 128 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

/** Stops just past the limit, which is enough for the plan to be refused. */
async function readInput(file: string): Promise<Buffer> {
  if (file === "-" && process.stdin.isTTY) refuse("Pipe a plan into the command, or name a file.");
  // Only the pages that are written to take memory.
  const input = Buffer.alloc(MAX_PLAN_BYTES + 1);
  let size = 0;
  try {
    for await (const piece of (file === "-" ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
      size += piece.copy(input, size);
      if (size > MAX_PLAN_BYTES) break;
    }
  } catch (error) {
    refuse(harmless(`Can't read ${file}: ${CAUSES[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error)}.`));
  }
  return input.subarray(0, size);
}

function valueOf<T>(outcome: Outcome<T>): T {
  return outcome.ok ? outcome.value : refuse(harmless(outcome.problem.detail));
}

async function readFile(file: string): Promise<Plan> {
  const bytes = valueOf(unpack(await readInput(file)));
  const stored = planInObjects(valueOf(decode(bytes)));
  const input = stored ? valueOf(stored) : bytes;
  const shelf = input.length > SHELVED_FROM ? new Shelf() : null;
  return valueOf(
    streamPlan(input, {}, { change: (change, section) => shelf?.put(change, section) ?? change, text() {} }),
  );
}

/** Waiting for the write keeps a slow reader of the pipe from losing the end. */
function write(text: string): Promise<unknown> {
  return new Promise((written) => process.stdout.write(text, written));
}

async function writeJson(read: Plan): Promise<void> {
  let waiting = "";
  const pieces = printPublic(publicFrame(read), function* (section) {
    for (const change of read[section]) yield [JSON.stringify(publicChange(change))];
  });
  for await (const piece of pieces) {
    waiting += harmless(piece);
    if (waiting.length < PIECE_LENGTH) continue;
    await write(waiting);
    waiting = "";
  }
  await write(`${waiting}\n`);
}

export async function plan(file: string, options: PlanOptions): Promise<void> {
  const read = await readFile(file);
  await (options.json ? writeJson(read) : write(`${summaryOf(read)}\n`));
}
