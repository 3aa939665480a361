//! What a build may have from outside its revision.

use flect_protocol::WorkspacePath;

use crate::support::*;

#[test]
fn only_vite_values_are_read_and_a_later_file_wins() {
    let base = "\u{feff}VITE_A=one # note\r\nHOST: api.test\r\nexport VITE_B = \"two\\nlines # kept\"\r\n# VITE_C=off\r\n\
        VITE_D='${VITE_A}/$HOST/${PATH:-none}/\\$5'\r\nVITE_E=base\r\nVITE_F=";
    let app = App::with(&[(".env", base), (".env.local", "VITE_E=local"), (".env.production", "VITE_A=built")]);
    let read = |production| format!("{:?}", app.surroundings.variables("", production));
    let rest = r#""VITE_B": "two\nlines # kept", "VITE_D": "one/api.test/none/$5", "VITE_E": "local", "VITE_F": ""}"#;
    assert_eq!([read(false), read(true)], ["one", "built"].map(|a| format!(r#"{{"VITE_A": "{a}", {rest}"#)));
}

#[test]
fn an_ignored_file_can_be_used_only_where_the_browsers_files_are() {
    let paths = ["src/made.gen.ts", "public/made.gen.json", "notes.gen.txt", "src/.env.gen.x", "src/a.gen.pem"];
    let home = Home::with(&[(".gitignore", "*.gen.*"), ("src/kept.ts", "")]);
    paths.iter().for_each(|path| home.save(path, "text"));
    std::os::unix::fs::symlink("../notes.gen.txt", home.project.join("src/link.gen.txt")).unwrap();
    let app = home.open();
    let can_use = |path: &&str| app.surroundings.ignored_file(&WorkspacePath::new(path).unwrap()).is_some();
    let usable: Vec<_> = paths.into_iter().chain(["src/link.gen.txt", "src/kept.ts"]).filter(can_use).collect();
    assert_eq!(usable, paths[..2]);
}
