-- One row. `format` is the version of the fingerprints and of the derived checks' language.
CREATE TABLE meta (
    format  INTEGER NOT NULL,
    digest  TEXT NOT NULL,
    grammar TEXT NOT NULL
) STRICT;

CREATE TABLE documents (
    key     INTEGER PRIMARY KEY,
    name    TEXT NOT NULL UNIQUE,
    kind    TEXT NOT NULL,
    retired TEXT NOT NULL -- here and below, a list is separated by spaces
) STRICT;

-- A column named `editions` is a set: bit n stands for the document's edition at position n.
CREATE TABLE editions (
    document INTEGER NOT NULL REFERENCES documents,
    position INTEGER NOT NULL,
    name     TEXT NOT NULL,
    date     TEXT,
    url      TEXT NOT NULL,
    PRIMARY KEY (document, position)
) STRICT;

CREATE TABLE sentences (
    key      INTEGER PRIMARY KEY,
    document INTEGER NOT NULL REFERENCES documents,
    id       TEXT NOT NULL UNIQUE,
    aliases  TEXT NOT NULL
) STRICT;

CREATE TABLE wordings (
    key         INTEGER PRIMARY KEY,
    sentence    INTEGER NOT NULL REFERENCES sentences,
    editions    INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    section     TEXT NOT NULL,
    anchor      TEXT NOT NULL,
    force       TEXT NOT NULL,
    derived     TEXT,
    text        TEXT
) STRICT;
CREATE INDEX wordings_by_sentence ON wordings (sentence);

CREATE VIRTUAL TABLE wordings_search USING fts5 (
    section, text, content = wordings, content_rowid = key, tokenize = porter
);

CREATE TABLE entries (
    document     INTEGER NOT NULL REFERENCES documents,
    editions     INTEGER NOT NULL,
    kind         TEXT NOT NULL,
    name         TEXT NOT NULL,
    value        INTEGER NOT NULL,
    capabilities TEXT NOT NULL,
    extensions   TEXT NOT NULL,
    since        INTEGER, -- major * 256 + minor
    until        INTEGER
) STRICT;

CREATE TABLE enables (
    document   INTEGER NOT NULL REFERENCES documents,
    editions   INTEGER NOT NULL,
    name       TEXT NOT NULL,
    enabled_by TEXT NOT NULL
) STRICT;
