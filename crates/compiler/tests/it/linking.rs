use crate::support::{MAIN, app, build, check_faults, compiler, faults_of, run};

const BUTTON: (&str, &str) = ("src/ui/Button.tsx", "export const Button = 1, sizes = 2; export type Props = {};");

#[track_caller]
fn check(main: &str, expected: &str) {
    let faults = faults_of(compiler().build(&app(&[(MAIN, main), BUTTON, ("src/a.scss", "")])));
    assert_eq!(faults, [format!("src/main.tsx:{expected}")]);
}

#[test]
fn a_missing_file_is_named_with_a_near_one() {
    check("\nimport './Buton'", "2:8 Link Cannot find ./Buton. Did you mean src/ui/Button.tsx?");
    check("import './ui/button'", "1:8 Link Cannot find ./ui/button. Did you mean src/ui/Button.tsx?");
    check("import('./Zebra')", "1:8 Link Cannot find ./Zebra.");
}

#[test]
fn what_cannot_be_imported_says_why() {
    check("import '../../a'", "1:8 Link Cannot import ../../a: it lies outside the app's folder.");
    check(
        "import 'https://a.invalid/a'",
        "1:8 Link Cannot import https://a.invalid/a: import the npm package instead.",
    );
    check("import 'node:fs'", "1:8 Link Cannot import node:fs: the app runs in a browser, not in Node.");
    check("import './a.scss'", "1:8 Link Cannot import ./a.scss: Flect does not compile .scss files.");
    check_faults(&[(MAIN, "import 'left-pad/a'")], &["src/main.tsx:1:8 Package The npm setting registry is not"]);
}

#[test]
fn a_missing_entry_point_is_located_at_its_import() {
    check("\nimport 'react/none'", "2:8 Link The package react has no entry point react/none.");
}

#[test]
fn a_missing_export_is_named_with_a_near_one() {
    check(
        "import { Buton } from './ui/Button'; Buton",
        "1:10 Link ./ui/Button has no export Buton. Did you mean Button?",
    );
    check("import B from './ui/Button'; B", "1:8 Link ./ui/Button has no export default. It exports Button, sizes.");
    check(
        "export { Props } from './ui/Button'",
        "1:10 Link ./ui/Button has no export Props. It exports Button, sizes.",
    );
}

#[test]
fn a_file_is_found_as_vite_finds_it() {
    let main = "import a from '@/lib/a'; import b from './lib'; import c from './lib/c.js'; import d from '/top';
        export const result = [a, b, c, d];";
    let files = [
        (MAIN, main),
        ("src/lib/a.ts", "export default 1"),
        ("src/lib/index.tsx", "export default 2"),
        ("src/lib/c.ts", "export { default } from '../../top.json'"),
        ("top.json", "3"),
    ];
    assert_eq!(run(&build(&files), MAIN), "[1,2,3,3]");
}

#[test]
fn star_exports_pass_on_all_but_the_default_even_in_a_cycle() {
    let library = [
        ("src/a.ts", "export * from './b'; export * as inner from './b'; export const a = 1, both = 'a';"),
        ("src/b.ts", "export * from './a'; export const b = 2, both = 'b'; export default 3;"),
    ];
    let with_main = |main| [library[0], library[1], (MAIN, main)];
    let main = "import { a, b, both, inner } from './a'; export const result = [a, b, both, inner.default];";
    assert_eq!(run(&build(&with_main(main)), MAIN), r#"[1,2,"a",3]"#);
    check_faults(&with_main("import d from './a'; d"), &["src/main.tsx:1:8 Link ./a has no export default."]);
}

#[test]
fn modules_in_a_cycle_can_call_each_others_functions_at_once() {
    let files = [
        (
            MAIN,
            "import { early } from './a'; export function hoisted() { return 1 } export default function named() { return 2 } export const result = early;",
        ),
        ("src/a.ts", "import named, { hoisted } from './main'; export const early = [hoisted(), named()];"),
    ];
    assert_eq!(run(&build(&files), MAIN), "[1,2]");
}

#[test]
fn types_need_nothing_at_run_time() {
    let main = "import type { A } from './none'; import { type B } from 'no-package'; export type { C } from './none';
        import { Button, Props } from './ui/Button'; import { Unused } from './none';
        export const result: [A, B, Props] = Button;";
    assert_eq!(run(&build(&[(MAIN, main), BUTTON]), MAIN), "1");
}

#[test]
fn faults_are_bounded_and_do_not_echo_in_importers() {
    let many: String = (0..500).map(|number| format!("import './none{number}';\n")).collect();
    assert_eq!(faults_of(compiler().build(&app(&[(MAIN, &many)]))).len(), flect_protocol::limits::MAX_DIAGNOSTICS);
    check_faults(
        &[(MAIN, "import { a } from './a'; a"), ("src/a.ts", "export const a = ;")],
        &["src/a.ts:1:18 Compile"],
    );
}
