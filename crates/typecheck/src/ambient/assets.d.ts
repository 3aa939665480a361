// What a Vite-shaped app can import besides scripts, and what it finds on `import.meta`.

interface ImportMetaEnv {
  // biome-ignore lint/suspicious/noExplicitAny: an app declares its own variables with the types that it expects
  [name: string]: any;
  BASE_URL: string;
  MODE: string;
  DEV: boolean;
  PROD: boolean;
  SSR: boolean;
}

interface ImportMeta {
  readonly env: ImportMetaEnv;
  readonly hot?: {
    readonly data: Record<string, unknown>;
    accept(...dependenciesAndCallback: unknown[]): void;
    dispose(callback: (data: Record<string, unknown>) => void): void;
    invalidate(reason?: string): void;
  };
  glob<Module = unknown>(
    patterns: string | string[],
    options: { eager: true; [option: string]: unknown },
  ): Record<string, Module>;
  glob<Module = unknown>(
    patterns: string | string[],
    options?: Record<string, unknown>,
  ): Record<string, () => Promise<Module>>;
}

// Apps use these, since their own tooling has Node's types.
declare const process: { env: Record<string, string | undefined> };
declare namespace NodeJS {
  type Timer = number;
  type Timeout = number;
}

// Of two patterns that match, the first wins.
declare module "*.module.css" {
  const classNames: Readonly<Record<string, string>>;
  export default classNames;
}
declare module "*.css" {}

declare module "*?worker" {
  const worker: new (options?: WorkerOptions) => Worker;
  export default worker;
}

declare module "*?react" {
  const component: (props: import("react").SVGProps<SVGSVGElement>) => import("react").ReactElement;
  export default component;
}
declare module "*.yaml";
declare module "*.yml";

declare module "flect:text" {
  const text: string;
  export default text;
}
declare module "*?raw" {
  export { default } from "flect:text";
}
declare module "*?url" {
  export { default } from "flect:text";
}
declare module "*?inline" {
  export { default } from "flect:text";
}
declare module "*.apng" {
  export { default } from "flect:text";
}
declare module "*.avif" {
  export { default } from "flect:text";
}
declare module "*.bmp" {
  export { default } from "flect:text";
}
declare module "*.gif" {
  export { default } from "flect:text";
}
declare module "*.ico" {
  export { default } from "flect:text";
}
declare module "*.jpeg" {
  export { default } from "flect:text";
}
declare module "*.jpg" {
  export { default } from "flect:text";
}
declare module "*.png" {
  export { default } from "flect:text";
}
declare module "*.svg" {
  export { default } from "flect:text";
}
declare module "*.webp" {
  export { default } from "flect:text";
}
declare module "*.aac" {
  export { default } from "flect:text";
}
declare module "*.flac" {
  export { default } from "flect:text";
}
declare module "*.m4a" {
  export { default } from "flect:text";
}
declare module "*.mov" {
  export { default } from "flect:text";
}
declare module "*.mp3" {
  export { default } from "flect:text";
}
declare module "*.mp4" {
  export { default } from "flect:text";
}
declare module "*.ogg" {
  export { default } from "flect:text";
}
declare module "*.opus" {
  export { default } from "flect:text";
}
declare module "*.vtt" {
  export { default } from "flect:text";
}
declare module "*.wav" {
  export { default } from "flect:text";
}
declare module "*.webm" {
  export { default } from "flect:text";
}
declare module "*.eot" {
  export { default } from "flect:text";
}
declare module "*.otf" {
  export { default } from "flect:text";
}
declare module "*.ttf" {
  export { default } from "flect:text";
}
declare module "*.woff" {
  export { default } from "flect:text";
}
declare module "*.woff2" {
  export { default } from "flect:text";
}
declare module "*.pdf" {
  export { default } from "flect:text";
}
declare module "*.txt" {
  export { default } from "flect:text";
}
declare module "*.webmanifest" {
  export { default } from "flect:text";
}
