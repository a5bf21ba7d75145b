import { LIST, LIST_PAGE, type Row } from "../row";

// Only stacks with a finding are named. The owners have two, which the search for their canary would find.
export const rows: Row[] = [
  { route: "GET /doctor", expect: LIST_PAGE },
  { route: "GET /api/v1/doctor", expect: LIST },
];
