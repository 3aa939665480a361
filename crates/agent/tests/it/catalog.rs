//! Listing a provider's models.

use flect_agent::{Endpoint, PROVIDERS, info, list_models, split_model_id};
use flect_protocol::{ErrorCode, Provider};
use serde_json::{Value, json};

use crate::{harness::spawnable, server::Server};

async fn names(provider: Provider, options: Value) -> Vec<String> {
    let server = Server::start(provider, options);
    let models = spawnable(list_models(&server.endpoint())).await.unwrap();
    let name = |id: &str| split_model_id(id).filter(|(found, _)| *found == provider).unwrap().1.to_owned();
    models.iter().map(|model| name(&model.id)).collect()
}

#[tokio::test]
async fn the_usual_variables_lead_to_each_provider() {
    for known in &PROVIDERS {
        assert_eq!(info(known.provider), known);
        let server = Server::start(known.provider, json!({}));
        let url = server.env[known.url_variable.unwrap()].as_str().unwrap();
        let key = known.key_variables.iter().find_map(|name| server.env[name].as_str().map(str::to_owned));
        let models = list_models(&Endpoint::new(known.provider, url, key).unwrap()).await.unwrap();
        assert_eq!((models.len(), &models[0].id), (1, &format!("{}/{}", known.slug, server.model)));
    }
}

#[tokio::test]
async fn lists_only_models_that_can_build_with_the_best_first() {
    let no_tools = json!({ "name": "plain", "tools": false });
    let vectors = json!({ "name": "vectors", "embedding": true });
    for (provider, best_first, unusable) in [
        (
            Provider::Anthropic,
            vec![
                "claude-sonnet-5",
                "claude-sonnet-4-5-20250929",
                "claude-sonnet-4-20250514",
                "claude-opus-4-1",
                "claude-haiku-5",
            ],
            vec![],
        ),
        (
            Provider::Openai,
            vec!["gpt-5.2", "gpt-5", "gpt-5-2025-08-07", "gpt-4.1", "gpt-4o", "gpt-5.2-pro", "gpt-5.2-mini", "o3"],
            ["text-embedding-3-small", "whisper-1", "dall-e-3", "gpt-image-1", "gpt-4o-realtime-preview", "tts-1"]
                .map(Value::from)
                .into(),
        ),
        (
            Provider::Gemini,
            vec!["gemini-3-pro-preview", "gemini-3-flash", "gemini-2.5-pro", "gemini-3-flash-lite"],
            vec![vectors.clone(), json!("gemini-2.5-flash-image"), json!("gemma-3-27b-it")],
        ),
        (
            Provider::Openrouter,
            vec!["anthropic/claude-sonnet-4.5", "openai/gpt-5", "acme/other"],
            vec![no_tools.clone()],
        ),
        (
            Provider::Ollama,
            vec!["qwen3-coder:30b", "llama3.1:70b", "qwen3:0.6b", "big-coder:480b-cloud"],
            vec![no_tools, vectors.clone()],
        ),
        (Provider::Lmstudio, vec!["qwen/qwen3-coder-30b", "openai/gpt-oss-20b"], vec![vectors]),
    ] {
        let models: Vec<_> = unusable.into_iter().chain(best_first.iter().rev().map(|name| json!(name))).collect();
        assert_eq!(names(provider, json!({ "models": models })).await, best_first);
    }
}

#[tokio::test]
async fn a_custom_server_keeps_its_order() {
    let models = json!({ "models": ["nomic-embed-text", "tiny", "claude-sonnet-5", "tiny"] });
    assert_eq!(names(Provider::Custom, models).await, ["tiny", "claude-sonnet-5"]);
}

#[tokio::test]
async fn older_servers_and_gateways_still_list_their_models() {
    for (provider, path) in
        [(Provider::Lmstudio, "/api/v0/models"), (Provider::Ollama, "/api/show"), (Provider::Openrouter, "/api/v1/key")]
    {
        assert_eq!(names(provider, json!({ "models": ["one"], "without": [path] })).await, ["one"]);
    }
}

#[tokio::test]
async fn a_wrong_address_is_explained() {
    let server = Server::start(Provider::Custom, json!({}));
    let endpoint = Endpoint::new(Provider::Custom, &format!("{}/elsewhere", server.url), None).unwrap();
    let problem = list_models(&endpoint).await.unwrap_err();
    assert_eq!(problem.code, ErrorCode::NotFound);
    assert!(problem.help.contains("address"));
}

/// Proxy variables belong to a whole process, so another test is run again in one of its own.
#[test]
fn loopback_is_reached_without_the_proxy() {
    let refusing_proxy = Server::start(Provider::Custom, json!({ "key": "unknown to the client" }));
    let proxy_url = refusing_proxy.url.trim_end_matches("/v1");
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "catalog::the_usual_variables_lead_to_each_provider"])
        .envs(["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, proxy_url)))
        .env_remove("no_proxy")
        .env_remove("NO_PROXY")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{report}");
}
