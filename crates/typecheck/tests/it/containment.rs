//! The compiler is shown the revision and nothing else.

use std::{fs, path::PathBuf};

use crate::support::*;

/// Files beside the cache, whose types would spell out their contents in any message about them.
fn plant(folder: &str) -> PathBuf {
    let folder = SHARED.join(folder);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("index.ts"), "export const value = 'PRIVATE'; export const bad: 'PRIVATE' = 1;").unwrap();
    fs::write(folder.join("global.d.ts"), "declare const planted: 'PRIVATE';").unwrap();
    fs::write(folder.join("script.js"), "export const value = 'PRIVATE';").unwrap();
    fs::write(folder.join("data.json"), r#"{"PRIVATE": 1}"#).unwrap();
    folder
}

fn outside(place: &str, specifier: &str) -> String {
    format!("{place} '{specifier}' leads outside the workspace. The type check reads only the app's own files.")
}

#[tokio::test]
async fn an_import_that_leads_outside_gets_one_diagnostic_whatever_is_there() {
    let absolute = plant("imported").display().to_string();
    let folders = ["../../../../../imported", "@/../../../../../imported", &absolute];
    let specifiers: Vec<_> = ["index", "script.js", "data.json", "index.ts?raw", "absent"]
        .iter()
        .flat_map(|file| folders.map(|folder| format!("{folder}/{file}")))
        .collect();
    let (mut source, mut expected) = (String::new(), Vec::new());
    for (index, specifier) in specifiers.iter().enumerate() {
        source +=
            &format!("import * as m{index:02} from '{specifier}'; m{index:02} satisfies {{ default: string }};\n");
        expected.push(outside(&format!("src/a.ts:{}:22", index + 1), specifier));
    }
    assert_eq!(check(&[("src/a.ts", &source)]).await, expected);
}

#[tokio::test]
async fn however_the_import_is_spelled() {
    plant("spelled");
    let source = r#"export { value } from /* aside */ "../../../../spelled";
export const a: 0 = (await import(`../../../../spelled`)).value;
export const b: 0 = (await import("\x2e./../../../spelled/script.js")).value;
export const c: typeof import("../../../../spelled").value = 0;"#;
    let (folder, script) = ("../../../../spelled", "../../../../spelled/script.js");
    assert_eq!(
        check(&[("a.ts", source)]).await,
        [
            outside("a.ts:1:35", folder),
            outside("a.ts:2:35", folder),
            outside("a.ts:3:35", script),
            outside("a.ts:4:31", folder)
        ]
    );
}

#[tokio::test]
async fn a_reference_that_leads_outside_is_not_followed() {
    let absolute = plant("referred").join("global.d.ts").display().to_string();
    let relative = "../../../../referred/global.d.ts";
    let found = check(&[
        ("a.ts", &format!("/// <reference path=\"{absolute}\" />\nexport const n: 0 = planted;")),
        ("b.d.ts", &format!("/// <reference path='{relative}' />\n/// <reference types='{relative}' />")),
    ])
    .await;
    let unknown = "a.ts:2:21 Cannot find name 'planted'.".to_owned();
    assert_eq!(
        found,
        [outside("a.ts:1:21", &absolute), unknown, outside("b.d.ts:1:21", relative), outside("b.d.ts:2:22", relative)]
    );
}

#[tokio::test]
async fn packages_in_folders_above_and_paths_in_the_tsconfig_are_not_used() {
    let above = plant("node_modules/above").display().to_string();
    let tsconfig = serde_json::json!({
        "files": [format!("{above}/index.ts")],
        "compilerOptions": { "noResolve": false, "paths": { "above": [above] } },
    });
    let source = "export const a: 0 = (await import('above')).value;\nexport * from 'above/script.js';";
    let known = "Check that package.json lists it.";
    assert_eq!(
        check(&[("a.ts", source), ("tsconfig.json", &tsconfig.to_string())]).await,
        [
            format!("a.ts:1:35 Cannot find types for 'above'. {known}"),
            format!("a.ts:2:15 Cannot find types for 'above/script.js'. {known}"),
        ]
    );
}

#[tokio::test]
async fn text_that_only_looks_like_an_import_is_left_alone() {
    let source = r#"// import a from "../../a";
/* import "../../b"; */
export const sample = `
import c from "../../c";`;
export const letters = Array.from("/d");
export const page = <p title='import("/e")'>Copied from "/f"</p>;"#;
    assert_eq!(check(&[("a.tsx", source)]).await, CLEAN);
}
