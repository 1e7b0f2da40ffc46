-- What the catalog adds to the rulebook of the spirule that wrote it, compiled. At most one row.
CREATE TABLE overlays (
    built_in TEXT NOT NULL, -- the digest of that rulebook
    packed   BLOB NOT NULL  -- empty if the catalog adds nothing
) STRICT;
