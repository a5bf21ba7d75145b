import type { Freeze } from "@/lib/config/rules";

type Form = "once" | "weekly" | "daily";

const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const MOMENT = new RegExp(`^(?:(\\d{4}-\\d\\d-\\d\\d) |(${DAYS.join("|")}) )?(?:[01]\\d|2[0-3]):[0-5]\\d$`);

/** Null unless it is written as "2027-01-04 08:00", "Mon 08:00" or "08:00". */
export function formOf(moment: string): Form | null {
  const [found, date, day] = MOMENT.exec(moment) ?? [];
  if (!found) return null;
  if (date) return new Date(`${date}T00:00Z`).toJSON()?.startsWith(date) ? "once" : null;
  return day ? "weekly" : "daily";
}

const clocks = new Map<string, Intl.DateTimeFormat>();

function clockIn(timeZone: string): Intl.DateTimeFormat {
  const clock =
    clocks.get(timeZone) ??
    new Intl.DateTimeFormat("en-US", {
      ...{ timeZone, year: "numeric", month: "2-digit", day: "2-digit" },
      ...{ weekday: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" },
    });
  clocks.set(timeZone, clock);
  return clock;
}

export function isTimeZone(name: string): boolean {
  try {
    return Boolean(clockIn(name));
  } catch {
    return false;
  }
}

function wallClock(now: Date, timeZone: string, form: Form | null): string {
  const parts = clockIn(timeZone).formatToParts(now);
  const { year, month, day, weekday, hour, minute } = Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  const before = form === "once" ? `${year}-${month}-${day} ` : form === "weekly" ? `${weekday} ` : "";
  return `${before}${hour}:${minute}`;
}

const sortable = (moment: string): string => moment.replace(/^[A-Z]\w\w/, (day) => String(DAYS.indexOf(day)));

/** By the clock on the wall in the window's time zone, so that it follows daylight saving. `until` is outside it. */
export function isFrozen({ from, until, timeZone }: Freeze, now: Date): boolean {
  const [start, end, at] = [sortable(from), sortable(until), sortable(wallClock(now, timeZone, formOf(from)))];
  return start < end ? start <= at && at < end : start <= at || at < end;
}
