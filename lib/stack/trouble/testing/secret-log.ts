export const entry = (msg, more = {}) =>
  JSON.stringify({ level: "info", ts: "2026-01-01T10:00:00Z", logger: "runner.terraform", msg, ...more });

const QUOTING_ERROR = [
  "Error: Invalid value for input variable",
  "",
  "  on generated.auto.tfvars.json line 1:",
  '   1: {"password":',
  '   2: "CANARY"}',
  "",
  "The given value is not suitable.",
];

/** Stretches of a log, in each of which what is secret is known only from another line. */
export const SECRET_PASSAGES: Record<string, string[]> = {
  "a quoted variables file": QUOTING_ERROR,
  "a boxed and coloured quote": ["╷", ...QUOTING_ERROR.map((line) => `\x1b[31m│\x1b[0m ${line}`), "╵"],
  "a quote in the runner's own error": [
    entry("error creating the plan", { level: "error", error: QUOTING_ERROR.join("\n") }),
  ],
  "a release's metadata": [
    '  ~ resource "helm_release" "app" {',
    "      ~ metadata = [",
    "          - {",
    '              - values = "CANARY"',
    "            },",
    "        ] -> (known after apply)",
    '        name     = "app"',
    "    }",
  ],
  "an imported release": [
    '    resource "helm_release" "app" {',
    "        metadata = [",
    "            {",
    '                values = "CANARY"',
    "            },",
    "        ]",
    "    }",
  ],
  "a copy whose source is not printed": [
    '  ~ resource "terraform_data" "app" {',
    "      ~ output = {",
    '          - token = "CANARY"',
    "        } -> (known after apply)",
    "    }",
  ],
  "a forgotten resource": [
    '  . resource "terraform_data" "app" {',
    "    input  = {",
    "        password = (sensitive value)",
    "    }",
    "    output = {",
    '        password = "CANARY"',
    "    }",
    "}",
  ],
  "a nested run's resource": [
    '  ~ resource "helm_release" "app" {',
    "      ~ metadata = [",
    '          - "CANARY",',
    "        ]",
    "    }",
    "Plan: 0 to add, 1 to change, 0 to destroy.",
  ].map((line) => `terraform_data.x (local-exec): ${line}`),
  "outputs as JSON": ["{", '  "password": {', '    "sensitive": true,', '    "value": "CANARY"', "  }", "}"],
  "outputs on one line": ['{"password":{"sensitive":true,"value":"CANARY"}}'],
  "the state": ['{"format_version":"1.0","values":{"password":"CANARY"}}'],
  "a private key": [
    "-----BEGIN RSA PRIVATE KEY-----",
    "CANARY".repeat(10),
    "CANARY==",
    "-----END RSA PRIVATE KEY-----",
  ],
  "a key whose type has digits": ["-----BEGIN ED25519 PRIVATE KEY-----", "CANARY", "-----END ED25519 PRIVATE KEY-----"],
  "a key that a provisioner prints": ["-----BEGIN PRIVATE KEY-----", "CANARY", "-----END PRIVATE KEY-----"].map(
    (line) => `a.b (local-exec): ${line}`,
  ),
  "a key in one line": ['key = "-----BEGIN EC PRIVATE KEY-----\\nCANARY\\n-----END EC PRIVATE KEY-----"'],
  "an address with a password": ["Downloading git::https://bot:CANARY@example.com/net.git for net..."],
  "a command line": [entry("[INFO] running Terraform command: tofu init -backend-config=secret_key=CANARY")],
};
