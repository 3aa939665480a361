use std::{fs, thread, time::Duration};

use crate::support::{MAIN, app, build, changed, check_faults, compiler, compiler_of, css_of, faults_of, ready};

const SHEET: &str = "src/a.css";
const IMPORT: &str = "@import \"tailwindcss\";\n";

/// Each of `expected` is in `css`, in this order.
#[track_caller]
fn assert_holds(css: &str, expected: &[&str]) {
    let mut rest = css;
    for part in expected {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part} is missing or out of order in {css}")).1;
    }
}

#[track_caller]
fn check(script: &str, rules: &str, expected: &[&str]) {
    let build = build(&[(MAIN, &format!("import './a.css'; {script}")), (SHEET, &format!("{IMPORT}{rules}"))]);
    assert_holds(&css_of(&build), expected);
}

#[test]
fn classes_are_found_wherever_people_write_them() {
    let main = r#"import './a.css'; import './data.json';
        const sizes = { small: 'z-1', 'z-2': true }, list = ['z-3'];
        enum Tone { Low = 'z-4' }
        export const A = ({ on, look = "z-5" }) => <p className="z-6
            z-7">{on && <b className={`z-8 ${on ? 'z-9' : "z-10"} z-11`} />}<i className={clsx({ isolate: on })} /></p>;
        element.innerHTML = '<p class="z-12">'; element.className = `z-13\nz-14`;"#;
    let html = r#"<body class='z-15'><p class=z-16><script src=old.js></script><script>a.add("z-17",'z-18')</script>
        <script type=module src=src/main.tsx></script>"#;
    let files = [
        ("index.html", html),
        (MAIN, main),
        (SHEET, IMPORT),
        ("old.js", "a.className = 'z-19'"),
        ("src/data.json", r#"{"a":["z-20","z-21"],"b":"z-22"}"#),
    ];
    let css = css_of(&build(&files));
    let classes = (1..=22).map(|number| format!(".z-{number} {{")).chain([".isolate {".to_owned()]);
    assert_eq!(classes.filter(|class| !css.contains(class)).collect::<Vec<_>>(), [""; 0]);
    assert!(!css.contains(".z-23"));
}

#[test]
fn a_class_that_a_script_completes_is_found_in_a_comment() {
    check(
        "// Either font-serif or `font-mono`.\nexport const font = (name) => `font-${name}`",
        "",
        &[".font-mono {", ".font-serif {"],
    );
}

#[test]
fn arbitrary_values_and_variants_survive() {
    let classes = [
        ("w-[calc(100%-2rem)]", "width: calc(100% - 2rem)"),
        ("grid-cols-[repeat(2,minmax(0,7fr))]", "repeat(2,minmax(0,7fr))"),
        ("before:content-['a,b']", "'a,b'"),
        ("[&>p]:z-1", "z-index: 1;"),
        ("data-[state=open]:z-2", "z-index: 2;"),
        ("[mask-type:alpha]", "mask-type: alpha"),
        ("bg-(--brand)", "background-color: var(--brand)"),
        ("2xl:-z-3!", "calc(3 * -1) !important"),
        ("*:z-4", "z-index: 4;"),
        ("@md:z-5", "z-index: 5;"),
        ("w-1/3", r".w-1\/3"),
    ];
    let list = classes.map(|(class, _)| class).join(" ");
    let (script, html) = (
        format!("import './a.css'; a = \"{list}\""),
        format!("<link rel=stylesheet href={SHEET}><p class=\"{list}\">"),
    );
    for source in [(MAIN, script.as_str()), ("index.html", &html)] {
        let css = css_of(&build(&[source, (SHEET, IMPORT)]));
        classes.iter().for_each(|(_, rule)| assert_holds(&css, &[rule]));
    }
}

#[test]
fn theme_apply_and_utilities_work() {
    let rules = "@theme { --color-brand: #123456; } @utility tall { height: 9in } @custom-variant dark (&:is(.dark *));
        .card { @apply bg-brand; margin: --spacing(2) }";
    let expected =
        ["--color-brand: #123456", ".tall {", ".dark *", ".card { background-color: var(--color-brand); margin: calc("];
    check("a = 'tall dark:flex'", rules, &expected);
}

#[test]
fn a_theme_value_is_written_when_only_plain_css_or_a_script_uses_it() {
    check("", "a { color: var(--color-lime-200); animation: ping 1s }", &["--color-lime-200: ", "@keyframes ping"]);
    check("a = { color: 'var(--color-lime-300)' }", "", &["--color-lime-300: "]);
    let other = ("src/b.css", "a { color: var( --color-lime-400 ) }");
    let build = build(&[(MAIN, "import './a.css'; import './b.css'"), (SHEET, IMPORT), other]);
    assert_holds(&css_of(&build), &["--color-lime-400: "]);
}

#[test]
fn plain_rules_keep_their_order_among_the_others() {
    let rules = ".a { top: 0 } .b { @apply flex } @layer base { .c { top: 0 } } .d { @apply block } .e { top: 0 }";
    check(
        "",
        rules,
        &["@layer utilities", ".a { top: 0 }", ".b { display", "@layer base { .c", ".d { display", ".e {"],
    );
}

#[test]
fn imported_plain_rules_keep_their_layer() {
    let css = format!("{IMPORT}@import './b.css' layer(components);");
    let files = [(MAIN, "import './a.css'; a = 'shadow'"), (SHEET, &css), ("src/b.css", ".card { top: 0 }")];
    let css = css_of(&build(&files));
    assert_holds(&css, &["@layer components { .card { top: 0 } }"]);
    assert!(!css.contains("flect-plain"));
}

#[test]
fn another_sheet_can_refer_to_the_theme() {
    let build = build(&[
        (MAIN, "import './b.css'"),
        (SHEET, &format!("{IMPORT}@theme {{ --color-brand: #123456 }} .plain {{ top: 0 }}")),
        ("src/b.css", "@reference './a.css';\n.card { @apply bg-brand }"),
    ]);
    let css = css_of(&build);
    assert_holds(&css, &[".card { background-color: var(--color-brand, #123456)"]);
    assert!(!css.contains(".plain") && !css.contains("box-sizing"), "{css}");
}

#[test]
fn an_unknown_utility_is_located() {
    let part = ("src/b.css", "a { @apply bg-red-500 }\nb { @apply flex bg-red }");
    let files = [(MAIN, "import './a.css'"), (SHEET, &format!("{IMPORT}@import './b.css';")), part];
    check_faults(&files, &["src/b.css:2:17 Compile Tailwind: Cannot apply unknown utility class `bg-red`"]);
}

#[test]
fn an_error_leaves_nothing_behind() {
    let mut compiler = compiler();
    let good = app(&[(MAIN, "import './a.css'; a = 'z-1'"), (SHEET, IMPORT)]);
    let first = css_of(&ready(compiler.build(&good)));
    for rules in ["a { @apply none }", "@plugin 'forms';", "a {", "@import 'tailwindcss/none';"] {
        let bad = changed(&good, &[(SHEET, &format!("{IMPORT}{rules}"))]);
        let faults = faults_of(compiler.build(&bad));
        assert!(faults.len() == 1 && faults[0].starts_with("src/a.css:2:"), "{faults:?}");
        assert_eq!(faults_of(compiler.build(&bad)), faults);
        assert_eq!(css_of(&ready(compiler.build(&good))), first);
    }
}

#[test]
fn no_word_in_a_script_can_break_the_sheet() {
    let words = r#"w-[var(--\\ffffff)] w-[--spacing()] w-[theme(none)] bg-[--alpha(1)] [&:z-1 w-[}] [@media]:z-1 constructor
        not-[]:z-1 --a[\\ffffff] [--a:--theme(b)] group-[&_&]:z-1 min-[a]:z-1 min-[1px]:z-1 z-[\\d800] w-[\ud800]"#;
    check(&format!("a = `{words} z-7`"), "", &[".z-7 {"]);
}

#[test]
fn an_app_reopens_with_its_own_last_output_until_something_is_new() {
    let cache = tempfile::tempdir().unwrap();
    let first = app(&[(MAIN, "import './a.css'; a = 'z-1 z-2'"), (SHEET, IMPORT)]);
    let whole = css_of(&ready(compiler_of("mine", cache.path()).build(&first)));
    let kept = (0..1000).find_map(|_| {
        thread::sleep(Duration::from_millis(10));
        let mut paths = fs::read_dir(cache.path().join("derived")).unwrap().map(|entry| entry.unwrap().path());
        paths.find(|path| path.extension().is_some_and(|ending| ending == "tailwind2"))
    });
    let kept = kept.unwrap();
    // Each open gets a cache of its own, since the one before may still write to its.
    let marked = fs::read_to_string(&kept).unwrap().replace("z-index: 2", "z-index: 22");
    let reopen = |name, content: &str, files: &[_]| {
        let cache = tempfile::tempdir().unwrap();
        fs::create_dir(cache.path().join("derived")).unwrap();
        fs::write(cache.path().join("derived").join(kept.file_name().unwrap()), content).unwrap();
        let mut compiler = compiler_of(name, cache.path());
        [&first, &changed(&first, files)].map(|tree| css_of(&ready(compiler.build(tree))))
    };

    let [recalled, grown] = reopen("mine", &marked, &[(MAIN, "import './a.css'; a = 'z-1 z-2 z-3'")]);
    assert_eq!(recalled, whole.replace("z-index: 2", "z-index: 22"));
    assert_holds(&grown, &["z-index: 1;", "z-index: 2;", "z-index: 3;"]);
    let plain = format!("{IMPORT}a {{ color: var(--color-lime-200) }}");
    assert_holds(&reopen("mine", &marked, &[(SHEET, &plain)])[1], &["--color-lime-200: ", "z-index: 2;"]);
    assert_eq!(reopen("another", &marked, &[])[0], whole);
    assert_eq!(reopen("mine", &marked[..marked.len() / 2], &[])[0], whole);
}
