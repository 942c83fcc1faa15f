package dev.tidemark.reader.plan;

import dev.tidemark.Api;
import dev.tidemark.format.index.DeletionFile;
import dev.tidemark.format.manifest.DataFile;

import java.util.Optional;

/**
 * A file to read, with its deletion vector if it has one.
 */
@Api
public record SplitFile(String path, DataFile file, Optional<DeletionFile> deletions) {}
