import { setMaxListeners } from "node:events";
import type { Context } from "@/lib/approval/context";
import { RunnerPods } from "@/lib/cluster/runner-pods";
import { StackEvents } from "@/lib/cluster/stack-events";
import type { RunnerLogsConfig } from "@/lib/config/runner-logs";
import type { StackRef } from "@/lib/stack/ref";
import type { Mask } from "@/lib/stack/trouble/log-masker";
import { EpisodeStore } from "@/lib/store/episodes";
import { PreviewStore } from "@/lib/store/previews";
import { RunnerLogStore } from "@/lib/store/runner-logs";
import type { Database } from "@/lib/store/tables";
import type { Episodes } from "./episodes";
import { LogCollector } from "./log-collector";
import { PreviewRecorder } from "./preview-recorder";
import { Previews } from "./previews";
import { RunnerLogs } from "./runner-logs";
import { StackTroubles } from "./troubles";

export interface Troubleshooting {
  troubles: StackTroubles;
  logs: RunnerLogs;
  previews: Previews;
  stop(): Promise<void>;
}

export interface TroubleshootingParts {
  context: Context;
  database: Database;
  episodes: Episodes;
  archiver: { on(event: "seen", listener: (stack: StackRef) => void): unknown };
  mask: Mask;
  config: RunnerLogsConfig;
  /** Something on this stack's page has changed. */
  changed(stack: StackRef): void;
}

const DAY_MS = 86_400_000;
const HISTORY_DAYS = 90;
const TIDY_EVERY_MS = 3_600_000;

/** Drift, failures, events, logs and previews. It must have started before the fleet does. */
export async function startTroubleshooting(parts: TroubleshootingParts): Promise<Troubleshooting> {
  const { context, database, episodes, archiver, mask, config, changed } = parts;
  const { fleet, access, log } = context;
  const stores = {
    episodes: new EpisodeStore(database),
    logs: new RunnerLogStore(database),
    previews: new PreviewStore(database),
  };
  const pods = new RunnerPods(fleet);
  const events = new StackEvents(fleet, mask);
  const collector = new LogCollector({ fleet, pods, mask, log, store: stores.logs, streams: config.streams });
  const recorder = new PreviewRecorder(context, stores.previews);
  fleet.on("stack", (stack) => recorder.look(stack));
  archiver.on("seen", (stack) => recorder.look(stack));
  episodes.on("changed", changed);
  events.on("changed", changed);
  collector.on("changed", changed);
  recorder.on("changed", changed);
  pods.on("changed", (stack) => fleet.stack(stack)?.phase === "locked" && changed(stack));

  const ago = (days: number): string => new Date(Date.now() - days * DAY_MS).toISOString();
  async function tidy(): Promise<void> {
    await stores.logs.forgetBefore(ago(config.keepDays));
    await stores.episodes.forgetEndedBefore(ago(HISTORY_DAYS));
    await stores.previews.forgetEmptyBefore(ago(HISTORY_DAYS));
  }
  await tidy();
  const timer = setInterval(() => tidy().catch((err: unknown) => log.error({ err }, "tidying failed")), TIDY_EVERY_MS);
  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  pods.start(stopper.signal);
  events.start(stopper.signal);

  return {
    troubles: new StackTroubles(context, { episodes, pods, events, store: stores.episodes }),
    logs: new RunnerLogs({ access, pods, collector, store: stores.logs, isOn: config.streams > 0 }),
    previews: new Previews(context, recorder, stores.previews),
    async stop(): Promise<void> {
      clearInterval(timer);
      stopper.abort();
      await Promise.all([collector.stop(), recorder.stop()]);
    },
  };
}
