use std::{fs, path::Path};

use flect_protocol::Starter;
use flect_workspace::Catalog;

use crate::support::{MAIN, app, build, compiler, compiler_on, css_of, faults_of, ready, run, toolchain};

#[test]
fn the_starters_compile_and_an_invented_icon_does_not() {
    let home = tempfile::tempdir().unwrap();
    let database = flect_store::Database::open(&home.path().join("flect.db")).unwrap();
    let catalog = Catalog::new(home.path().to_owned(), database);
    let mut compiler = compiler();
    for starter in [Starter::Tasks, Starter::Notes, Starter::Expenses] {
        let workspace = catalog.load(catalog.create(None).unwrap()).unwrap();
        catalog.start_from(&workspace, starter).unwrap();
        let css = css_of(&ready(compiler.build(&workspace.head().tree)));
        assert!(css.contains(".text-muted-foreground {") && !css.contains("@apply"), "{starter:?}");
    }
    let faults =
        faults_of(compiler.build(&app(&[(MAIN, "import { Check, Trashcan } from 'lucide-react'; Check, Trashcan")])));
    let expected = "src/main.tsx:1:17 Link lucide-react has no export Trashcan. Did you mean Trash";
    assert!(faults.len() == 1 && faults[0].starts_with(expected), "{faults:?}");
}

#[test]
fn a_commonjs_package_is_imported_in_every_way() {
    let main = "import React, { useState } from 'react'; import * as all from 'react';
        export const result = [typeof useState, React.useState === all.useState, React.isValidElement(<p />)];";
    assert_eq!(run(&build(&[(MAIN, main)]), MAIN), r#"["function",true,true]"#);
}

fn script_with_cache(cache: &Path) -> String {
    let mut compiler = compiler_on(toolchain(cache));
    ready(compiler.build(&app(&[(MAIN, "import 'react'")]))).script()
}

#[test]
fn a_kept_module_is_reused_and_a_corrupt_one_is_made_again() {
    let cache = tempfile::tempdir().unwrap();
    let first = script_with_cache(cache.path());
    let path = fs::read_dir(cache.path().join("derived")).unwrap().map(|entry| entry.unwrap().path());
    let path = path.into_iter().find(|path| path.to_string_lossy().contains(".unit")).unwrap();
    let kept = fs::read_to_string(&path).unwrap();

    fs::write(&path, kept.replace("useSyncExternalStore", "from_the_cache")).unwrap();
    assert!(script_with_cache(cache.path()).contains("from_the_cache"));
    for corrupt in [&kept[..kept.len() / 2], "", "{}"] {
        fs::write(&path, corrupt).unwrap();
        assert!(script_with_cache(cache.path()) == first && fs::read_to_string(&path).unwrap() == kept);
    }
}

#[test]
fn one_icon_does_not_bring_the_others() {
    let script = build(&[(MAIN, "import { Check } from 'lucide-react'; console.log(Check)")]).script();
    assert!(script.contains("/icons/check.") && !script.contains("/icons/trash."));
}
