/** Calls an operation of a service that is connected in Flect, which holds its credential. */
export async function invoke(id, input, options) {
  if (!globalThis.__flect)
    throw Object.assign(new Error(`${id} can be called only in Flect.`), { code: "unavailable" });
  return globalThis.__flect.invoke(id, input, options);
}
