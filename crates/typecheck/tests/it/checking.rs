//! What is reported, and what is rightly not.

use std::fs;

use flect_protocol::limits::MAX_SOURCE_BYTES;

use crate::support::*;

#[tokio::test]
async fn the_starters_are_clean() {
    let templates = repository().join("crates/workspace/templates");
    for starter in ["expenses", "notes", "tasks"] {
        let mut files = Vec::new();
        for layer in ["base", "shared", "calendar", starter].map(|layer| templates.join(layer)) {
            for file in files_below(&layer) {
                let path = file.strip_prefix(&layer).unwrap().to_str().unwrap().to_owned();
                files.push((path, fs::read_to_string(file).unwrap()));
            }
        }
        let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
        assert!(files.iter().any(|(path, _)| *path == "src/App.tsx"));
        assert_eq!(check(&files).await, CLEAN, "{starter}");
    }
}

#[tokio::test]
async fn errors_are_located_sorted_and_whole() {
    let found = check(&[
        ("src/z (1,2) é.ts", "\u{feff}// first\r\nconst face = '😀'; const n: number = face;"),
        ("src/a.ts", "const a = { b: '' };\nexport const c: { b: number } = a;"),
    ]);
    assert_eq!(
        found.await,
        [
            "src/a.ts:2:14 Type '{ b: string; }' is not assignable to type '{ b: number; }'.\n  \
             Types of property 'b' are incompatible.\n    Type 'string' is not assignable to type 'number'.",
            "src/z (1,2) é.ts:2:26 Type 'string' is not assignable to type 'number'.",
        ]
    );
}

#[tokio::test]
async fn packages_have_their_real_types() {
    let app = "import { useState } from 'react';
import { createRoot } from 'react-dom/client';
import { Check } from 'lucide-react';
import { DynamicIcon } from 'lucide-react/dynamic';
import { z } from 'zod';
useState(0)[1]('');
createRoot(0);
<Check size={[]} />;
<p style={{ position: 'sideways' }} />;
<DynamicIcon name='check' size={[]} />;
<input onChange={(event) => event.target.value} />;";
    let found = check(&[("src/App.tsx", app)]).await;
    let lines: Vec<_> = found.iter().map(|error| error.split(':').nth(1).unwrap()).collect();
    assert_eq!(lines, ["5", "6", "7", "8", "9", "10"], "{found:#?}");
    assert!(found[0].contains("Cannot find types for 'zod'."), "{found:#?}");
}

#[tokio::test]
async fn what_vite_provides_is_declared() {
    let main = "import './index.css';
import styles from './a.module.css';
import logo from '/logo.svg';
import raw from './broken.json?raw';
import url from './a.bin?url';
import data from './data.json';
import { one } from '@/lib/one';
import { two } from '/src/lib';
import { three } from './three.js';
export const texts: string[] = [styles.a, logo, raw, url, data.name, one, two, three, import.meta.env.VITE_NAME];
export const numbers: number[] = [
styles.a,
logo,
data.name,
three,
import.meta.env.DEV];";
    let found = check(&[
        ("src/main.ts", main),
        ("src/vite-env.d.ts", "/// <reference types=\"vite/client\" />\ninterface ImportMetaEnv { VITE_NAME: string }"),
        ("src/lib/one.ts", "export const one = '';"),
        ("src/lib/index.ts", "export const two = '';"),
        ("src/three.js", "export const three = ''; three.nothing;"),
        ("src/data.json", r#"{"name": ""}"#),
        ("src/broken.json", "{"),
        ("public/logo.svg", ""),
    ])
    .await;
    let lines: Vec<_> = found.iter().map(|error| error.split(':').nth(1).unwrap()).collect();
    assert_eq!(lines, ["12", "13", "14", "15", "16"], "{found:#?}");
}

#[tokio::test]
async fn tests_are_checked_too() {
    let test = "import { beforeEach, describe, expect, it, vi, type Mock } from 'vitest';
const double: Mock<(n: number) => number> = vi.fn((n: number) => n * 2);
beforeEach(() => vi.useFakeTimers());
describe.skip('double', () => {
  it.each([[1, 2]])('%i', (n, twice) => expect(double(n)).not.toBe(twice));
  it.each([{ n: 1 }])('$n', async ({ n }) => expect(n).toEqual(expect.any(Number)));
  it('is called', () => expect(double('')).toBe(double.mock.calls[0][0]));
});";
    assert_eq!(
        check(&[("src/a.test.ts", test)]).await,
        ["src/a.test.ts:7:39 Argument of type 'string' is not assignable to parameter of type 'number'."]
    );
}

#[tokio::test]
async fn what_is_not_the_app_is_left_out() {
    let left_out = ["vite.config.ts", "dist/a.ts", "node_modules/a/index.ts", ".storybook/main.ts", "src/unused.js"];
    let files: Vec<_> =
        left_out.into_iter().chain(["main.ts", "src/site.config.ts"]).map(|path| (path, WRONG)).collect();
    let found = check(&files).await;
    let paths: Vec<_> = found.iter().map(|error| error.split(':').next().unwrap()).collect();
    assert_eq!(paths, ["main.ts", "src/site.config.ts"]);
}

#[tokio::test]
async fn the_apps_strictness_is_honoured() {
    let errors = async |configs: &[(&str, &str)]| {
        let source = [("src/a.ts", "export const f = (x) => x;\nconst unused = 1;")];
        let found = check(&[configs, &source].concat()).await;
        found.iter().map(|error| error.split(':').nth(1).unwrap()).collect::<Vec<_>>().join(" ")
    };
    let commented = "\u{feff}{\r\n// ours\r\n\"compilerOptions\": { /* lax */ \"strict\": false, \"noUnusedLocals\": true,\
                     \"exactOptionalPropertyTypes\": true, \"baseUrl\": \".\", \"noCheck\": true, },\r\n}";
    assert_eq!(errors(&[]).await, "1");
    assert_eq!(errors(&[("tsconfig.json", "{ broken")]).await, "1");
    assert_eq!(errors(&[("tsconfig.json", commented)]).await, "2");
    let split = [
        ("tsconfig.json", r#"{"references": [{"path": "./tsconfig.node.json"}, {"path": "./tsconfig.app.json"}]}"#),
        ("tsconfig.node.json", r#"{"include": ["vite.config.ts"]}"#),
        ("tsconfig.app.json", r#"{"extends": "./base", "compilerOptions": {"strict": true}, "include": ["src"]}"#),
        ("base.json", r#"{"extends": "./base", "compilerOptions": {"strict": false, "noUnusedLocals": true}}"#),
    ];
    assert_eq!(errors(&split).await, "1 2");
}

#[tokio::test]
async fn secrets_are_redacted() {
    let source = format!("export const key: 'none' = 'sk-{}';", "a1".repeat(16));
    assert_eq!(
        check(&[("a.ts", &source)]).await,
        ["a.ts:1:14 Type '\"[redacted]\"' is not assignable to type '\"none\"'."]
    );
}

#[tokio::test]
async fn an_oversized_file_is_reported_and_not_read() {
    assert_eq!(
        check(&[("a.ts", &" ".repeat(MAX_SOURCE_BYTES + 1))]).await,
        ["a.ts:1:1 This file is larger than 8 MiB, so its types are not checked."]
    );
}
