import type { Grant } from "@/demo/kube/access";
import { resources } from "@/demo/kube/objects";
import type { Account } from "./definition";

export const accounts = {
  approver: {
    name: "Approver",
    email: "approver@example.com",
    groups: ["approvers"],
    description: "Sees and approves every stack.",
  },
  secondApprover: {
    name: "Second approver",
    email: "second-approver@example.com",
    groups: ["approvers"],
    description: "Has the same rights, to try two people on one plan.",
  },
  viewer: {
    name: "Viewer",
    email: "viewer@example.com",
    groups: ["viewers"],
    description: "Sees every stack, and can approve none.",
  },
  paymentsApprover: {
    name: "Payments approver",
    email: "payments-approver@example.com",
    groups: ["payments"],
    description: "Sees and approves the payments namespace, and nothing else.",
  },
} satisfies Record<string, Account>;

export const serviceAccount = "system:serviceaccount:countersign:countersign";

const read = ["get", "list", "watch"];

export const grants: Grant[] = [
  { subject: serviceAccount, verbs: read, resources: Object.values(resources).map(({ plural }) => plural) },
  { subject: serviceAccount, verbs: read, resources: ["roles", "clusterroles", "statefulsets", "daemonsets"] },
  { subject: serviceAccount, verbs: ["create"], resources: ["subjectaccessreviews", "tokenreviews"] },
  { subject: serviceAccount, verbs: ["get"], resources: ["pods/log"] },
  { subject: "approvers", verbs: ["get"], resources: ["pods/log", "/metrics"] },
  { subject: "payments", verbs: ["get"], resources: ["pods/log"], namespace: "payments" },
  { subject: "approvers", verbs: ["get"], resources: ["workspaces", "deployments", "cronjobs"] },
  { subject: "viewers", verbs: ["get"], resources: ["workspaces"] },
  { subject: "viewers", verbs: read, resources: ["terraforms"] },
  { subject: "approvers", verbs: [...read, "approve"], resources: ["terraforms"] },
  { subject: "payments", verbs: [...read, "approve"], resources: ["terraforms"], namespace: "payments" },
];
