package dev.tidemark.format.schema;

/**
 * How the records of one key become a row.
 */
public enum MergeEngine
{
    DEDUPLICATE,
    FIRST_ROW,
    PARTIAL_UPDATE,
    AGGREGATION,
}
