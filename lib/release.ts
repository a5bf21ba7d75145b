const { port1: nowhere } = new MessageChannel();
nowhere.close();

/**
 * Frees bytes now, and leaves them empty. The collector lets 30 MB of them pile up first, which the process then keeps.
 * Bytes that share their memory with others are left to it. Node 20 has no `ArrayBuffer.transfer`.
 */
export function release({ buffer, length }: Uint8Array): void {
  if (length > 0 && length === buffer.byteLength) nowhere.postMessage(null, [buffer]);
}
