//! Judges models by name. The rules read families and versions, so that a new release ranks well without a change.

use flect_protocol::Provider;
use genai::adapter::AdapterKind;

/// Words that mark a model as made for something other than chat, on any server.
const OTHER_JOBS: [&str; 14] = [
    "embed",
    "embedding",
    "embeddings",
    "rerank",
    "reranker",
    "whisper",
    "tts",
    "transcribe",
    "audio",
    "realtime",
    "moderation",
    "dall",
    "image",
    "sora",
];
const OPENAI_WITHOUT_TOOLS: [&str; 8] =
    ["instruct", "search", "davinci", "babbage", "chatgpt", "computer-use", "o1-mini", "gpt-3.5"];
const GEMINI_WITHOUT_TOOLS: [&str; 9] =
    ["gemma", "learnlm", "aqa", "banana", "lyria", "robotics", "computer-use", "research", "-live"];
const SMALL: [&str; 4] = ["mini", "nano", "lite", "haiku"];

pub(super) fn is_for_chat(provider: Provider, name: &str) -> bool {
    let name = name.to_lowercase();
    let has_any = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let unusable = match provider {
        Provider::Openai => has_any(&OPENAI_WITHOUT_TOOLS) || name.ends_with("chat-latest"),
        Provider::Gemini => {
            has_any(&GEMINI_WITHOUT_TOOLS) || matches!(AdapterKind::from_model(&name), Ok(AdapterKind::GeminiIx))
        }
        _ => false,
    };
    !unusable && !words(&name).any(|word| OTHER_JOBS.contains(&word))
}

/// Higher is a better default for building apps: able, yet neither the slowest nor the dearest.
pub(super) fn rank(provider: Provider, name: &str) -> [u32; 5] {
    let name = name.to_lowercase();
    let has = |wanted: &str| words(&name).any(|word| word == wanted);
    if matches!(provider, Provider::Ollama | Provider::Lmstudio) {
        return [u32::from(name.contains("coder") || has("devstral")), billions(&name), 0, 0, 0];
    }
    let family = match () {
        _ if SMALL.into_iter().any(has) => 1,
        _ if has("sonnet") => 6,
        _ if has("opus") => 5,
        _ if has("gpt") && !has("pro") && !has("oss") => 4,
        _ if has("gemini") => 3,
        _ if has("claude") || has("gpt") => 2,
        _ => return [0; 5],
    };
    let (major, minor) = version(&name);
    // Among equals the shortest name is the alias that follows updates.
    [family, major, minor, u32::from(has("pro")), u32::MAX - name.len() as u32]
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_ascii_alphanumeric())
}

/// Reads `4-5`, `4.5` and `4o`, and takes no part of a date for a version.
fn version(name: &str) -> (u32, u32) {
    let number = |word: &str| word.trim_end_matches('o').parse::<u32>().ok().filter(|number| *number < 100);
    let mut from_version = words(name).skip_while(|word| !word.starts_with(|letter: char| letter.is_ascii_digit()));
    let major = from_version.next().and_then(number);
    (major.unwrap_or(0), major.and(from_version.next().and_then(number)).unwrap_or(0))
}

/// The size in a name such as `qwen3:30b`, rounded down.
fn billions(name: &str) -> u32 {
    let size = |part: &str| part.strip_suffix('b')?.parse::<f32>().ok();
    name.split([':', '-', '_', '/']).find_map(size).unwrap_or_default() as u32
}
