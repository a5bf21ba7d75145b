import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { programEnvironment } from "@/lib/net/programs";
import { done, fail, type Outcome } from "@/lib/outcome";

export interface Printed {
  status: number;
  stdout: string;
  stderr: string;
}

const MAX_OUTPUT_MB = 8;

/** Rego can read its environment, and conftest its folder's settings: it gets PATH, the proxy and an empty home. */
export async function runProgram(
  program: string,
  args: string[],
  { input, timeoutSeconds }: { input: string; timeoutSeconds: number },
): Promise<Outcome<Printed>> {
  const cwd = await mkdtemp(join(tmpdir(), "countersign-policy-"));
  const limits = { timeout: Math.ceil(timeoutSeconds * 1000), maxBuffer: MAX_OUTPUT_MB * 2 ** 20 };
  try {
    const given: Partial<NodeJS.ProcessEnv> = { ...(await programEnvironment(cwd)), PATH: process.env.PATH, HOME: cwd };
    const env = given as NodeJS.ProcessEnv;
    return await new Promise((resolve) => {
      const stop = (why: string): void => resolve(fail("unavailable", why));
      const child = execFile(program, args, { cwd, env, ...limits, killSignal: "SIGKILL" }, (error, stdout, stderr) => {
        const status = error ? error.code : 0;
        if (typeof status === "number") resolve(done({ status, stdout, stderr }));
        else if (status === "ENOENT")
          stop(`${program} was not found. Install it beside Countersign, or set the policy's \`program\`.`);
        else if (status === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER")
          stop(`It printed more than ${MAX_OUTPUT_MB} MB. Have it report less.`);
        else if (error?.killed)
          stop(`It took more than ${timeoutSeconds} s. Make it faster, or raise its \`timeoutSeconds\`.`);
        else stop(`${program} ended with ${status ?? error?.signal}. Check that it can be run, and has enough memory.`);
      });
      // A program that fails early doesn't read its input, and its status says why.
      child.stdin?.on("error", () => undefined).end(input);
    });
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
