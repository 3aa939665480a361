CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL -- JSON
) STRICT;

CREATE TABLE workspaces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT, -- NULL until the person, or their first message, names it
    folder TEXT UNIQUE, -- NULL for an app that lives in the data folder
    opened INTEGER NOT NULL, -- rises each time a workspace is opened
    trashed INTEGER NOT NULL DEFAULT 0,
    draft TEXT NOT NULL DEFAULT ''
) STRICT;

CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace INTEGER NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    revision INTEGER NOT NULL,
    at_ms INTEGER NOT NULL,
    bookmarked INTEGER NOT NULL DEFAULT 0,
    undone INTEGER NOT NULL DEFAULT 0,
    target INTEGER, -- for an undo or a redo, the entry that it took away or brought back
    changed_data INTEGER NOT NULL DEFAULT 0,
    snapshot TEXT -- the app's data when the next entry began
) STRICT;
CREATE INDEX entries_by_workspace ON entries (workspace, id);
CREATE INDEX entries_by_kind ON entries (workspace, kind, undone, id);

CREATE TABLE revisions (
    workspace INTEGER NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    number INTEGER NOT NULL,
    commit_id TEXT NOT NULL,
    entry INTEGER NOT NULL,
    branch TEXT, -- HEAD of the person's own repository, if the folder is in one
    on_disk INTEGER NOT NULL, -- 0 while the folder may lack some of this revision's files
    good INTEGER NOT NULL DEFAULT 0, -- it has rendered
    PRIMARY KEY (workspace, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX revisions_by_entry ON revisions (entry);

CREATE TABLE app_data (
    workspace INTEGER NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (workspace, key)
) STRICT;

CREATE TABLE snapshots (
    workspace INTEGER NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    digest TEXT NOT NULL,
    data TEXT NOT NULL, -- a JSON object of keys and values
    PRIMARY KEY (workspace, digest)
) STRICT;

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace INTEGER NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    notes TEXT -- JSON: what a turn leaves for the next one
) STRICT;
CREATE INDEX conversations_by_workspace ON conversations (workspace, id);

-- What the person sees.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    body TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX messages_by_conversation ON messages (conversation, id);

-- What the model sees.
CREATE TABLE transcript (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    audience TEXT, -- the one context that holds it; NULL for the person's own words, which all hold
    item TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX transcript_by_conversation ON transcript (conversation, id);
