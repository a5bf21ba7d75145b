import { done, type Failure, type Outcome } from "@/lib/outcome";
import type { ApprovalField } from "./approval-field";
import { HELM_VALUES } from "./build/generators";
import { firstDocument } from "./build/load";
import { identityOf, kindOf } from "./build/resource";
import { rewriteAt } from "./candidates";
import { differences, get, listAt, mappingAt, merge, put, textAt } from "./data";
import { clusterIndex } from "./fleet";
import { idOf } from "./live";
import { describe, isChangeTo, isOnTheWay, tryRewrites, type Trial } from "./proof";
import { refused, some } from "./refusal";
import { findSite, isMarkedFor, markedName, type Site } from "./site";
import { appliedAs, buildUnit, manifestFile, type Built, type FilePlace } from "./unit";
import { findInCluster, type World } from "./world";
import { checkEditable, deliver, nameBuilt } from "./write";
import { findMarkers, markerFor } from "./yaml/markers";
import { valueAt } from "./yaml/steps";

/** The values that a stack's chart gets, and the objects that bring them. */
interface HelmInput {
  values: unknown;
  carriers: Built[];
}

const PROBE = "countersign-probe";

/**
 * The marked line among a chart's values. We can't render the chart, so the marker is its owner's word that this
 * value is this stack's `approvePlan`. What we prove is that the edit changes that one value of that one release.
 */
export function helmField(world: World, site: Site): Outcome<ApprovalField> {
  const input = helmInput(world, site);
  const markers = filesOf(input.carriers).flatMap((file) =>
    findMarkers(world.view.text(file) ?? "").map((marker) => ({ file, ...marker })),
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
  if (!first) return unmarked(site, input, own[0]?.file);
  const { place, trial } = first;
  if (effective.length > 1 || changedValues(trial) > 1) {
    const files = some(effective.map((marked) => marked.place.file));
    return refused("marker-shared", `More than one Helm value is marked for this stack, in ${files}. Keep one marker.`);
  }

  const carrier = input.carriers.find((built) => trial.changes.some((change) => isChangeTo(change, built)));
  if (!carrier) return unmarked(site, input, place.file);
  const bystanders = [
    ...trial.changes
      .filter((change) => !isChangeTo(change, carrier) && !isOnTheWay(change, carrier.unit))
      .map(describe),
    ...otherReleases(world, site, carrier),
  ];
  if (bystanders.length > 0) {
    return refused(
      "marker-shared",
      `The line marked for this stack in ${place.file} also reaches ${some(bystanders)}. ` +
        "Move it to values that this release alone reads.",
      { file: null, lines: markedLine(site) },
    );
  }

  const value = valueAt(world.view.text(place.file), place.steps);
  const write = (next: string): Outcome<World> => {
    warn(
      world,
      site,
      carrier,
      markers.map(({ stack }) => stack),
    );
    return checkEditable(world, carrier) ?? deliver(attempt(place, next));
  };
  return done({ value: typeof value === "string" ? value : "", write });
}

function helmInput(world: World, { unit, release }: Site): HelmInput {
  if (release === null) {
    const charts = buildUnit(world.view, unit).resources.filter((resource) => kindOf(resource) === HELM_VALUES);
    return { values: charts.map(({ value }) => value), carriers: charts.map((resource) => ({ unit, resource })) };
  }

  const spec = get(release.built.resource.value, "spec");
  const carriers = [release.built];
  let values: unknown = {};
  let targeted: unknown = {};
  for (const from of listAt(spec, "valuesFrom")) {
    const built = findValuesObject(world, release.built, from);
    if (!built) continue;
    carriers.push(built);
    const key = textAt(from, "valuesKey") || "values.yaml";
    const text = textAt(built.resource.value, kindOf(built.resource) === "Secret" ? "stringData" : "data", key);
    const targetPath = textAt(from, "targetPath");
    if (targetPath === "") values = merge(values, mappingAt(firstDocument(text)));
    else targeted = put(targeted, targetPath.split("."), text);
  }
  return { values: merge(merge(values, mappingAt(spec, "values")), targeted), carriers };
}

function findValuesObject(world: World, release: Built, from: unknown): Built | undefined {
  const { unit } = release;
  const ref = { kind: textAt(from, "kind"), name: textAt(from, "name"), namespace: appliedAs(release).namespace };
  // Where kustomize renames the ConfigMap, it renames the reference along with it.
  const renamed = buildUnit(world.view, unit).resources.find(
    (resource) => kindOf(resource) === ref.kind && resource.formerly.some(({ name }) => name === ref.name),
  );
  return findInCluster(world, unit.cluster, ref) ?? (renamed && { unit, resource: renamed });
}

/** The files that the carriers are written in, those of their appliers' inline values and patches included. */
function filesOf(carriers: Built[]): string[] {
  const files = carriers.flatMap(({ unit, resource }) => [
    ...resource.layers.flatMap(({ place }) => place?.file ?? []),
    ...(unit.declaration ? filesOf([unit.declaration]) : []),
  ]);
  return [...new Set(files)];
}

/** Other HelmReleases that take their values from the same ConfigMap or Secret. */
function otherReleases(world: World, { stack, release }: Site, carrier: Built): string[] {
  if (release === null || carrier === release.built) return [];
  const inGit = buildUnit(world.view, release.built.unit)
    .resources.filter((resource) => kindOf(resource) === "HelmRelease" && resource !== release.built.resource)
    .map((resource) => ({ unit: release.built.unit, resource }))
    .filter((other) =>
      listAt(other.resource.value, "spec", "valuesFrom").some(
        (from) => findValuesObject(world, other, from)?.resource === carrier.resource,
      ),
    );
  const name = identityOf(carrier.resource).name;
  const live = [...clusterIndex(world.scope.fleet, stack.cluster).byId.values()].filter(
    (other) =>
      other.kind === "HelmRelease" &&
      other !== release.live &&
      other.namespace === release.live.namespace &&
      other.valuesFrom.some((from) => from.kind === kindOf(carrier.resource) && from.name === name),
  );
  return [...inGit.map(nameBuilt), ...live.map(idOf)];
}

function warn({ scope }: World, { stack, live, unit, release }: Site, carrier: Built, marked: string[]): void {
  if (release?.live.suspended)
    scope.warnings.add(`${idOf(release.live)} is suspended: the change arrives once it is resumed.`);
  if (release && carrier !== release.built && carrier.resource.layers[0]?.place) {
    scope.warnings.add(`${idOf(release.live)} may read ${nameBuilt(carrier)} again only at its next interval.`);
  }

  const siblings = [...clusterIndex(scope.fleet, stack.cluster).byId.values()].filter((other) => {
    if (other.kind !== "Terraform" || other === live || ["auto", "disable"].includes(other.approvePlan)) return false;
    if (marked.some((marker) => isMarkedFor(marker, { ...other, cluster: stack.cluster }))) return false;
    if (release === null) return unit.applier.inventory.includes(idOf(other));
    return other.claims.helm !== null && idOf(other.claims.helm) === idOf(release.live);
  });
  if (siblings.length > 0) {
    scope.warnings.add(
      `The same release makes ${some(siblings.map(idOf))}, with no marker of its own. ` +
        "If the chart gives it the marked value too, this change reaches it as well.",
    );
  }
}

function markedLine({ stack }: Site): string {
  return `approvePlan: "" ${markerFor(markedName(stack))}`;
}

function unmarked(site: Site, { carriers }: HelmInput, idleIn: string | undefined): Failure {
  const { release, unit } = site;
  const valuesFile = carriers
    .flatMap(({ resource }) => resource.layers.flatMap(({ place }) => place?.file ?? []))
    .at(-1);
  const snippet = release
    ? { file: manifestFile(release.built), lines: `spec:\n  values:\n    ${markedLine(site)}` }
    : { file: valuesFile ?? null, lines: markedLine(site) };
  const owner = idOf(release?.live ?? unit.applier);
  return refused(
    "marker-missing",
    idleIn === undefined
      ? `A Helm chart makes this stack, and no line among the values of ${owner} is marked for it. Mark the value ` +
          "that the chart puts in approvePlan; the template needs approvePlan: {{ .Values.approvePlan | quote }}."
      : `The line marked for this stack in ${idleIn} has no effect on the values of ${owner}: later values override ` +
          "it, or it belongs to another object. Mark the line that wins.",
    snippet,
  );
}
