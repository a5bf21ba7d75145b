import { condition } from "@/lib/stack/testing/objects";

// As tofu-controller 0.16.5 reported them, with OpenTofu 1.11.5.

export const PLAN_ERROR = `error running Plan: rpc error: code = Internal desc = exit status 1

Error: Reference to undeclared input variable

  on x.tf line 1, in output "x":
   1: output "x" { value = var.nope }

An input variable with the name "nope" has not been declared. This variable
can be declared with a variable "nope" {} block.
`;

export const APPLY_ERROR = `error running Apply: rpc error: code = Internal desc = exit status 1

Error: local-exec provisioner error

  with terraform_data.file,
  on main.tf line 3, in resource "terraform_data" "file":
   3:   provisioner "local-exec" {

Error running command 'test ! -e simple.fail && echo
1 > simple.made': exit status 1. Output: 
`;

export const LOCK_ID = "7c1e5b0a-42d3-8f6e-b915-d04a6c3e27f8";

export const lockError = (who = "runner@lab", created = "2026-12-25 10:00:00 +0000 UTC") =>
  `error running Plan: rpc error: code = Internal desc = error acquiring the state lock: Lock Info:
  ID:        ${LOCK_ID}
  Path:       
  Operation: OperationTypeApply
  Who:       ${who}
  Version:   1.11.5
  Created:   ${created}
`;

export const DRIFT = `
OpenTofu used the selected providers to generate the following execution
plan. Resource actions are indicated with the following symbols:
-/+ destroy and then create replacement

OpenTofu will perform the following actions:

  # terraform_data.file must be replaced
-/+ resource "terraform_data" "file" {
      ~ id               = "37456ad9-20d9-cb22-aaf2-f7bb5420c516" -> (known after apply)
      ~ triggers_replace = {
          ~ outside = "a" -> "b"
            # (1 unchanged attribute hidden)
        }
    }

Plan: 1 to add, 0 to change, 1 to destroy.
`;

/** A status whose Ready condition says this. */
export function saying(
  status,
  reason,
  message = "",
  at?: string,
  more: { conditions?: object[] } & Record<string, unknown> = {},
) {
  return { ...more, conditions: [condition("Ready", status, reason, message, at), ...(more.conditions ?? [])] };
}
