CREATE TABLE permissions (
    id INTEGER PRIMARY KEY,
    workspace INTEGER NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    body TEXT NOT NULL -- JSON
) STRICT;

CREATE TABLE connections (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL, -- JSON; the credential is in the keyring
    description TEXT NOT NULL -- JSON: the OpenAPI document, or the list of tools
) STRICT;

CREATE TABLE extensions (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL -- JSON: its manifest, its bundle and the person's decisions
) STRICT;
