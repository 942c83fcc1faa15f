package dev.tidemark.format.schema;

import dev.tidemark.Api;

/**
 * How the records of one key become a row.
 */
@Api
public enum MergeEngine
{
    DEDUPLICATE,
    FIRST_ROW,
    PARTIAL_UPDATE,
    AGGREGATION,
}
