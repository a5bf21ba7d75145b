import { KeyObject, randomBytes, webcrypto } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as x509 from "@peculiar/x509";

export interface Identity {
  commonName: string;
  /** Makes it a server's certificate for this name. Without one it is a client's. */
  host?: string;
  /** From now. Below zero, it has expired. */
  days?: number;
}

export interface Authority {
  /** Writes ca.crt, tls.crt and tls.key, as cert-manager's Secrets have them. */
  issue(folder: string, identity: Identity): Promise<void>;
}

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;
const provider = webcrypto as Crypto;

function newKeys(): Promise<CryptoKeyPair> {
  return provider.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
}

function basics(days: number): { serialNumber: string; notBefore: Date; notAfter: Date; signingAlgorithm: Algorithm } {
  return {
    serialNumber: `01${randomBytes(15).toString("hex")}`,
    notBefore: new Date(Date.now() - 7 * DAY_MS),
    notAfter: new Date(Date.now() + days * DAY_MS),
    signingAlgorithm: ALGORITHM,
  };
}

/** A certificate authority whose key is never written down. */
export async function newAuthority(name: string): Promise<Authority> {
  const keys = await newKeys();
  const extensions = [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
  ];
  const ca = await x509.X509CertificateGenerator.createSelfSigned(
    { ...basics(365), name: [{ CN: [name] }], keys, extensions },
    provider,
  );
  return {
    async issue(folder, { commonName, host, days = 365 }) {
      const { publicKey, privateKey } = await newKeys();
      const usage = host ? x509.ExtendedKeyUsage.serverAuth : x509.ExtendedKeyUsage.clientAuth;
      const names = host ? [new x509.SubjectAlternativeNameExtension([{ type: "dns", value: host }])] : [];
      const certificate = await x509.X509CertificateGenerator.create(
        {
          ...{ ...basics(days), subject: [{ CN: [commonName] }], issuer: ca.subject },
          ...{ publicKey, signingKey: keys.privateKey },
          extensions: [new x509.ExtendedKeyUsageExtension([usage]), ...names],
        },
        provider,
      );
      const key = KeyObject.from(privateKey as webcrypto.CryptoKey).export({ type: "pkcs8", format: "pem" });
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileSync(join(folder, "ca.crt"), `${ca.toString("pem")}\n`);
      writeFileSync(join(folder, "tls.crt"), `${certificate.toString("pem")}\n`);
      writeFileSync(join(folder, "tls.key"), key, { mode: 0o600 });
    },
  };
}
