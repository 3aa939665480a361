//! Runs an app's tests: the same files, built behind a page that loads the test files in place of the app.

use std::{sync::Arc, time::Duration};

use flect_compiler::{Compiler, HOME_PAGE, Outcome};
use flect_protocol::{CheckResult, Question, Result, TestReport, Tree, WorkspacePath};
use flect_workspace::{Head, file};
use tokio::task::block_in_place;

use crate::{Show, Stage, page::diagnose};

const PATIENCE: Duration = Duration::from_secs(60);
const VITEST: &str = "export const { describe, suite, test, it, expect, assert, vi, \
    beforeAll, afterAll, beforeEach, afterEach } = globalThis.__flectVitest;";

impl Stage {
    pub async fn run_tests(&self, Head { revision, tree }: Head) -> Result<CheckResult> {
        let Some(tree) = with_test_page(tree)? else {
            return Ok(CheckResult {
                summary: "There are no *.test.ts or *.test.tsx files.".into(),
                ..CheckResult::new(revision, Vec::new())
            });
        };
        let build = match block_in_place(|| Compiler::new(Arc::clone(&self.context)).build(&tree)) {
            Outcome::Ready(build) => build,
            Outcome::Broken(diagnostics) => return Ok(CheckResult::new(revision, diagnostics)),
            Outcome::Empty => return Ok(CheckResult::new(revision, Vec::new())),
        };
        let canvas = self.test_canvas(Show::new(revision, Arc::clone(&build))).await?;
        let _closing = Closing(self);
        let TestReport { passed, skipped, failures } = canvas.ask(Question::RunTests, PATIENCE).await?.read()?;
        let summary = format!("{passed} passed, {} failed, {skipped} skipped.", failures.len());
        let diagnostics = block_in_place(|| failures.iter().map(|failure| diagnose(&build, failure)).collect());
        Ok(CheckResult { summary, ..CheckResult::new(revision, diagnostics) })
    }
}

/// Ends the tests' process however the check ends.
struct Closing<'a>(&'a Stage);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        self.0.close_hidden();
    }
}

fn with_test_page(mut tree: Tree) -> Result<Option<Tree>> {
    let is_test = |path: &&WorkspacePath| {
        path.rsplit_once('.').is_some_and(|(stem, ending)| {
            matches!(ending, "ts" | "tsx" | "js" | "jsx") && (stem.ends_with(".test") || stem.ends_with(".spec"))
        })
    };
    let loader = |path: &WorkspacePath| {
        format!("{}: () => import({}),\n", serde_json::json!(path), serde_json::json!(format!("/{path}")))
    };
    let loaders: String = tree.keys().filter(is_test).map(loader).collect();
    if loaders.is_empty() {
        return Ok(None);
    }
    let files = [
        (HOME_PAGE, "<!doctype html><hr><script type=\"module\" src=\"/node_modules/tests.js\"></script>".to_owned()),
        ("node_modules/tests.js", format!("globalThis.__flectTestFiles = {{\n{loaders}}};")),
        ("node_modules/vitest.js", VITEST.to_owned()),
    ];
    for (path, text) in files {
        tree.insert(WorkspacePath::new(path)?, file(text.into()));
    }
    Ok(Some(tree))
}
