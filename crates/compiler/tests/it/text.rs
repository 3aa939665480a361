use flect_compiler::StaticText;

use crate::support::{MAIN, app, build, run};

/// `^` in `marked` stands before the element that was pointed at.
fn edit(path: &str, marked: &str, shown: &str, text: &str) -> Option<String> {
    let (before, _) = marked.split_once('^').unwrap();
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count() + 1;
    let place = format!("{path}:{}:{column}", before.matches('\n').count() + 1);
    StaticText::find(&app(&[(path, &marked.replace('^', ""))]), shown, [place.as_str()])
        .map(|found| found.replaced(text))
}

#[track_caller]
fn check(path: &str, marked: &str, shown: &str, expected: Option<&str>) {
    assert_eq!(edit(path, marked, shown, "New").as_deref(), expected);
}

#[test]
fn text_is_found_in_jsx() {
    check(MAIN, "<p>é😀^<b>Old</b>Old</p>", "Old", Some("<p>é😀<b>New</b>Old</p>"));
    check(MAIN, "a;\r\n^<p>\r\n  <i /> Two\r\n  lines\r\n</p>", "Two lines", Some("a;\r\n<p>\r\n  <i /> New\r\n</p>"));
    check(MAIN, "^<p>Q&amp;A&nbsp;&#39;s</p>", "Q&A\u{a0}'s", Some("<p>New</p>"));
    check(MAIN, "^<p>{'Old'}</p>", "Old", Some("<p>{\"New\"}</p>"));
    check(MAIN, "^<p>{`Old`}</p>", "Old", Some("<p>{\"New\"}</p>"));
}

#[test]
fn text_is_found_in_a_components_props() {
    check(MAIN, "^<Card key='Old' title='Old' />", "Old", Some("<Card key='Old' title='New' />"));
    check(MAIN, "^<Card title={'Old'} />", "Old", Some("<Card title={\"New\"} />"));
    check(MAIN, "^<Card title='Old'>Old</Card>", "Old", Some("<Card title='Old'>New</Card>"));

    let tree = app(&[("Card.tsx", "<h1>{title}</h1>"), ("a:b.tsx", "<Card title='Old' />")]);
    let places = ["", "none.tsx:1:1", "Card.tsx:0:0", "Card.tsx:9:9", "Card.tsx:1:1", "a:b.tsx:1:1"];
    assert_eq!(StaticText::find(&tree, "Old", places).unwrap().path.as_str(), "a:b.tsx");
}

#[test]
fn text_is_found_in_html() {
    check("a.html", "<p>Old</p>\né^<p\nid=a> Old </p>", "Old", Some("<p>Old</p>\né<p\nid=a> New </p>"));
    check("a.html", "^<button><b>+</b> Q&amp;A &lt; 1</button>", "Q&A < 1", Some("<button><b>+</b> New</button>"));
    check("a.html", "<ul>^<li>Old</ul>Old", "Old", Some("<ul><li>New</ul>Old"));
}

#[test]
fn ambiguous_or_dynamic_text_is_not_found() {
    for marked in [
        "^<p>{label}</p>",
        "^<p>O{l}d</p>",
        "^<p>Old<br />Old</p>",
        "^<p>{on ? 'Old' : 'Other'}</p>",
        "^<p title='Old'>{label}</p>",
        "^<Card title='Old' label='Old' />",
        "^<Badge variant='Old'>{label}</Badge>",
    ] {
        check(MAIN, marked, "Old", None);
    }
    for marked in
        ["^<p></p><p>Old</p>", "^<img>Old", "^<p>Old<br>Old</p>", "^<p><script>Old</script></p>", "<!-- ^<p>Old -->"]
    {
        check("a.html", marked, "Old", None);
    }
}

#[test]
fn hostile_text_stays_text() {
    let hostile = r#"</p>{alert(1)}<b a='1' b="2"> &amp; \ ${a} `"#;
    for element in ["<p>Old</p>", "<p>{'Old'}</p>", "<A children='Old' />", "<A children=\" Old\" />"] {
        let source = format!("const A = 'p'; export const result = (^{element}).props.children.trim();");
        let source = edit(MAIN, &source, "Old", hostile).unwrap();
        assert_eq!(run(&build(&[(MAIN, &source)]), MAIN), serde_json::Value::from(hostile).to_string());
    }
    assert_eq!(edit("a.html", "^<p>Old</p>", "Old", "<script>&lt;").unwrap(), "<p>&lt;script&gt;&amp;lt;</p>");
}

#[test]
fn the_place_that_compiled_jsx_reports_leads_back_to_its_text() {
    let source = "\u{feff}let a;\r\nexport const result = ['é😀', <p>Old</p>][1];";
    let runtime =
        "export const jsxDEV = (type, props, key, many, at) => `${at.fileName}:${at.lineNumber}:${at.columnNumber}`";
    let files = [(MAIN, source), ("node_modules/react/jsx-dev-runtime.js", runtime)];
    let place = run(&build(&files), MAIN);
    assert_eq!(place, r#""src/main.tsx:2:31""#);
    assert!(StaticText::find(&app(&files), "Old", [place.trim_matches('"')]).is_some());
}
