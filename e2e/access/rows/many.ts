import { LIST, LIST_PAGE, type Row } from "../row";

export const rows: Row[] = [
  { route: "GET /approve", expect: LIST_PAGE, namesTarget: true },
  ...[true, false].map((preview) => ({
    route: "POST /api/v1/approvals",
    expect: LIST,
    body: ({ planId }: { planId: string }) => ({ plans: [{ id: planId }], preview }),
    namesTarget: true,
  })),
];
