import { generateKeyPairSync } from "node:crypto";
import type { GitHubStandIn } from "./github";

export const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
export const APP = {
  id: 12,
  installationId: 34,
  privateKey: privateKey.export({ type: "pkcs1", format: "pem" }).toString(),
};

export function installApp(host: GitHubStandIn): void {
  const granted = { status: 201, body: { token: host.token, expires_at: "2100-01-01T00:00:00Z" } };
  host.intercept = ({ path }) => (path.startsWith("/api/v3/app/") ? granted : undefined);
}
