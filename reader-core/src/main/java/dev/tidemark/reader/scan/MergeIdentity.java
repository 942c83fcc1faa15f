package dev.tidemark.reader.scan;

import dev.tidemark.format.Table;
import dev.tidemark.format.index.DeletionFile;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.plan.Split;

import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * The key under which the result of a merge is cached: everything that the result depends on, so an entry is never stale. A data file is known by
 * its name, which is never reused. The schema is compared by value, because a table that is dropped and created again reuses schema ids.
 */
record MergeIdentity(Place place, Set<FileIdentity> files)
{
    private static final int BYTES_PER_FILE = 512;
    private static final int BYTES_PER_FIELD = 256;

    /**
     * What stays the same while commits add files to a bucket.
     */
    record Place(String location, TableSchema schema, BinaryRow partition, int bucket, int part, int parts, boolean keepRetractions) {}

    record FileIdentity(String path, int level, Optional<DeletionFile> deletions) {}

    static MergeIdentity of(Table table, TableSchema schema, Split split, boolean keepRetractions)
    {
        return new MergeIdentity(
                new Place(table.branchLocation(), schema, split.partition(), split.bucket(), split.part(), split.parts(), keepRetractions),
                split.files().stream()
                        .map(file -> new FileIdentity(file.path(), file.file().level(), file.deletions()))
                        .collect(toImmutableSet()));
    }

    long estimatedBytes()
    {
        return (long) files.size() * BYTES_PER_FILE + (long) place.schema().fields().size() * BYTES_PER_FIELD;
    }
}
