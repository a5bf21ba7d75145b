import { execFile } from "node:child_process";
import { z } from "zod";
import { redact } from "@/lib/mask/redact";

/** A kubeconfig's `exec`. */
export const pluginSettings = z.object({
  apiVersion: z.string().default("client.authentication.k8s.io/v1"),
  command: z.string().min(1),
  args: z.array(z.coerce.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.coerce.string() })).nullish(),
  installHint: z.string().nullish(),
  provideClusterInfo: z.boolean().nullish(),
});

const status = z
  .object({
    token: z.string().optional(),
    clientCertificateData: z.string().optional(),
    clientKeyData: z.string().optional(),
    expirationTimestamp: z.string().nullish(),
  })
  .refine(({ token, clientCertificateData, clientKeyData }) => token || (clientCertificateData && clientKeyData));

const answer = z.object({ status });

type Credential = z.output<typeof status>;

/** A request waits this long. The plugin goes on, since someone may be signing in through a browser. */
const PATIENCE_MS = 10_000;
/** After this it is stopped, so that a later request can start it again. */
const LONGEST_RUN_MS = 300_000;
/** A token must not run out on its way to the API server. */
const EARLY_MS = 10_000;
const MAX_SAID = 500;

function credentialIn(output: string): Credential | undefined {
  try {
    return answer.parse(JSON.parse(output)).status;
  } catch {
    // The error would quote the output, which may hold a token.
    return undefined;
  }
}

/**
 * Runs a credential plugin as kubectl does, such as EKS's, GKE's or AKS's. The client library's way tells the plugin
 * nothing, leaves it waiting for input, and runs it for every request if its answer has no expiry.
 */
export class CredentialPlugin {
  private known: Credential | undefined;
  private running: Promise<Credential> | undefined;
  /** Its error output, which `execFile` bounds. The end says how to sign in. */
  private said = "";

  constructor(
    private readonly settings: z.output<typeof pluginSettings>,
    /** What it is told of the cluster, if it asks. */
    private readonly cluster: object,
  ) {}

  /** Keeps a run that is under way, whose answer will be new. */
  forget(): void {
    this.known = undefined;
  }

  async credential(): Promise<Credential> {
    const expiry = this.known?.expirationTimestamp;
    if (this.known && !(expiry && Date.parse(expiry) - EARLY_MS < Date.now())) return this.known;
    // It may open a browser, so all callers share one run.
    this.running ??= this.run()
      .then((credential) => (this.known = credential))
      .finally(() => (this.running = undefined));
    let timer: NodeJS.Timeout | undefined;
    const overdue = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(this.error("has not answered", this.said)), PATIENCE_MS);
    });
    return Promise.race([this.running, overdue]).finally(() => clearTimeout(timer));
  }

  private run(): Promise<Credential> {
    const { apiVersion, command, args, env, installHint, provideClusterInfo } = this.settings;
    const spec = { interactive: false, ...(provideClusterInfo && { cluster: this.cluster }) };
    const options = {
      timeout: LONGEST_RUN_MS,
      env: {
        ...process.env,
        ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ kind: "ExecCredential", apiVersion, spec }),
      },
    };
    this.said = "";
    return new Promise((resolve, reject) => {
      const child = execFile(command, args ?? [], options, (error, output) => {
        if (error?.code === "ENOENT") return reject(this.error("is not installed", installHint ?? ""));
        if (error) return reject(this.error("failed", this.said));
        const credential = credentialIn(output);
        return credential ? resolve(credential) : reject(this.error("printed no ExecCredential", this.said));
      });
      child.stderr?.on("data", (text: string) => (this.said += text));
      child.stdin?.end();
    });
  }

  private error(what: string, more: string): Error {
    // Everyone who sees the cluster is shown this, and a plugin that logs its requests prints tokens.
    const words = redact(more).replace(/\s+/g, " ").trim().slice(-MAX_SAID);
    return new Error(`the kubeconfig's credential plugin, ${this.settings.command}, ${what}${words && `: ${words}`}`);
  }
}
