//! The derives and naming that every wire type shares.

/// Declares structs that travel as camelCase JSON and refuse unknown fields.
macro_rules! records {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        $item
    )*};
}

/// Declares enums that travel as a camelCase string.
macro_rules! names {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, ts_rs::TS, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

/// Declares enums that travel as an object with a `type` field.
macro_rules! unions {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS, schemars::JsonSchema)]
        #[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
        $item
    )*};
}

/// Declares numbers that must not be mixed up with each other.
macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize, ts_rs::TS, schemars::JsonSchema)]
        pub struct $name(pub i64);

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

/// Reads `value`, which stands at `path` in what was sent. A refusal names the field at fault.
pub fn decode<T: serde::de::DeserializeOwned>(path: &str, value: serde_json::Value) -> crate::Result<T> {
    let refuse = |inner: &str, fault: &str| {
        let field = [path, inner].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".");
        let separator = if field.is_empty() { "" } else { ": " };
        let message = crate::limits::shorten(&format!("{field}{separator}{}", fault.trim_end_matches('.')), 600);
        crate::Problem::invalid(message + ".", "Correct it and try again.")
    };
    // serde would also take a struct's fields as an array, in order.
    if !value.is_object() {
        return Err(refuse("", "expected a JSON object"));
    }
    serde_path_to_error::deserialize(value)
        .map_err(|error| refuse(error.path().to_string().trim_start_matches('.'), &error.inner().to_string()))
}

/// Leaves one level of a schema in the plain subset that every model takes. An optional field is left out, not null.
pub fn simplify_schema(schema: &mut schemars::Schema) {
    for key in ["$schema", "title", "format"] {
        schema.remove(key);
    }
    if schema.get("minimum").is_some_and(|least| least == 0) {
        schema.remove("minimum");
    }
    if let Some(kind) = schema.get("type").and_then(|kinds| kinds.get(0)).cloned() {
        schema.insert("type".into(), kind);
    }
    if let Some(names) = schema.get_mut("enum").and_then(|names| names.as_array_mut()) {
        names.retain(|name| !name.is_null());
    }
}

pub(crate) use {names, numbers, records, unions};
