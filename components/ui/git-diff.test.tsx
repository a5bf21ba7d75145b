import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { GitDiff } from "./git-diff";

test("markup and direction overrides in a name, a hunk's heading or a line stay text", () => {
  const patch = [
    "--- a/<i>.yaml",
    "+++ b/<i>.yaml",
    "@@ -1,2 +1,2 @@ <b>",
    " <script>",
    '-approvePlan: "<u>"',
    "+approvePlan: <img src=x>\u202e",
    "",
  ].join("\n");
  const page = renderToStaticMarkup(<GitDiff patch={patch} />);
  expect(page).not.toMatch(/<(i|b|u|script|img)\b|\u202e/);
  expect(page).toContain("&lt;script&gt;");
  expect(page).toContain("202E");
  expect(page.match(/<tr class="d2h-(ins|del)/g)).toHaveLength(2);
});
