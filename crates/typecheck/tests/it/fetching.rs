//! What is downloaded, when, and what is trusted afterwards.

use std::fs;

use flect_protocol::ErrorCode;

use crate::support::*;

#[tokio::test]
async fn fetches_only_what_the_tree_needs_and_only_once() {
    let (mut stand_in, folder) = (StandIn::start(), tempfile::tempdir().unwrap());
    let checker = checker(folder.path(), &folder.path().join("store"), &stand_in.url);
    let errors = async |path: &str, text: &str| checker.check(&tree(&[(path, text)]), None).await.unwrap().len();

    assert_eq!(errors("src/a.jsx", "import 'react'; <p />.nothing").await, 0);
    assert_eq!(errors("vite.config.ts", WRONG).await, 0);
    assert_eq!(stand_in.fetched(), CLEAN);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);

    assert_eq!(errors("a.ts", WRONG).await, 1);
    assert_eq!(stand_in.fetched(), ["typescript"]);
    assert_eq!(errors("a.tsx", "<p />").await, 0);
    assert_eq!(stand_in.fetched(), ["@types/react", "csstype", "typescript"]);
    assert_eq!(errors("a.ts", "import 'react-dom/client'; import 'lucide-react';").await, 0);
    assert_eq!(stand_in.fetched(), ["@types/react", "@types/react-dom", "csstype", "lucide-react", "typescript"]);
}

#[tokio::test]
async fn a_registry_without_the_compiler_is_a_problem() {
    let (stand_in, folder) = (StandIn::start(), tempfile::tempdir().unwrap());
    let checker = checker(folder.path(), folder.path(), &format!("{}empty/", stand_in.url));
    let problem = checker.check(&tree(&[("a.ts", "")]), None).await.unwrap_err();
    assert_eq!(problem.code, ErrorCode::NotFound);
    assert!(problem.message.contains("@typescript/typescript-"), "{problem}");
}

#[tokio::test]
async fn a_changed_compiler_is_replaced_before_it_can_run() {
    let (cache, wrong) = (tempfile::tempdir().unwrap(), tree(&[("a.ts", WRONG)]));
    let checker = offline_checker(cache.path()).await;
    assert_eq!(checker.check(&wrong, None).await.unwrap().len(), 1);

    let compiler = files_below(cache.path()).into_iter().find(|path| path.ends_with("lib/tsc")).unwrap();
    fs::write(compiler, "#!/bin/sh\nexit 0\n").unwrap();
    assert_eq!(checker.check(&wrong, None).await.unwrap().len(), 1);

    fs::remove_dir_all(cache.path()).unwrap();
    assert_eq!(checker.check(&wrong, None).await.unwrap().len(), 1);
}
