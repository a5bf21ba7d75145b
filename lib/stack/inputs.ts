/** What a stack's spec gives to its code. It holds no value: only whether one could be a path. */
export interface Inputs {
  /** `spec.tfVarsFiles`, from the root of the source. */
  varFiles: string[];
  /** The variables that are set to nothing but numbers and plain names. */
  plain: string[];
  /** The other variables that are set. Null if any may be, as by a whole Secret. */
  other: string[] | null;
  /** Flux leaves symlinks out of a GitRepository's artifact. Whoever builds another source may have followed them. */
  dropsLinks?: boolean;
}

export const NO_INPUTS: Inputs = { varFiles: [], plain: [], other: [] };

/** It can't lead to another folder, or be more than one word of a command. */
export const isPlainName = (text: string): boolean => /^\w[\w.-]*$/.test(text);

function isPlain(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return isPlainName(String(value));
  return Object.entries(value).every(([key, item]) => isPlainName(key) && isPlain(item));
}

interface Spec {
  sourceRef: { kind: string };
  tfVarsFiles: string[];
  values?: unknown;
  vars: { name: string; value?: unknown }[];
  varsFrom: { varsKeys: string[] }[];
  readInputsFromSecrets: { as: string }[];
  fileMappings: { path: string }[];
  runnerPodTemplate: { spec: { env: { name: string }[]; envFrom: unknown[] } };
}

export function inputsOf(spec: Spec): Inputs {
  const { env, envFrom } = spec.runnerPodTemplate.spec;
  const isPlainVariable = ({ value }: Spec["vars"][number]): boolean => value !== undefined && isPlain(value);
  const setsAny =
    envFrom.length > 0 ||
    spec.varsFrom.some(({ varsKeys }) => varsKeys.length === 0) ||
    spec.fileMappings.some(({ path }) => /\.tfvars(\.json)?$/.test(path));
  const other = [
    ...spec.vars.filter((variable) => !isPlainVariable(variable)).map(({ name }) => name),
    // A key may be renamed, as `key:name`.
    ...spec.varsFrom.flatMap(({ varsKeys }) => varsKeys.map((key) => key.slice(key.indexOf(":") + 1))),
    ...spec.readInputsFromSecrets.map(({ as }) => as),
    ...env.flatMap(({ name }) => /^TF_VAR_(.+)/.exec(name)?.[1] ?? []),
    ...(spec.values === undefined ? [] : ["values"]),
  ];
  return {
    varFiles: spec.tfVarsFiles,
    plain: spec.vars.filter(isPlainVariable).map(({ name }) => name),
    other: setsAny ? null : other,
    dropsLinks: spec.sourceRef.kind === "GitRepository",
  };
}
