import { join } from "node:path";

/** This file lies one folder below the root, as source in bin/ and as built in dist/. */
export const packageRoot: string = join(import.meta.dirname, "..");
