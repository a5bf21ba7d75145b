import { LIST, LIST_PAGE, type Row } from "../row";

export const rows: Row[] = [
  { route: "GET /fleet", expect: LIST_PAGE },
  { route: "GET /fleet/revisions", expect: LIST_PAGE, namesTarget: true },
  { route: "GET /fleet/graph", expect: LIST_PAGE, query: () => ({ show: "all" }), namesTarget: true },
  { route: "GET /fleet/scorecard", expect: LIST_PAGE, namesTarget: true },
  { route: "GET /api/v1/search", expect: LIST, query: ({ name }) => ({ q: name }), namesTarget: true },
  { route: "GET /api/v1/search", expect: LIST, query: () => ({ q: "terraform_data" }) },
  { route: "GET /api/v1/workspaces", expect: LIST },
  // A stack's name is no workspace's. Who sees a real one is tested in lib/server/fleet/screens.test.ts.
  {
    route: "GET /workspaces/[cluster]/[namespace]/[name]",
    expect: { stranger: 303, viewer: 404, outsider: 404, approver: 404 },
  },
];
