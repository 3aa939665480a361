declare module "react-refresh/runtime" {
  export interface Family {
    current: unknown;
  }
  export function injectIntoGlobalHook(global: Window): void;
  export function register(type: unknown, id: string): void;
  export function getFamilyByID(id: string): Family | undefined;
  export function isLikelyComponentType(type: unknown): boolean;
  export function createSignatureFunctionForTransform(): unknown;
  export function getFamilyByType(type: unknown): Family | undefined;
  export function performReactRefresh(): { staleFamilies: Set<Family> } | null;
}
