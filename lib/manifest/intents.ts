import { done, type Failure, type Outcome } from "@/lib/outcome";
import { isPlanName } from "@/lib/stack/guarding";
import type { StackRef } from "@/lib/stack/ref";
import { approvalField, removeSeal, writeSeal } from "./approval-field";
import { joinBranch, leaveBranch } from "./approvals-branch/set-up";
import { get, type Path } from "@/lib/syntax/data";
import { holdSource, liftHold, type Held } from "./hold";
import type { Intent } from "./intent";
import { idOf, makesPlanFile } from "./live";
import { addMount } from "./mount";
import { giveOwnSource } from "./own-source";
import { withoutOtherTeams } from "./other-teams";
import { refused } from "./refusal";
import { findSite, madeBy, runSteps, type Site, type Step } from "./site";
import { addGuard, hasGuard } from "./webhook";
import type { World } from "./world";
import { fieldSnippet, writeField } from "./write";

/** Wide enough for any branch name in a plan's name. Nothing that Flux, Helm or YAML would read as syntax. */
const SAFE_VALUE = /^[^\s\p{C}"'`$\\{}]{1,300}$/u;

export function carryOut(start: World, stack: StackRef, intent: Intent, holds: boolean): Outcome<Held> {
  const result = attempt(start, stack, intent, holds);
  if (result.ok) return result;
  const [detail = ""] = withoutOtherTeams(start.scope.fleet, [stack], [result.problem.detail]);
  return { ok: false, problem: { ...result.problem, detail } };
}

function attempt(start: World, stack: StackRef, intent: Intent, holds: boolean): Outcome<Held> {
  for (const [key, value] of Object.entries(intent)) {
    if (key === "revision" || typeof value !== "string" || SAFE_VALUE.test(value)) continue;
    const shown = JSON.stringify(value.slice(0, 80));
    return refused("bad-value", `${shown} is not a value that we can write into a manifest.`);
  }
  if (intent.kind === "approve") return approve(start, stack, intent, holds);
  const result =
    intent.kind === "mount" ? addMount(start, stack.cluster, intent) : runSteps(start, stack, stepsOf(intent));
  return result.ok ? done({ world: result.value, commit: null }) : result;
}

function stepsOf(intent: Exclude<Intent, { kind: "approve" | "mount" }>): Step[] {
  switch (intent.kind) {
    case "release": {
      const { held, planName, approvalId, seal } = intent;
      const steps = [replaceApproval((value) => value === planName, `done-${approvalId}`)];
      if (seal !== undefined) steps.push((world, site) => removeSeal(world, site, seal));
      if (held !== null) steps.push((world, site) => liftHold(world, site, held));
      return steps;
    }
    case "replan":
      return [(world, site) => writeApproval(world, site, `replan-${intent.token}`), removeSeal];
    case "rename":
    case "tidy":
      throw new Error(`A manifest has nothing to ${intent.kind}.`);
    case "leave-auto":
      return [leaveAuto];
    case "suspend":
      return [setField(["spec", "suspend"], true)];
    case "resume":
      return [resume];
    case "unlock":
      return [unlock("lockIdentifier", intent.lockId), unlock("forceUnlock", "yes")];
    case "store-readable-plan":
      return [storeReadablePlan];
    case "own-source":
      return [giveOwnSource];
    case "approvals-branch":
      return [joinBranch];
    case "leave-branch":
      return [leaveBranch];
    case "guard":
      return [(world, site) => guard(world, site, intent.url)];
  }
}

function approve(world: World, stack: StackRef, intent: Intent & { kind: "approve" }, holds: boolean): Outcome<Held> {
  const { planName, revision, seal } = intent;
  if (!planName.startsWith("plan-")) return refused("bad-value", `"${planName}" is not the name of a plan.`);
  const site = findSite(world, stack);
  if (!site.ok) return site;
  if (site.value.live.planOnly || inGit(site.value, "planOnly") === true) {
    return refused(
      "not-manual",
      `${idOf(site.value.live)} has planOnly set, so it never applies. Remove spec.planOnly.`,
    );
  }
  const field = approvalField(world, site.value);
  if (!field.ok) return field;
  const obstacle = notManual(site.value, field.value.value);
  if (obstacle) return obstacle;

  if (site.value.live.suspended)
    world.scope.warnings.add(`${idOf(site.value.live)} is suspended: nothing is applied until it is resumed.`);

  const previous = field.value.value;
  const named = previous === planName ? done(world) : field.value.write(planName);
  const written = named.ok && seal ? runSteps(named.value, stack, [(next, at) => writeSeal(next, at, seal)]) : named;
  if (!written.ok) return written;
  if (!holds) return done({ world: written.value, commit: null });
  const after = findSite(written.value, stack);
  return after.ok ? holdSource(written.value, after.value, { planName, revision, previous }) : after;
}

function inGit({ manifest }: Site, ...path: Path): unknown {
  return get(manifest?.resource.value, "spec", ...path);
}

function notManual({ live, manifest }: Site, value: string): Failure | null {
  // Of a chart we see only the values, so there the live object has a say too.
  const mode = [value, manifest === null ? live.approvePlan : ""].find((item) => item === "auto" || item === "disable");
  if (mode === undefined) return null;
  const meaning = mode === "auto" ? "applies every plan by itself" : "only detects drift";
  return refused(
    "not-manual",
    `${idOf(live)} has "approvePlan: ${mode}", so it ${meaning}, and writing there would end that. ` +
      "To approve its plans, empty the field first.",
    { file: null, lines: 'approvePlan: ""' },
  );
}

function writeApproval(world: World, site: Site, value: string): Outcome<World> {
  const field = approvalField(world, site);
  if (!field.ok) return field;
  return notManual(site, field.value.value) ?? (field.value.value === value ? done(world) : field.value.write(value));
}

function replaceApproval(isReplaced: (value: string) => boolean, next: string): Step {
  return (world, site) => {
    const field = approvalField(world, site);
    if (!field.ok) return field;
    return isReplaced(field.value.value) ? field.value.write(next) : done(world);
  };
}

function leaveAuto(world: World, site: Site): Outcome<World> {
  if (site.live.force)
    world.scope.warnings.add(`${idOf(site.live)} has spec.force, which applies plans without approval.`);
  return replaceApproval((value) => value === "auto", "")(world, site);
}

/** The guard would refuse the next plan under an approval that it didn't seal, so one that was left in Git goes. */
function guard(world: World, site: Site, url: string): Outcome<World> {
  if (hasGuard(site, url)) return done(world);
  return runSteps(world, site.stack, [(next, at) => addGuard(next, at, url), dropApproval]);
}

function dropApproval(world: World, site: Site): Outcome<World> {
  // One on the approvals branch is taken out there.
  if (String(inGit(site, "approvePlan")).includes("${cs_")) return done(world);
  const field = approvalField(world, site);
  if (!field.ok) return isPlanName(site.live.approvePlan) ? field : done(world);
  if (!isPlanName(field.value.value)) return done(world);
  world.scope.warnings.add(
    "This also takes out an approvePlan that was left in Git, under which the guard would stop the next plan.",
  );
  const emptied = field.value.write("");
  return emptied.ok ? runSteps(emptied.value, site.stack, [removeSeal]) : emptied;
}

function setField(path: Path, value: unknown): Step {
  return (world, site) =>
    site.manifest
      ? writeField(world, site.manifest, path, value)
      : refused(
          "templated",
          `${madeBy(site)}, and only approvePlan can be followed to a marker. ` +
            `Set ${path.join(".")} in its template or its values.`,
          fieldSnippet(null, path, value),
        );
}

function resume(world: World, site: Site): Outcome<World> {
  // A stack that was suspended by hand takes an explicit `false`: Flux leaves alone a field that Git doesn't have.
  const isRunning = site.manifest !== null && inGit(site, "suspend") === undefined && !site.live.suspended;
  return isRunning ? done(world) : setField(["spec", "suspend"], false)(world, site);
}

function unlock(key: string, value: string): Step {
  return (world, site) =>
    inGit(site, "tfstate", "forceUnlock") === "auto"
      ? done(world)
      : setField(["spec", "tfstate", key], value)(world, site);
}

function storeReadablePlan(world: World, site: Site): Outcome<World> {
  if (!site.live.hasPlanFile || !makesPlanFile(inGit(site))) {
    return refused(
      "no-plan-file",
      `${idOf(site.live)} uses spec.cloud or a disabled backend, so it has no plan file, and storeReadablePlan would ` +
        "break it. Read its plans where they are made.",
    );
  }
  return inGit(site, "storeReadablePlan") === "json"
    ? done(world)
    : setField(["spec", "storeReadablePlan"], "human")(world, site);
}
