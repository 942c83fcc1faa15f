package dev.tidemark.format.manifest;

import dev.tidemark.Api;

import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * A manifest, as its list describes it. Bounds cover added and deleted files alike.
 */
@Api
public record ManifestFile(
        String fileName,
        long fileSize,
        long addedFiles,
        long deletedFiles,
        ColumnStats partitionStats,
        long schemaId,
        OptionalInt minBucket,
        OptionalInt maxBucket,
        OptionalInt minLevel,
        OptionalInt maxLevel,
        OptionalLong minRowId,
        OptionalLong maxRowId) {}
