package dev.tidemark.format.manifest;

import dev.tidemark.Api;
import dev.tidemark.format.row.BinaryRow;

/**
 * One bucket of one partition: the unit within which records are merged.
 */
@Api
public record BucketId(BinaryRow partition, int bucket) {}
