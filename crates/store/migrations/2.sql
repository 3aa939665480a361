-- The version that Flect chose for a package, where no lock file did. A row is never changed.
CREATE TABLE pins (
    workspace INTEGER NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    wanted TEXT NOT NULL, -- name@range
    release TEXT NOT NULL, -- JSON: its name, version and digest
    PRIMARY KEY (workspace, wanted)
) STRICT, WITHOUT ROWID;
