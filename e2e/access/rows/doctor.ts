import { LIST, LIST_PAGE, type Row } from "../row";

export const rows: Row[] = [
  { route: "GET /doctor", expect: LIST_PAGE, namesTarget: true },
  { route: "GET /api/v1/doctor", expect: LIST, namesTarget: true },
];
