import fc from "fast-check";
import { expect, test } from "vitest";
import { readProxyRules, type Variables } from "./proxy-rules";

function proxyOf(url: string, env: Variables) {
  const rules = readProxyRules({ HTTPS_PROXY: "http://secure:3128", HTTP_PROXY: "plain:8080", ...env });
  return rules.ok ? (rules.value(new URL(url))?.host ?? "direct") : rules.problem.detail;
}

test.each([
  ["https://git.example.com", {}, "secure:3128"],
  ["http://git.example.com", {}, "plain:8080"],
  ["https://git.example.com", { HTTPS_PROXY: "" }, "direct"],
  ["https://git.example.com", { HTTPS_PROXY: undefined, https_proxy: "lower:1" }, "lower:1"],
  ["https://git.example.com", { no_proxy: "example.com" }, "direct"],
  ["https://10.96.0.1", { KUBERNETES_SERVICE_HOST: "10.96.0.1" }, "direct"],
  ["https://[fd00::1]", { KUBERNETES_SERVICE_HOST: "fd00::1" }, "direct"],
  ["https://kubernetes.default.svc", { KUBERNETES_SERVICE_HOST: "10.96.0.1" }, "direct"],
  ["https://10.96.0.2", { KUBERNETES_SERVICE_HOST: "10.96.0.1" }, "secure:3128"],
  ...["localhost", "127.8.9.1", "[::1]", "[::ffff:127.0.0.1]"].map((host) => [`https://${host}:8443`, {}, "direct"]),
] as [string, Variables, string][])("%s with %o goes %s", (url, env, expected) => {
  expect(proxyOf(url, env)).toBe(expected);
});

test.each([
  ["*", ["a.example.com", "10.0.0.1"], []],
  ["example.com", ["example.com", "a.b.example.com", "example.com."], ["badexample.com", "example.com.other"]],
  [".example.com", ["a.example.com"], ["example.com"]],
  ["*.Example.COM", ["a.example.com"], ["example.com"]],
  [" a.test,,b.test  c.test, ", ["a.test", "b.test", "c.test"], ["d.test"]],
  ["example.com:8443", ["example.com:8443"], ["example.com"]],
  ["example.com:443", ["example.com"], ["example.com:8443"]],
  ["10.0.0.0/8", ["10.255.0.1:6443"], ["11.0.0.1", "10.example.com"]],
  ["10.1.2.3/16", ["10.1.200.1"], ["10.2.0.1"]],
  ["fd00::/8,[2001:db8::1]:443", ["[fd12::1]", "[2001:db8::1]"], ["[fe00::1]", "[2001:db8::1]:444"]],
  ["0.1,10.0.0.0/33,10.0.0.0/", [], ["10.0.0.1"]],
])("NO_PROXY=%s", (NO_PROXY, direct, proxied) => {
  const isDirect = (host: string) => proxyOf(`https://${host}`, { NO_PROXY }) === "direct";
  expect([...direct, ...proxied].filter(isDirect)).toEqual(direct);
});

test("a range holds exactly the addresses that share its first bits", () => {
  const dotted = (address: number) => [24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join(".");
  const outside127 = fc.integer({ min: 2 ** 31, max: 2 ** 32 - 1 });
  const property = fc.property(outside127, fc.integer({ min: 0, max: 32 }), fc.nat(30), (base, bits, flipped) => {
    const route = proxyOf(`https://${dotted(base ^ (1 << flipped))}`, { NO_PROXY: `${dotted(base)}/${bits}` });
    expect(route === "direct").toBe(flipped < 32 - bits);
  });
  fc.assert(property, { seed: 1 });
});

test.each(["socks5://a:CANARY@proxy:1080", "http://a:CANARY/@proxy", "http://a:1#CANARY@proxy", "http://"])(
  "%s is refused, and not repeated",
  (HTTPS_PROXY) => {
    expect(proxyOf("https://example.com", { HTTPS_PROXY })).toMatch(
      /^HTTPS_PROXY is not a proxy's address(?!.*CANARY)/,
    );
  },
);
