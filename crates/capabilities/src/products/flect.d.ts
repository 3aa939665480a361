declare module "flect" {
  // Each check fills it in with the operations that the app names.
  export interface Operations {}

  /** Rejects with an Error whose `code` is `unauthorized` if the user has not allowed the operation. */
  export function invoke<Id extends keyof Operations>(
    id: Id,
    input?: Operations[Id]["input"],
    options?: { signal?: AbortSignal },
  ): Promise<Operations[Id]["output"]>;
}
