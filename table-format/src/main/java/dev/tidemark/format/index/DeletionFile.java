package dev.tidemark.format.index;

import dev.tidemark.Api;

import java.util.OptionalLong;

/**
 * Where the deletion vector of one data file lies.
 *
 * @param length as the index manifest has it, which differs between the two kinds of vector
 * @param cardinality the number of deleted rows; not recorded before Paimon 1.0
 */
@Api
public record DeletionFile(String path, long offset, long length, OptionalLong cardinality) {}
