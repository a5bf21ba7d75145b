import { MASK } from "./mask-rules";

/** Files that hold variables' values or a backend's settings. The controller writes two of them from Secrets. */
const SECRET_FILE = String.raw`(?:\.tfvars(?:\.json)?|\.tfbackend|backend[\w.-]{0,40}\.(?:tf|hcl|conf)(?:\.json)?|<value for var\.[\w-]{1,200}>|-backend-config=.{0,1000}?)`;
const QUOTES_SECRET_FILE = new RegExp(String.raw`${SECRET_FILE} line \d+|line \d+, in (?:provider "|terraform:)`);
const LOCATION = /(?:^|\s)on \S/;
const SOURCE_LINE = /(?:^|[\s│])\d+: /;
const VALUE_LINE = /(│ var\.\S{1,200} is )(?=["\d-]).*/s;
const URL_CREDENTIALS = /(:\/\/)([^\s/"'<>]{1,2000})@/g;
const URL_TOKEN = /([?&](?:[\w-]{0,40}(?:token|secret|password|signature|credential|key)|sig)=)[^\s&"'<>\\]+/gi;
const JSON_PLAN = /\{\\?"format_version\\?":.*/s;
const INSIDE_CHANGE = /^( {4}| {2}[-+~] )/;

function maskLine(line: string): string {
  return line
    .replace(URL_CREDENTIALS, (all, scheme: string, user: string) => (user === "git" ? all : `${scheme}***@`))
    .replace(URL_TOKEN, "$1***")
    .replace(VALUE_LINE, `$1${MASK}`)
    .replace(JSON_PLAN, "(a JSON plan, left out)");
}

/**
 * Masks what the tools' errors and warnings quote from files of secrets, and credentials in URLs. With `sparePlan`,
 * the lines of changes stay as they are: they are what the reviewer approves.
 */
export function maskDiagnostics(lines: string[], { sparePlan = false } = {}): string[] {
  let quoting = false;
  return lines.map((line) => {
    if (quoting) {
      const source = SOURCE_LINE.exec(line);
      if (source) return line.slice(0, source.index + source[0].length) + MASK;
      quoting = false;
    }
    if (sparePlan && INSIDE_CHANGE.test(line) && !line.startsWith("    │")) return line;

    const location = LOCATION.test(line) ? QUOTES_SECRET_FILE.exec(line) : null;
    if (!location) return maskLine(line);
    quoting = true;
    // A message whose line ends were turned into spaces has the quote on this very line.
    const end = location.index + location[0].length;
    const source = SOURCE_LINE.exec(line.slice(end));
    return source ? maskLine(line.slice(0, end + source.index + source[0].length)) + MASK : maskLine(line);
  });
}
