import { StringDecoder } from "node:string_decoder";
import { gunzipSync } from "node:zlib";
import pLimit from "p-limit";
import { unpacking } from "@/lib/archive/packed-text";
import type { PlanRecord, PlanStore } from "@/lib/archive/store";
import { batches } from "@/lib/db/batches";
import type { Section } from "@/lib/plan/draft";
import { compress } from "@/lib/plan/packed";
import { type PrintedChanges, printPublic, publicFrame, publicHead } from "@/lib/plan/public";

const PIECE_LENGTH = 128 * 1024;
/** A change that takes more than this packed is unpacked only as fast as it is read. */
const LONG_CHANGE_BYTES = 16 * 1024;
const headTurn = pLimit(1);

async function* inPieces(start: string, attributes: Uint8Array): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  yield start;
  for await (const piece of unpacking(attributes)) yield decoder.write(piece);
  yield "}";
}

type Heads = Record<Section, Uint8Array[]> & { frame: ReturnType<typeof publicFrame> };

/** A large plan's head is large too. It is put away packed, so that slow readers don't each hold one. */
async function headsOf(store: PlanStore, id: string): Promise<Heads> {
  const head = await store.head(id);
  const packed = (section: Section): Uint8Array[] =>
    batches(head[section]).map((some) => compress(some.map((one) => JSON.stringify(publicHead(one))).join("\n")));
  return { frame: publicFrame(head), changes: packed("changes"), outside: packed("outside") };
}

/** The JSON of a plan, after `fields`. The attributes are stored as the API gives them, and are never parsed. */
export async function planDocument(
  store: PlanStore,
  record: PlanRecord,
  fields: object,
): Promise<AsyncIterable<string>> {
  const { id, contentHash } = record;
  const heads = await headTurn(headsOf, store, id);

  async function* changesIn(section: Section): AsyncGenerator<PrintedChanges> {
    let from = 0;
    for (const packed of heads[section]) {
      const printed = gunzipSync(packed).toString().split("\n");
      const rows = await store.packedAttributes(id, section, from, printed.length);
      // An answer that breaks off can't be taken for the plan.
      if (rows.length < printed.length || (await store.record(id))?.contentHash !== contentHash)
        throw new Error("The plan was replaced or pruned while it was being sent.");
      let [some, length]: [string[], number] = [[], 0];
      for (const [at, row] of rows.entries()) {
        const start = `${printed[at]?.slice(0, -1)},"attributes":`;
        if (row.length > LONG_CHANGE_BYTES) {
          if (some.length > 0) yield some;
          yield inPieces(start, row);
          [some, length] = [[], 0];
          continue;
        }
        const change = `${start}${gunzipSync(row).toString()}}`;
        some.push(change);
        if ((length += change.length) < PIECE_LENGTH && at < rows.length - 1) continue;
        yield some;
        [some, length] = [[], 0];
      }
      from += rows.length;
    }
  }
  return printPublic({ ...fields, ...heads.frame }, changesIn);
}
