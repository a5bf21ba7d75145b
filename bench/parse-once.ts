// Prints how many milliseconds a process takes for its first parse, of the file that it is given.
import { readFileSync } from "node:fs";
import { readPlan } from "@/lib/plan/read";
import { timed } from "./measure";

const bytes = readFileSync(process.argv[2] ?? "");
let isWhole = false;
const took = await timed(() => {
  const read = readPlan(bytes);
  isWhole = read.ok && read.value.plan.complete;
});
if (!isWhole) throw new Error("The plan was not read whole.");
console.log(took);
