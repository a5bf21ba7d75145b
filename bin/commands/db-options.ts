import type { Command } from "commander";
import type { DbOptions } from "./db";

const BROKEN_TRAIL = ["--accept-broken-trail", "go on although the audit trail's chain does not verify"] as const;

export function registerDb(program: Command): void {
  const db = program.command("db").description("back up, restore, prune or move the database");
  const command = (name: string, description: string): Command =>
    db
      .command(name)
      .description(description)
      .option("--config <file>", "the server's configuration, which names the database")
      .option("--data-dir <dir>", "the folder with the SQLite database");

  command("backup", "write all data to one file; servers may be running")
    .argument("<file>", "the file to write, or - for standard output")
    .option("--overwrite", "replace the file if it exists")
    .action(async (file: string, options: DbOptions) => (await import("./db")).backUpCommand(file, options));

  command("restore", "load a backup into SQLite or PostgreSQL; servers must be stopped")
    .argument("<file>", "the backup, or - for standard input")
    .option("--overwrite", "replace the data that the database holds")
    .option(...BROKEN_TRAIL)
    .action(async (file: string, options: DbOptions) => (await import("./db")).restoreCommand(file, options));

  command("move", "copy the SQLite data into the empty PostgreSQL database of --config; servers must be stopped")
    .option(...BROKEN_TRAIL)
    .action(async (options: DbOptions) => (await import("./db")).moveCommand(options));

  command("prune", "remove what `retention` no longer keeps, as a running server does every hour")
    .option("--dry-run", "count what would be removed, and change nothing")
    .action(async (options: DbOptions) => (await import("./db")).pruneCommand(options));
}
