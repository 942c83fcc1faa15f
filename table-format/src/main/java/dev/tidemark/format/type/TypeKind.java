package dev.tidemark.format.type;

import dev.tidemark.Api;

/**
 * The types without children. STRING is the longest VARCHAR and BYTES the longest VARBINARY.
 */
@Api
public enum TypeKind
{
    BOOLEAN,
    TINYINT,
    SMALLINT,
    INT,
    BIGINT,
    FLOAT,
    DOUBLE,
    DECIMAL,
    CHAR,
    VARCHAR,
    BINARY,
    VARBINARY,
    DATE,
    TIME,
    TIMESTAMP,
    TIMESTAMP_LTZ,
    VARIANT,
}
