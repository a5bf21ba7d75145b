import { APPROVE, type Row, SEE, SEE_PAGE } from "../row";
import { DRIFTED } from "../stacks";

const STACK = "/stacks/[cluster]/[namespace]/[name]";

export const rows: Row[] = [
  { route: `GET /api/v1${STACK}/troubles`, expect: SEE },
  { route: `GET /api/v1${STACK}/previews`, expect: SEE },
  { route: `GET /api/v1${STACK}/logs`, expect: APPROVE },
  // A run needs a kubelet. e2e/troubleshooting.spec.ts reads real ones, with and without the right.
  { route: `GET /api/v1${STACK}/logs/[run]`, expect: { ...APPROVE, approver: 404 }, params: () => ({ run: "0" }) },
  {
    route: `GET ${STACK}/episodes/[episode]`,
    expect: SEE_PAGE,
    params: async ({ call, cluster, namespace }) => {
      const { episodes } = await call("GET", `/api/v1/stacks/${cluster}/${namespace}/${DRIFTED}/troubles`);
      return { name: DRIFTED, episode: episodes[0].id };
    },
  },
];
