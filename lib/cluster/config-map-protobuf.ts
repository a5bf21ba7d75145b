import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import type { StoredObject } from "@/lib/plan/stored";

// The controller cuts a large plan by bytes, even inside a character. JSON replaces such bytes, which breaks both the
// character and the chunk's hash; protobuf carries them as they are. Field numbers are those of Kubernetes' core/v1.

const MAGIC_LENGTH = "k8s\0".length;

/** The length-delimited fields of one message, by number. */
type Message = Map<number, Uint8Array[]>;

function decode(bytes: Uint8Array = new Uint8Array()): Message {
  const message: Message = new Map();
  const reader = new BinaryReader(bytes);
  while (reader.pos < reader.len) {
    const [field, type] = reader.tag();
    if (type === WireType.LengthDelimited) message.set(field, [...(message.get(field) ?? []), reader.bytes()]);
    else reader.skip(type);
  }
  return message;
}

const first = (message: Message, field: number): Uint8Array => message.get(field)?.[0] ?? new Uint8Array();
const repeated = (message: Message, field: number): Message[] => (message.get(field) ?? []).map((one) => decode(one));
const text = (bytes: Uint8Array): string => Buffer.from(bytes).toString();

function mapOf<T>(message: Message, field: number, value: (bytes: Uint8Array) => T): Record<string, T> {
  return Object.fromEntries(repeated(message, field).map((entry) => [text(first(entry, 1)), value(first(entry, 2))]));
}

function toStored(configMap: Message): StoredObject {
  const metadata = decode(first(configMap, 1));
  return {
    kind: "ConfigMap",
    name: text(first(metadata, 1)),
    labels: mapOf(metadata, 11, text),
    annotations: mapOf(metadata, 12, text),
    ownerUids: repeated(metadata, 13).map((owner) => text(first(owner, 4))),
    data: mapOf(configMap, 2, (bytes) => bytes),
  };
}

/** Reads the API server's answer for a ConfigMap or a ConfigMapList. */
export function decodeConfigMaps(answer: Uint8Array): StoredObject[] {
  const envelope = decode(answer.subarray(MAGIC_LENGTH));
  const kind = text(first(decode(first(envelope, 1)), 2));
  const object = decode(first(envelope, 2));
  return (kind === "ConfigMapList" ? repeated(object, 2) : [object]).map(toStored);
}
