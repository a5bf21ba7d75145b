import { execFile, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import type { FleetCluster } from "@/e2e/harness/fleet/cluster";
import { requireProgram } from "@/e2e/harness/programs";
import type { Defer } from "./site";

export interface Kubectl {
  /** `kubectl get terraforms -A`. It throws unless every stack was printed. */
  list(): Promise<void>;
  /** `kubectl get terraforms -A --watch`, once it has printed the stacks as they are. `hear` gets each later line. */
  watch(hear: (line: string) => void, defer: Defer): Promise<void>;
}

/** As the cluster's administrator, whom the API server never throttles. Its discovery cache lasts from call to call. */
export async function kubectlFor({ kube, stacks }: FleetCluster): Promise<Kubectl> {
  const program = requireProgram("kubectl");
  const kubeconfig = await kube.writeKubeconfig({ token: kube.tokenOf("admin") });
  const args = ["--kubeconfig", kubeconfig, "--cache-dir", `${kube.folder}/kubectl`, "get", "terraforms", "-A"];
  return {
    async list(): Promise<void> {
      const { stdout } = await promisify(execFile)(program, args, { maxBuffer: 2 ** 28 });
      const printed = stdout.split("\n").filter((line) => line.startsWith("team-")).length;
      if (printed !== stacks.length) throw new Error(`kubectl printed ${printed} of ${stacks.length} stacks.`);
    },
    watch(hear, defer): Promise<void> {
      const child = spawn(program, [...args, "--watch"], { stdio: ["ignore", "pipe", "inherit"] });
      defer(() => child.kill());
      let listed = 0;
      return new Promise((resolve, reject) => {
        child.on("error", reject).on("exit", () => reject(new Error("kubectl's watch ended.")));
        createInterface(child.stdout).on("line", (line) => {
          if (listed === stacks.length) hear(line);
          else if (line.startsWith("team-") && ++listed === stacks.length) resolve();
        });
      });
    },
  };
}
