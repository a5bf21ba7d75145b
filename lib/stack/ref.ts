export interface StackRef {
  cluster: string;
  namespace: string;
  name: string;
}

export function stackKey({ cluster, namespace, name }: StackRef): string {
  return `${cluster}/${namespace}/${name}`;
}

export function refOf({ cluster, namespace, name }: StackRef): StackRef {
  return { cluster, namespace, name };
}

export function stackPath({ cluster, namespace, name }: StackRef): string {
  return `/stacks/${[cluster, namespace, name].map(encodeURIComponent).join("/")}`;
}
