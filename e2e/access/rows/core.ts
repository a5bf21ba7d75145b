import { APPROVE, LIST, LIST_PAGE, OPEN, type Row, SEE, SEE_PAGE, type Target } from "../row";

const PLAN = "/api/v1/plans/[id]";
const STACK = "/stacks/[cluster]/[namespace]/[name]";
const all = (status: number) => ({ stranger: status, viewer: status, outsider: status, approver: status });
const ref = ({ cluster, namespace, name }: Target) => ({ cluster, namespace, name });
const change = "terraform_data.quota";

/** Gets the target ready, with no parameters to add. */
const after = (route: string, body: object) => async (target: Target) => {
  await target.call("POST", `/api/v1/plans/${target.planId}/${route}`, body);
  return {};
};

/** A comparison needs both plans, and only the viewer may see both teams'. */
const BOTH_TEAMS = { ...SEE, approver: 404 };

export const rows: Row[] = [
  { route: "GET /healthz", expect: OPEN },
  { route: "GET /readyz", expect: OPEN },
  { route: "GET /metrics", expect: OPEN, describesServer: true },
  { route: "GET /api/v1/openapi.json", expect: OPEN },
  { route: "GET /api/v1/session", expect: { ...all(200), stranger: 401 } },
  { route: "GET /api/v1/events", expect: LIST },
  { route: "GET /signin", expect: { ...all(307), stranger: 200 } },
  { route: "GET /signin/local", expect: all(303) },
  { route: "GET /api/auth/[...nextauth]", expect: OPEN, params: () => ({ nextauth: "session" }) },
  // Without next-auth's own token against other sites, this only leads back to its form.
  { route: "POST /api/auth/[...nextauth]", expect: all(302), params: () => ({ nextauth: "signout" }) },
  ...["GET", "POST", "DELETE"].map((method) => ({
    route: `${method} /api/v1/[...unknown]`,
    expect: { ...all(404), stranger: 401 },
    params: () => ({ unknown: "nothing" }),
  })),

  { route: "GET /", expect: LIST_PAGE, namesTarget: true },
  { route: "GET /stacks", expect: LIST_PAGE, namesTarget: true },
  { route: "GET /stacks", expect: LIST_PAGE, query: ({ name }) => ({ q: name }), namesTarget: true },
  { route: "GET /stacks", expect: LIST_PAGE, query: ({ namespace }) => ({ namespace }), namesTarget: true },
  { route: "GET /set-up", expect: LIST_PAGE },
  { route: "GET /api/v1/stacks", expect: LIST, namesTarget: true },
  { route: "GET /api/v1/stacks", expect: LIST, query: () => ({ limit: "1" }) },
  ...[true, false].map((preview) => ({
    route: "POST /api/v1/set-up",
    expect: LIST,
    body: (target: Target) => ({ stacks: [ref(target)], preview }),
  })),

  { route: `GET ${STACK}`, expect: SEE_PAGE, namesTarget: true },
  { route: `GET /api/v1${STACK}`, expect: SEE, namesTarget: true },
  { route: `GET /api/v1${STACK}/actions/[action]`, expect: APPROVE, params: () => ({ action: "suspend" }) },
  { route: `POST /api/v1${STACK}/actions/[action]`, expect: APPROVE, params: () => ({ action: "suspend" }) },
  {
    route: `DELETE /api/v1${STACK}/changes/[change]`,
    expect: APPROVE,
    params: async ({ call, cluster, namespace, name }) => ({
      change: (await call("POST", `/api/v1/stacks/${cluster}/${namespace}/${name}/actions/suspend`, {})).id,
    }),
  },

  { route: "GET /plans/[id]", expect: SEE_PAGE, namesTarget: true },
  { route: "GET /plans/[id]/compare/[other]", expect: SEE_PAGE, namesTarget: true },
  ...["id", "other"].map((side) => ({
    route: "GET /plans/[id]/compare/[other]",
    expect: { ...BOTH_TEAMS, stranger: 303 },
    params: ({ outsidersPlanId }: Target) => ({ [side]: outsidersPlanId }),
  })),
  ...["", "/causes", "/code", "/download", "/entries", "/markdown", "/text", "/approval"].map((part) => ({
    route: `GET ${PLAN}${part}`,
    expect: SEE,
  })),
  { route: `GET ${PLAN}/causes/change`, expect: SEE, query: () => ({ change }) },
  { route: `GET ${PLAN}/lines`, expect: SEE, query: () => ({ change }) },
  { route: `GET ${PLAN}/search`, expect: SEE, query: () => ({ q: "cpu" }) },
  { route: `GET ${PLAN}/search`, expect: SEE, query: () => ({ q: "cpu", in: "text" }) },
  {
    route: `GET ${PLAN}/entries`,
    expect: BOTH_TEAMS,
    params: ({ outsidersPlanId }) => ({ id: outsidersPlanId }),
    query: ({ planId }) => ({ since: planId }),
  },
  ...["entries", "lines", "search"].map((part): Row => ({
    route: `GET ${PLAN}/${part}`,
    expect: BOTH_TEAMS,
    params: ({ outsidersPlanId }) => ({ id: outsidersPlanId }),
    query: ({ planId }) => ({ change, q: "cpu", against: planId }),
  })),

  { route: `GET ${PLAN}/approval/preview`, expect: SEE },
  { route: `POST ${PLAN}/approvals`, expect: APPROVE, body: () => ({ comment: "A canary's comment" }) },
  { route: `DELETE ${PLAN}/approval`, expect: APPROVE, params: after("approvals", {}) },
  // The approver gets past RBAC, and has nothing to release.
  { route: `POST ${PLAN}/approval/release`, expect: { ...APPROVE, approver: 409 } },
  { route: `POST ${PLAN}/rejection`, expect: APPROVE, body: () => ({ reason: "A canary's reason" }) },
  { route: `DELETE ${PLAN}/rejection`, expect: APPROVE, params: after("rejection", { reason: "Not yet" }) },
];
