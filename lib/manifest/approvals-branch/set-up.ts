import { done, type Failure, type Outcome, type Snippet } from "@/lib/outcome";
import { GUARD_PATH } from "@/lib/stack/guarding";
import { get, listAt, mappingAt, pick, put, textAt, type Path } from "@/lib/syntax/data";
import { isLeftAlone } from "../build/variables";
import { removals } from "../candidates";
import { idOf } from "../live";
import { refused } from "../refusal";
import { stopWaiting } from "../release-wait";
import { runSteps, type Site, type Step } from "../site";
import { fillersOf, hasOwnVariables, rendered, spelled, variableOf } from "../substitution";
import { manifestFile } from "../unit";
import type { World } from "../world";
import { writeByOneOf } from "../write";
import { blockYaml } from "../yaml/text";
import { checkOthers, hasLeaveAlone, lacksOf, readApprovals, stopReading } from "./applier";
import { addBringers, homeOf, missingBringers, removeBringers } from "./bringers";
import { APPROVE_PLAN, fileFor, isMarked, LEAVE_ALONE, MARK, REFERENCE, SEAL, SUBSTITUTE, variableFor } from "./lines";
import { whyNoVariables } from "./location";
import { APPROVALS_BRANCH, SWITCH } from "./names";
import { checkTarget, hasPatches, removePatch, rendererFor, RENDERERS, withRenderer } from "./post-renderer";
import { moveBack } from "./shared-source";
import { manifestOf, withManifest, renderAs, unpatched, writeRaw, type ManifestSite } from "./stack-fields";
import { printValues } from "./values";
import { variableIn } from "./variable";

const SWITCHES = [SUBSTITUTE, SUBSTITUTE.with(1, "labels")];

/** A name that was written by hand stays. */
function nameOf(site: ManifestSite): string {
  if (site.release) return variableIn(site) ?? variableFor(site);
  const written = /^plan-\$+\{(cs_\w+):?[=-]none\}$/.exec(textAt(site.manifest.resource.value, ...APPROVE_PLAN));
  return written?.[1] ?? variableFor(site);
}

/** The rendered stack, with its approval and its seal from the branch. */
function withVariables(site: ManifestSite, stack: unknown): unknown {
  const name = nameOf(site);
  const sealed = put(put(stack, MARK, "branch"), SEAL, variableOf(site.unit, `${name}_seal:=none`));
  return put(sealed, APPROVE_PLAN, `plan-${variableOf(site.unit, `${name}:=none`)}`);
}

const proving =
  (before: World): Step =>
  (world, site) =>
    checkOthers(before, world, site) ?? done(world);

/** The stack's owner may have turned substitution off, and a patch that marks it may come after the applier's own. */
const enable = (path: Path): Step =>
  withManifest((world, { manifest }) =>
    textAt(manifest.resource.value, ...path) === "disabled" ? writeRaw(world, manifest, path, "enabled") : done(world),
  );

/**
 * The first sync can apply the new text before the applier substitutes in it. That costs a stack one plan, but a release
 * would roll its escaped values out.
 */
function checkEscapes({ unit, manifest, release }: ManifestSite): Failure | null {
  const live = unit.applier.kind === "Kustomization" ? unit.applier.postBuild : null;
  if (!release || hasOwnVariables(live) || live?.substitute[SWITCH] !== undefined || isMarked(manifest)) return null;
  if (!/\$[{$]/.test(JSON.stringify(manifest.resource.value))) return null;
  return refused(
    "cannot-prove",
    `${idOf(release.live)} has a \`\${\` or \`$$\` that must be escaped, and could be installed so before ${idOf(unit.applier)} ` +
      "begins to substitute. Merge the lines for the Kustomization first, and set up again.",
  );
}

const join = withManifest((start, site) => {
  const { manifest, live, release } = site;
  // Of a chart we see only the values, so there the live object tells.
  const mode = release ? live.approvePlan : textAt(manifest.resource.value, ...APPROVE_PLAN);
  if (mode === "auto" || mode === "disable") {
    return refused("not-manual", `${idOf(live)} has "approvePlan: ${mode}" in Git, so it takes no approvals.`);
  }
  const shared = checkTarget(start, site);
  if (shared) return shared;

  // One that is marked already was written for substitution, even if its applier's lines are missing.
  const meant = isMarked(manifest) ? undefined : put(rendered(manifest), MARK, "branch");
  const rendering = (goal: (at: ManifestSite) => unknown): Step =>
    withManifest((world, at) => renderAs(world, at, goal(at)));
  const ownLines = release
    ? [
        rendering((at) => meant ?? rendered(at.manifest)),
        rendering((at) => withRenderer(at, rendered(at.manifest), nameOf(at))),
        stopWaiting,
      ]
    : [rendering((at) => withVariables(at, meant ?? rendered(at.manifest)))];
  const joined =
    checkEscapes(site) ??
    runSteps(start, site.stack, [
      withManifest((world, at) => writeRaw(world, at.manifest, MARK, "branch")),
      readApprovals,
      ...SWITCHES.map(enable),
      ...ownLines,
      withManifest(addBringers),
      proving(start),
    ]);
  if (joined.ok) return runSteps(joined.value, site.stack, [moveBack]);
  return { ok: false, problem: { ...joined.problem, snippet: linesFor(start, site) } };
});

/** Lets a stack take its approvals from the approvals branch. Where that can't be done, the refusal has the lines. */
export const joinBranch: Step = (world, site) => {
  const unreachable = whyNoVariables(site.unit.applier, site.resourceSet !== undefined);
  return unreachable ? refused(site.resourceSet ? "templated" : "never-arrives", unreachable) : join(world, site);
};

function releaseLines(site: ManifestSite): string {
  const marked = put(isLeftAlone(site.manifest) ? put({}, SUBSTITUTE, "enabled") : {}, MARK, "branch");
  const lines = put(marked, RENDERERS, [spelled(rendererFor(site, nameOf(site)), [site.unit])]);
  const isEscaped = fillersOf(site.manifest, ["kind"]).length > 0;
  return blockYaml(lines) + (isEscaped ? "" : "\n# In the rest of it, write $${ for ${, and $$$$ for $$");
}

function stackLines(site: ManifestSite): string {
  const { unit, manifest } = site;
  const now = rendered(manifest);
  const wanted = spelled(withVariables(site, now), [unit]);
  const isNew = (key: string): boolean =>
    JSON.stringify(get(wanted, "spec", key)) !== JSON.stringify(get(manifest.resource.value, "spec", key));
  // The stack's own fields can hold secrets, so they are only named.
  const hasOnlyGuard = listAt(wanted, "spec", "webhooks").every((one) => textAt(one, "url").endsWith(GUARD_PATH));
  const isShown = (key: string): boolean => key === "approvePlan" || (key === "webhooks" && hasOnlyGuard);
  const changed = Object.keys(mappingAt(wanted, "spec")).filter(isNew);
  const spec = pick(get(wanted, "spec"), changed.filter(isShown));
  const annotations = Object.entries(mappingAt(manifest.resource.value, "metadata", "annotations"));
  const notes = [
    ...annotations
      .filter(([key, text]) => key !== SEAL.at(-1) && get(wanted, "metadata", "annotations", key) !== text)
      .map(([key]) => `the annotation ${key}`),
    ...changed.filter((key) => !isShown(key)).map((key) => `spec.${key}`),
  ].map((field) => `\n# In ${field}, write $\${ for \${, and $$$$ for $$`);
  const marks = [MARK, SEAL].reduce<unknown>((object, path) => put(object, path, get(wanted, ...path)), {});
  const stack = put(isLeftAlone(manifest) ? put(marks, SUBSTITUTE, "enabled") : marks, ["spec"], spec);
  return blockYaml(stack) + notes.join("");
}

function linesFor(world: World, site: ManifestSite): Snippet {
  const { unit, manifest, live, release } = site;
  const lacks = lacksOf(unit);
  const postBuild = {
    ...(lacks.switch && { substitute: { [SWITCH]: "on" } }),
    ...(lacks.reference && { substituteFrom: [REFERENCE] }),
  };
  const applier = { spec: { postBuild, ...(lacks.patch && { patches: [LEAVE_ALONE] }) } };
  const objects = missingBringers(world, site);
  const home = homeOf(unit);
  const parts = [
    `# To use the approvals branch all the same, add these lines.\n# In ${idOf(release?.live ?? live)}, for this cluster alone\n${release ? releaseLines(site) : stackLines(site)}`,
    (lacks.switch || lacks.reference) &&
      `# In ${idOf(unit.applier)}, after any entries that these lists have\n${blockYaml(applier)}`,
    objects.length > 0 &&
      `# New objects in ${home.cluster}\n${objects.map((object) => blockYaml(object)).join("\n---\n")}`,
    objects.length > 0 &&
      `# The file ${fileFor(home)} on the branch ${APPROVALS_BRANCH}, which has no other history\n${printValues(home.namespace, new Map()).trimEnd()}`,
  ];
  return { file: manifestFile(manifest), lines: parts.filter(Boolean).join("\n---\n") };
}

const emptyApproval = withManifest((world, { manifest }) => {
  const restored = unpatched(
    world,
    manifest,
    APPROVE_PLAN,
    ({ resource }) => textAt(resource.value, ...APPROVE_PLAN) === "",
  );
  return restored ? done(restored) : writeRaw(world, manifest, APPROVE_PLAN, "");
});

/** Where no patch of ours had turned substitution off, the stack's owner had. */
const disable = (path: Path): Step =>
  withManifest((world, { manifest, unit }) => {
    if (textAt(manifest.resource.value, ...path) !== "enabled") return done(world);
    if (!hasLeaveAlone(unit) || path !== SUBSTITUTE) return writeRaw(world, manifest, path, "disabled");
    const removed = writeByOneOf(world, manifest, path, "disabled", removals(world.view, manifest, path));
    return removed.ok ? removed : writeRaw(world, manifest, path, undefined);
  });

/** Puts back what joining changed. The applier's lines and the objects go with the last stack that needs them. */
export const leaveBranch: Step = (start: World, site: Site) => {
  const manifest = manifestOf(site);
  if (!manifest || !isMarked(manifest)) return done(start);
  const unmarking = withManifest((world, at) =>
    at.release && hasPatches(at.manifest) ? done(world) : unmark(start, world, site),
  );
  if (site.release) {
    start.scope.warnings.add(
      `${idOf(site.live)} takes approvePlan from its chart again. Check that its value is not \`auto\`, and has a marker.`,
    );
    return runSteps(start, site.stack, [withManifest(removePatch), unmarking]);
  }
  const isOnBranch = textAt(manifest.resource.value, ...APPROVE_PLAN).includes("${cs_");
  return runSteps(start, site.stack, [
    ...(isOnBranch ? [emptyApproval] : []),
    withManifest((world, at) => writeRaw(world, at.manifest, SEAL, undefined)),
    unmarking,
  ]);
};

function unmark(start: World, current: World, site: Site): Outcome<World> {
  let meant: unknown;
  return runSteps(current, site.stack, [
    withManifest((world, { manifest }) => {
      meant = put(rendered(manifest), MARK, undefined);
      return done(world);
    }),
    ...SWITCHES.map(disable),
    withManifest((world, { manifest }) => writeRaw(world, manifest, MARK, undefined)),
    stopReading,
    withManifest((world, at) => renderAs(world, at, meant)),
    removeBringers,
    proving(start),
  ]);
}
