import { loadConfig } from "@/lib/config/load";
import type { Config } from "@/lib/config/schema";
import { defaultDataDir } from "../data-dir";
import { refuse } from "../refusal";

export interface PlaceOptions {
  config?: string;
  dataDir?: string;
}

/** Finds the data as `serve` does with the same options. */
export function placeOf({ config: file, dataDir }: PlaceOptions): { config: Config | undefined; dataDir: string } {
  if (file === undefined) {
    return { config: undefined, dataDir: dataDir ?? refuse("Give the server's --config, or its --data-dir.") };
  }
  const config = loadConfig(file);
  if (!config.ok) refuse(config.problem.detail);
  return { config: config.value, dataDir: dataDir ?? config.value.dataDir ?? defaultDataDir() };
}
