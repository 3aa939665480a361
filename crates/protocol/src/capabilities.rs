//! What reaches beyond Flect: connections to other services, the person's permissions, and extensions.

use crate::{
    Json, KeySource, Problem, Role,
    wire::{names, numbers, records, unions},
};

numbers! {
    DecisionId;
}

names! {
    pub enum Effect {
        Read,
        Write,
    }

    pub enum ScopeKind {
        /// One operation of a product.
        Operation,
        /// Every address with one scheme, host and port.
        Origin,
        /// One tool of a trusted extension.
        Tool,
    }

    pub enum PermissionState {
        Requested,
        Granted,
        Denied,
        Expired,
        Revoked,
    }

    pub enum Span {
        Once,
        UntilQuit,
        Always,
    }

    pub enum Asker {
        App,
        Agent,
        Outside,
        Extension,
    }

    pub enum ConnectionKind {
        /// A product that an OpenAPI document describes.
        OpenApi,
        /// A product whose operations are an MCP server's tools.
        Mcp,
        /// An MCP server whose tools are the agent's: a trusted extension.
        Tools,
    }

    pub enum ExtensionChange {
        Pin,
        Unpin,
        Fork,
        Update,
        AcceptUpdate,
        RejectUpdate,
        Remove,
    }
}

records! {
    pub struct Scope {
        pub kind: ScopeKind,
        pub name: String,
        pub effect: Effect,
    }

    /// It never holds what was sent or received.
    pub struct Permission {
        pub id: DecisionId,
        pub scope: Scope,
        /// What the scope allows, in its provider's words.
        pub title: String,
        pub asker: Asker,
        pub state: PermissionState,
        pub span: Option<Span>,
        pub at_ms: i64,
    }

    /// A question for the person.
    pub struct PermissionRequest {
        pub permission: Permission,
        /// How long it can be granted for.
        pub spans: Vec<Span>,
        /// For a write, what would be sent.
        pub detail: Option<String>,
    }

    pub struct Permissions {
        pub permissions: Vec<Permission>,
    }

    pub struct Connection {
        pub name: String,
        pub kind: ConnectionKind,
        /// Where calls and the credential go: an address, or a command.
        pub target: String,
        pub operations: usize,
        pub key: Option<KeySource>,
        /// For a trusted extension, the roles that it is on for.
        pub roles: Vec<Role>,
    }

    pub struct Connections {
        pub connections: Vec<Connection>,
    }

    pub struct Operation {
        /// A product's is `NAME.OPERATION`. The others start with `tool:` or `extension:`.
        pub id: String,
        pub title: String,
        pub effect: Effect,
        /// The agent's roles that may call it.
        pub roles: Vec<Role>,
        /// A TypeScript type, as is `output`.
        pub input: String,
        pub output: String,
    }

    pub struct Operations {
        pub operations: Vec<Operation>,
        pub omitted: usize,
    }

    pub struct Invoked {
        pub result: Json,
    }

    #[derive(Copy)]
    pub struct ExtensionLimits {
        pub time_ms: u32,
        pub memory_mib: u32,
    }

    pub struct Provenance {
        pub author: String,
        /// Where its source can be read.
        pub source: String,
    }

    /// An extension's extension.json.
    pub struct ExtensionManifest {
        pub format: u32,
        pub id: String,
        pub version: String,
        pub description: String,
        /// Its input, as a TypeScript type.
        pub input: String,
        pub roles: Vec<Role>,
        /// The operations that it may call, and the origins that it may read.
        pub capabilities: Vec<String>,
        pub limits: ExtensionLimits,
        /// `sha256-` and the Base64 digest of bundle.js.
        pub digest: String,
        pub provenance: Provenance,
    }

    pub struct Extension {
        pub manifest: ExtensionManifest,
        /// The roles that it is on for.
        pub enabled: Vec<Role>,
        pub pinned: bool,
        /// Where updates come from. The example has none.
        pub folder: Option<String>,
        /// An update that asks for more, and waits for the person.
        pub update: Option<ExtensionManifest>,
        /// In a row.
        pub failures: u32,
    }

    pub struct Extensions {
        pub extensions: Vec<Extension>,
    }
}

unions! {
    /// What a page asks of the broker. Bytes are in Base64.
    pub enum Call {
        Invoke { operation: String, #[ts(type = "unknown")] input: serde_json::Value },
        Fetch { method: String, url: String, headers: Vec<(String, String)>, body: String },
        Socket { url: String, protocols: Vec<String> },
    }

    /// One part of an answer, or of what a page sends to its socket.
    pub enum CallStep {
        Value { #[ts(type = "unknown")] value: serde_json::Value },
        Head { status: u16, url: String, headers: Vec<(String, String)> },
        Bytes { base64: String },
        Text { text: String },
        /// The page has taken in one step, and has room for another.
        Taken,
        End { code: Option<u16>, reason: String },
        Failed { problem: Problem },
    }
}
