import { type Clock, type KubeObject, type ObjectStore, timestamp } from "@/demo/kube/objects";
import type { Terraform } from "./terraform";

/** The pod of one pass, what it prints, and the events of that pass. In a cluster without a kubelet it does nothing. */
export class RunnerPod {
  private readonly pod: KubeObject;

  constructor(
    private readonly store: ObjectStore,
    private readonly stack: Terraform,
    private readonly now: Clock,
  ) {
    const { namespace, name } = stack.metadata;
    const labels = { "app.kubernetes.io/name": "tf-runner", "app.kubernetes.io/created-by": "tofu-controller" };
    const metadata = { namespace, name: `${name}-tf-runner`, labels };
    this.pod = { apiVersion: "v1", kind: "Pod", metadata, spec: { containers: [{ name: "tf-runner" }] } };
  }

  async start(): Promise<void> {
    const { store, pod } = this;
    if (!store.kubelet) return;
    if (!(await store.get("Pod", pod.metadata.namespace, pod.metadata.name))) {
      const container = {
        name: "tf-runner",
        restartCount: 0,
        state: { running: { startedAt: timestamp(this.now()) } },
      };
      this.print("Starting the runner...");
      await store.put(pod);
      await store.putStatus({ ...pod, status: { phase: "Running", containerStatuses: [container] } });
    }
    const steps = ["preparing for Upload and Extraction", "creating new terraform", "setting up the input variables"];
    for (const step of [...steps, "initializing", "workspace select"]) this.say(step);
  }

  /** A line of the runner's own. */
  say(msg: string, error?: string): void {
    const level = error === undefined ? "info" : "error";
    this.print(JSON.stringify({ level, ts: new Date().toISOString(), logger: "runner.terraform", msg, error }));
  }

  /** What OpenTofu prints. */
  print(output: string): void {
    this.store.kubelet?.print(this.pod.metadata, output);
  }

  async finish(): Promise<void> {
    const { store, pod } = this;
    this.say("cleanup TmpDir");
    if (!store.kubelet || this.stack.spec.alwaysCleanupRunnerPod === false) return;
    store.kubelet.remove(pod.metadata);
    await store.delete("Pod", pod.metadata.namespace, pod.metadata.name);
  }

  /** One event stands for each reason, and counts how often it came with the same message. */
  async event(type: "Normal" | "Warning", reason: string, message: string): Promise<void> {
    const { store, stack } = this;
    if (!store.kubelet) return;
    const { namespace, name, uid } = stack.metadata;
    const metadata = { namespace, name: `${name}.${reason.toLowerCase()}` };
    const earlier = (await store.get("Event", namespace, metadata.name)) as
      { message?: string; count?: number } | undefined;
    const event = {
      ...{ apiVersion: "v1", kind: "Event", metadata, type, reason, message, lastTimestamp: timestamp(this.now()) },
      involvedObject: { apiVersion: stack.apiVersion, kind: stack.kind, namespace, name, uid },
      count: earlier?.message === message ? (earlier.count ?? 0) + 1 : 1,
    };
    await store.put(event);
  }
}
