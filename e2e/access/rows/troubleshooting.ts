import { APPROVE, type Row, SEE } from "../row";

const STACK = "/stacks/[cluster]/[namespace]/[name]";

export const rows: Row[] = [
  { route: `GET /api/v1${STACK}/troubles`, expect: SEE },
  { route: `GET /api/v1${STACK}/previews`, expect: SEE },
  { route: `GET /api/v1${STACK}/logs`, expect: APPROVE },
  // The target has neither runs nor episodes. e2e/troubleshooting.spec.ts reads real ones, with and without the right.
  { route: `GET /api/v1${STACK}/logs/[run]`, expect: { ...APPROVE, approver: 404 }, params: () => ({ run: "0" }) },
  {
    route: `GET ${STACK}/episodes/[episode]`,
    expect: { stranger: 303, viewer: 404, outsider: 404, approver: 404 },
    params: () => ({ episode: "0" }),
  },
];
