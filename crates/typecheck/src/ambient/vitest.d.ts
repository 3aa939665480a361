// The Vitest API, loosely: enough to check the app's code inside a test, and to refuse nothing that would run.
// biome-ignore-all lint/suspicious/noExplicitAny: matchers and mocks take whatever a test gives them

declare module "vitest" {
  type Procedure = (...args: any[]) => any;
  type Open = { [member: string]: any };
  type Body = (context: Open) => unknown;

  interface Each {
    <Row extends readonly unknown[] | []>(
      rows: readonly Row[],
    ): (name: string, body: (...row: Row) => unknown, timeout?: number) => void;
    <Row>(rows: readonly Row[]): (name: string, body: (row: Row, ...rest: any[]) => unknown, timeout?: number) => void;
    (table: TemplateStringsArray, ...values: unknown[]): (name: string, body: Procedure, timeout?: number) => void;
  }

  interface Declare extends Record<"skip" | "only" | "todo" | "fails" | "concurrent" | "sequential", Declare> {
    (name: string, body?: Body, timeout?: number): void;
    (name: string, options: Open, body: Body): void;
    each: Each;
    for<Row>(rows: readonly Row[]): (name: string, body: (row: Row, context: Open) => unknown) => void;
    skipIf(condition: unknown): Declare;
    runIf(condition: unknown): Declare;
  }

  interface MockInstance<Mocked extends Procedure = Procedure> extends Open {
    mock: Open & { calls: Parameters<Mocked>[] };
    mockImplementation(implementation: Mocked): this;
    mockImplementationOnce(implementation: Mocked): this;
  }
  type Mock<Mocked extends Procedure = Procedure> = Mocked & MockInstance<Mocked>;

  interface Assertion extends Open {
    not: Assertion;
    resolves: Assertion;
    rejects: Assertion;
  }

  const describe: Declare;
  const suite: Declare;
  const it: Declare;
  const test: Declare;
  const expect: Open & ((actual: unknown, message?: string) => Assertion);
  const assert: Open & ((condition: unknown, message?: string) => void);
  const vi: Open & {
    fn<Mocked extends Procedure = Procedure>(implementation?: Mocked): Mock<Mocked>;
    spyOn<Owner>(owner: Owner, member: keyof Owner, accessor?: "get" | "set"): MockInstance;
  };
  function beforeAll(hook: Body, timeout?: number): void;
  function afterAll(hook: Body, timeout?: number): void;
  function beforeEach(hook: Body, timeout?: number): void;
  function afterEach(hook: Body, timeout?: number): void;
}
