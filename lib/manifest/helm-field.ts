import { done, type Failure, type Outcome } from "@/lib/outcome";
import { rewriteAt } from "./candidates";
import { checkReplaced } from "./delivery";
import { differences } from "@/lib/syntax/data";
import { clusterIndex } from "./fleet";
import { helmInput, otherReleases, type HelmInput } from "./helm-input";
import { idOf } from "./live";
import { describe, isChangeTo, isOnTheWay, tryRewrites, type Change, type Trial } from "./proof";
import { checkReaders } from "./readers/check";
import { otherStacks, refused, some, someOthers } from "./refusal";
import { waitWarning } from "./release-wait";
import { findSite, isMarkedFor, markedName, type Site } from "./site";
import { APPROVE_PLAN, type Slot, type ApprovalField } from "./slot";
import { findInUnit, manifestFile, type Built, type FilePlace } from "./unit";
import type { World } from "./world";
import { checkEditable, deliver, nameBuilt } from "./write";
import { findMarkers, markerFor } from "./yaml/markers";
import { valueAt } from "./yaml/steps";

const PROBE = "countersign-probe";

const layerFiles = ({ resource }: Built): string[] => resource.layers.flatMap(({ place }) => place?.file ?? []);

/**
 * The marked line among a chart's values. We can't render the chart, so the marker is its owner's word that this
 * value is this stack's field. What we prove is that the edit changes that one value of that one release.
 */
export function helmField(world: World, site: Site, slot: Slot): Outcome<ApprovalField> {
  const input = helmInput(world, site);
  const markers = [...new Set([...input.chartFiles, ...filesOf(input.carriers)])].flatMap((file) =>
    findMarkers(world.view.text(file) ?? "", slot.key).map((marker) => ({ file, ...marker })),
  );
  const attempt = (place: FilePlace, value: string): Trial => tryRewrites(world, rewriteAt(world.view, place, value));
  const changedValues = (trial: Trial): number => {
    const after = findSite(trial.world, site.stack);
    return after.ok && !trial.breaks ? differences(input.values, helmInput(trial.world, after.value).values).length : 0;
  };

  const own = markers.filter(({ stack }) => isMarkedFor(stack, site.stack));
  const effective = own
    .map((place) => ({ place, trial: attempt(place, PROBE) }))
    .filter(({ trial }) => changedValues(trial) > 0);
  const [first] = effective;
  if (!first) return unmarked(site, slot, input, own[0]?.file);
  const { place, trial } = first;
  if (effective.length > 1 || changedValues(trial) > 1) {
    const files = some(effective.map((marked) => marked.place.file));
    return refused("marker-shared", `More than one Helm value is marked for this stack, in ${files}. Keep one marker.`);
  }

  const carrier = input.carriers.find((built) => trial.changes.some((change) => isChangeTo(change, built)));
  const isExpected = (change: Change): boolean =>
    carrier !== undefined && (isChangeTo(change, carrier) || isOnTheWay(change, carrier.unit));
  const bystanders = [
    ...trial.changes.filter((change) => !isExpected(change) && !change.unit.readsCopy).map(describe),
    ...otherReleases(world, site, carrier ?? place.file),
  ];
  if (bystanders.length > 0) {
    return refused(
      "marker-shared",
      `The line marked for this stack in ${place.file} also reaches ${someOthers(bystanders)}. ` +
        "Move it to values that this release alone reads.",
      { file: null, lines: markedLine(site, slot) },
    );
  }

  if (!carrier && site.release && !site.release.live.followsRevision) {
    return refused(
      "never-arrives",
      `The line marked in ${place.file} is packed with the chart, which ${idOf(site.release.live)} takes anew only ` +
        "when its version changes. Let it follow every commit, or mark a line in its spec.values.",
      {
        file: manifestFile(site.release.built),
        lines: "spec:\n  chart:\n    spec:\n      reconcileStrategy: Revision",
      },
    );
  }

  const value = valueAt(world.view.text(place.file), place.steps);
  const write = (next: string): Outcome<World> => {
    if (next.includes(",")) {
      return refused(
        "bad-value",
        `Helm can take what follows the comma in ${next} for another value. Let the stack's source follow a branch without one.`,
      );
    }
    const replaced = site.release ? null : checkReplaced(site.unit.applier, site.live);
    if (replaced) return replaced;
    // A release or a seal approves nothing, and must not get stuck on a stack that the chart has gained since.
    const marked = markers.map(({ stack }) => stack);
    const obstacle =
      next.startsWith("done-") || slot !== APPROVE_PLAN ? null : checkSiblings(world, site, place.file, marked);
    if (obstacle) return obstacle;
    warn(world, site, carrier);
    const written = attempt(place, next);
    const ownKey = site.release && `${site.stack.cluster} ${idOf(site.release.live)}`;
    const unproved = written.unproved.filter(({ key }) => key !== ownKey);
    const doubt = checkReaders({ ...written, unproved }, site.unit, place.file, next, true);
    return doubt ?? (carrier && checkEditable(world, carrier)) ?? deliver(written);
  };
  return done({ value: typeof value === "string" ? value : "", write });
}

/** The files that the carriers are written in, those of their appliers' inline values and patches included. */
function filesOf(carriers: Built[]): string[] {
  return carriers.flatMap((one) => [
    ...layerFiles(one),
    ...filesOf(one.unit.declaration ? [one.unit.declaration] : []),
  ]);
}

function warn({ scope }: World, { stack, release }: Site, carrier: Built | undefined): void {
  const wait = waitWarning(stack, scope.fleet);
  if (wait) scope.warnings.add(wait);
  if (release?.live.suspended)
    scope.warnings.add(`${idOf(release.live)} is suspended: the change arrives once it is resumed.`);
  if (release && carrier && carrier !== release.built && carrier.resource.layers[0]?.place) {
    scope.warnings.add(`${idOf(release.live)} may read ${nameBuilt(carrier)} again only at its next interval.`);
  }
}

/** The chart may give the marked value to any of its manual stacks that has no line of its own. */
function checkSiblings({ view, scope }: World, site: Site, file: string, marked: string[]): Failure | null {
  const { stack, live, unit, release } = site;
  const siblings = [...clusterIndex(scope.fleet, stack.cluster).byId.values()].filter((other) => {
    if (other.kind !== "Terraform" || other === live || ["auto", "disable"].includes(other.approvePlan)) return false;
    if (marked.some((marker) => isMarkedFor(marker, { ...other, cluster: stack.cluster }))) return false;
    if (release !== null) return other.claims.helm !== null && idOf(other.claims.helm) === idOf(release.live);
    return unit.applier.inventory.includes(idOf(other)) && findInUnit(view, unit, other).length === 0;
  });
  if (siblings.length === 0) return null;
  return refused(
    "marker-missing",
    `${idOf(release?.live ?? unit.applier)} also makes ${otherStacks(siblings.length)} with manual approval and no ` +
      "marker, which the chart may give the marked value too. Give each of its manual stacks a marked value of its own.",
    {
      file,
      lines: markedLine({ ...site, stack: { ...stack, namespace: "<namespace>", name: "<name>" } }, APPROVE_PLAN),
    },
  );
}

function markedLine({ stack }: Site, { key }: Slot): string {
  return `${key}: "" ${markerFor(markedName(stack), key)}`;
}

function unmarked(site: Site, slot: Slot, { carriers }: HelmInput, idleIn: string | undefined): Failure {
  const { release, unit } = site;
  const valuesFile = carriers.flatMap(layerFiles).at(-1);
  const snippet = release
    ? { file: manifestFile(release.built), lines: `spec:\n  values:\n    ${markedLine(site, slot)}` }
    : { file: valuesFile ?? null, lines: markedLine(site, slot) };
  const owner = idOf(release?.live ?? unit.applier);
  return refused(
    "marker-missing",
    idleIn === undefined
      ? `A Helm chart makes this stack, and no line among the values of ${owner} is marked for ${slot === APPROVE_PLAN ? "it" : "its seal"}. Mark the value ` +
          `that the chart puts in ${slot.field}; the template needs ${slot.field}: {{ .Values.${slot.key} | quote }}.`
      : `The line marked for this stack in ${idleIn} has no effect on the values of ${owner}: later values override ` +
          "it, or it belongs to another object. Mark the line that wins.",
    snippet,
  );
}
