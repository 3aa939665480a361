//! Addresses and keys as people write them. Nothing here opens a connection.

use flect_agent::{Endpoint, PROVIDERS};
use flect_protocol::{ErrorCode, Provider::*};

#[test]
fn reads_addresses_as_they_are_written() {
    for (provider, written, base) in [
        (Anthropic, " https://gateway.test/ \n", "https://gateway.test/v1"),
        (Anthropic, "https://gateway.test/anthropic", "https://gateway.test/anthropic/v1"),
        (Anthropic, "https://gateway.test/v1/messages", "https://gateway.test/v1"),
        (Openai, "gateway.test", "https://gateway.test/v1"),
        (Gemini, "http://localhost:9", "http://localhost:9/v1beta"),
        (Gemini, "http://localhost:9/v1/", "http://localhost:9/v1"),
        (Openrouter, "https://gateway.test", "https://gateway.test/api/v1"),
        (Openrouter, "https://gateway.test/api", "https://gateway.test/api/v1"),
        (Ollama, "0.0.0.0", "http://127.0.0.1:11434"),
        (Ollama, "\"0.0.0.0:9\"", "http://127.0.0.1:9"),
        (Ollama, ":9", "http://127.0.0.1:9"),
        (Ollama, "[::]:9", "http://127.0.0.1:9"),
        (Ollama, "::1", "http://[::1]:11434"),
        (Ollama, "box.test", "http://box.test:11434"),
        (Ollama, "box.test:80", "http://box.test"),
        (Ollama, "https://box.test/v1/", "https://box.test"),
        (Lmstudio, "localhost", "http://localhost:1234/v1"),
        (Custom, "192.168.1.5:8080", "http://192.168.1.5:8080/v1"),
        (Custom, "localhost:8080/v1/chat/completions", "http://localhost:8080/v1"),
        (Custom, "https://gateway.test/v1beta/openai/#top", "https://gateway.test/v1beta/openai"),
    ] {
        assert_eq!(Endpoint::new(provider, written, None).unwrap().url(), base, "{written}");
        assert_eq!(Endpoint::new(provider, base, None).unwrap().url(), base, "{base} a second time");
    }
}

#[test]
fn an_empty_address_is_the_default() {
    for known in &PROVIDERS {
        let endpoint = Endpoint::new(known.provider, " ", None).ok();
        assert_eq!(endpoint.as_ref().map(Endpoint::url), known.default_url);
    }
}

#[test]
fn refuses_what_is_no_address_or_no_key_without_repeating_it() {
    let long = format!("http://a.test/{}", "secret".repeat(1000));
    let addresses =
        ["ftp://secret.test", "http://", "a secret", "http://me:secret@a.test", "http://a.test?key=secret", &long];
    let with_address = addresses.map(|address| Endpoint::new(Custom, address, None));
    let with_key = ["secret\nX-Other: 1", "secret…"].map(|key| Endpoint::new(Custom, "a.test", Some(key.into())));
    for problem in with_address.into_iter().chain(with_key).map(Result::unwrap_err) {
        assert_eq!(problem.code, ErrorCode::Invalid);
        assert!(!problem.to_string().contains("secret"));
    }
}

#[test]
fn a_key_is_trimmed_and_never_shown() {
    let with_key = |key: &str| Endpoint::new(Custom, "a.test", Some(key.into())).unwrap();
    assert_eq!(with_key(" sk-secret\n"), with_key("sk-secret"));
    assert_eq!(with_key(" "), Endpoint::new(Custom, "a.test", None).unwrap());
    assert!(!format!("{:#?}", with_key("sk-secret")).contains("secret"));
}
