use flect_compiler::Outcome;
use flect_protocol::Tree;

use crate::support::{MAIN, build, call, changed, check_faults, compiler, css_of, faults_of, run};

#[track_caller]
fn check(main: &str, others: &[(&str, &str)], result: &str) {
    assert_eq!(run(&build(&[&[(MAIN, main)], others].concat()), MAIN), result);
}

#[test]
fn each_kind_of_script_runs() {
    let others = [
        ("src/a.ts", "enum Size { Small = 1, Large } export const a = <number>Size.Large satisfies number;"),
        ("src/b.jsx", "export default () => <b>bold</b>;"),
        ("src/c.js", "#!/usr/bin/env node\nexport const c = <i />;"),
        ("src/d.mjs", "export const d = await Promise.resolve('awaited');"),
        ("src/e.mts", "export namespace N { export const n = 5 } export class E { constructor(public x = N.n) {} }"),
    ];
    let main = "import { a } from './a'; import B from './b'; import { c } from './c'; import { d } from './d';
        import { E, N } from './e';
        export const result = [a, B().props.children, c.type, d, new E().x, N.n, import.meta.env.DEV];";
    check(main, &others, r#"[2,"bold","i","awaited",5,5,true]"#);
}

#[test]
fn json_text_and_assets_are_imported() {
    let others = [("src/a.json", r#"{"n": 1, "default": 2}"#), ("src/a.txt", "\"one\"\n\u{2028}"), ("src/é 1.svg", "")];
    let main = "import all, { n } from './a.json'; import text from './a.txt?raw'; import url from './é 1.svg';
        import json from './a.json?url'; export const result = [all, n, text.length, url, json.split('?')[0]];";
    check(main, &others, r#"[{"n":1,"default":2},1,7,"/src/%C3%A9%201.svg?flect=e69de29b","/src/a.json"]"#);
}

#[test]
fn imports_and_exports_mean_what_they_do_in_a_browser() {
    let library = "export let count = 0; export function raise() { count++; return this }
        export const { x, y: [z] } = { x: 1, y: [2] }; const hidden = 3; export { hidden as 'odd name' };
        export default class { static kind = 'class' }";
    let main = "import Base, * as all from './a'; import { count, raise, x, 'odd name' as odd } from './a';
        class Sub extends Base {} const self = raise(); const shadow = (count) => count;
        export const result = [{ count, x }, odd, all.z, Sub.kind, self === undefined, shadow(9),
            (await import(`./a`)) === all];";
    check(main, &[("src/a.ts", library)], r#"[{"count":1,"x":1},3,2,"class",true,9,true]"#);
}

#[test]
fn imports_run_first_and_in_order_wherever_they_stand() {
    let others = ["a", "b", "c"].map(|name| {
        (format!("src/{name}.ts"), format!("(globalThis.ran ??= []).push('{name}'); export const {name} = 1;"))
    });
    let others = others.each_ref().map(|(path, text)| (path.as_str(), text.as_str()));
    let main = "export const result = [...globalThis.ran, c]; export * from './a'; export { b } from './b'; import { c } from './c';";
    check(main, &others, r#"["a","b","c",1]"#);
}

#[test]
fn an_imported_name_can_be_exported_again() {
    let barrel = "import A, { b } from './a'; import * as all from './a'; export { A, b as c, all }; export default b;";
    let main = "import d, { A, c, all } from './barrel'; export const result = [A(), c, all.b, d];";
    check(
        main,
        &[("src/a.ts", "export default function a() { return 1 } export const b = 2"), ("src/barrel.ts", barrel)],
        "[1,2,2,2]",
    );
}

#[test]
fn a_syntax_error_is_located_as_an_editor_counts() {
    check_faults(&[(MAIN, "let a;\nconst b = 'é😀' + ;")], &["src/main.tsx:2:19 Compile Unexpected token"]);
    check_faults(&[(MAIN, "const a = <p>\n  <b></i>\n</p>;")], &["src/main.tsx:2:8 Compile Expected corresponding"]);
    check_faults(&[(MAIN, "let a;\nlet a;")], &["src/main.tsx:1:5 Compile Identifier `a` has already been declared"]);
    check_faults(
        &[(MAIN, "export default 1;\nexport default 2;")],
        &["src/main.tsx:2:1 Compile A module can have only one"],
    );
    let json = [(MAIN, "import './a.json'"), ("src/a.json", "{\n\"é\": 1,\"b\" 2}")];
    check_faults(&json, &["src/a.json:2:12 Compile This is not valid JSON"]);
    check_faults(
        &[(MAIN, "import './a.json'"), ("src/a.json", "")],
        &["src/a.json:1:1 Compile This is not valid JSON"],
    );
}

#[test]
fn every_broken_file_is_reported_but_not_one_that_nothing_imports() {
    let files = [(MAIN, "import './a'; import './b'"), ("src/a.ts", "a b"), ("src/b.ts", "a b"), ("src/c.ts", "a b")];
    check_faults(&files, &["src/a.ts:1:2 Compile", "src/b.ts:1:2 Compile"]);
    check_faults(&[(MAIN, &" ".repeat(9 << 20))], &["src/main.tsx Compile The file is larger than 8 MiB"]);
}

#[test]
fn a_folder_without_a_page_is_empty_or_broken() {
    let outcome = |name| compiler().build(&changed(&Tree::new(), &[(name, "")]));
    assert!(matches!(outcome("README.md"), Outcome::Empty));
    assert_eq!(faults_of(outcome("a.tsx")), [" Link There is no index.html at the top of the app's folder."]);
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let files = [
        ("index.html", "<!doctype html>\n<script type=\"module\" src=\"mon%20app/d%C3%A9but.tsx\"></script>\n"),
        (
            "mon app/début.tsx",
            "import './thème 1.css';\nimport data from './données.json';\nexport const result = [data, `a\nb`, (<p className=\"flex\">\n  one\n  two\n</p>).props];\n",
        ),
        ("mon app/données.json", "{\n\"a\": 1\n}\n"),
        ("mon app/thème 1.css", "@import \"tailwindcss/utilities\";\na {\n  @apply block;\n}\nb { color: red }\n"),
    ];
    let outcome = |save: fn(&str) -> String| {
        let saved = files.map(|(path, text)| (path, save(text)));
        let build = build(&saved.each_ref().map(|(path, text)| (*path, text.as_str())));
        assert!(build.page("/", "R").unwrap().starts_with("<!doctype html>R"));
        (run(&build, "mon app/début.tsx"), css_of(&build))
    };
    let plain = outcome(str::to_owned);
    assert_eq!(plain.0, r#"[{"a":1},"a\nb",{"className":"flex","children":"one two"}]"#);
    assert!(plain.1.contains(".flex {"));
    assert_eq!(outcome(|text| text.replace('\n', "\r\n")), plain);
    assert_eq!(outcome(|text| format!("\u{feff}{text}")), plain);
    assert_eq!(outcome(|text| text.trim_end().to_owned()), plain);
}

/// Runs `id`, which throws, and follows the top stack frame back as the canvas does.
fn thrown_at(files: &[(&str, &str)], id: &str) -> (String, u32) {
    let build = build(files);
    let script = build.script();
    let stack = call(&script, "stackOf", id);
    let mut place = stack.lines().next().unwrap().trim_end_matches(')').rsplit(':').map(|part| part.parse::<u32>());
    let (column, line) = (place.next().unwrap().unwrap(), place.next().unwrap().unwrap());
    let definitions = script.lines().filter_map(|text| text.strip_prefix("__flect.define(\"")?.split_once("\","));
    let mut starts = definitions.map(|(id, rest)| (id, rest.split(',').next().unwrap().parse::<u32>().unwrap()));
    let (module, start) = starts.rfind(|(_, start)| *start <= line).unwrap();
    let (path, line, _) = build.locate(module, line - start + 1, column).unwrap();
    (path.to_string(), line)
}

#[test]
fn a_stack_frame_leads_back_to_its_source_line() {
    let thrower = "// A comment\r\ninterface A {\r\n  a: 1\r\n}\r\n\r\nexport function fail(): A {\r\n  throw new Error('no');\r\n}";
    let files = [
        (MAIN, "import './a'; import { fail } from './z';\nfail();"),
        ("src/a.ts", "export const a = `1\n2\n`"),
        ("src/z.ts", thrower),
    ];
    assert_eq!(thrown_at(&files, MAIN), ("src/z.ts".into(), 7));
    let page = [("index.html", "<p>é</p>\n<script type=module>\nlet a;\n\nthrow new Error('no')</script>")];
    assert_eq!(thrown_at(&page, "index.html?script=30"), ("index.html".into(), 5));
}

#[test]
fn locate_gives_columns_and_passes_served_files_through() {
    let build = build(&[(MAIN, "type A = 1;\n  const a: A = work();"), ("public/old.js", "")]);
    let locate =
        |id, line, column| build.locate(id, line, column).map(|(path, line, column)| format!("{path}:{line}:{column}"));
    assert_eq!(locate(MAIN, 1, "const a = w".len() as u32).unwrap(), "src/main.tsx:2:16");
    assert_eq!(locate("/old.js", 3, 4).unwrap(), "public/old.js:3:4");
    assert_eq!(locate("/some/route", 3, 4).unwrap(), "index.html:3:4");
    assert_eq!([locate("src/none.ts", 1, 1), locate("npm:react", 1, 1), locate(MAIN, 0, 0)], [None, None, None]);
}
