package dev.tidemark.writer.commit;

import dev.tidemark.Internal;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.TableSchema;

import java.util.List;
import java.util.Optional;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

/**
 * The options that change how the levels of a bucket are read. With deletion vectors, for example, readers skip level 0 and do not merge the other
 * levels, so switching them on over existing files could hide rows or show a key twice. Such a switch is safe once the table is fully compacted.
 */
@Internal
public final class LevelOptions
{
    public static final List<String> KEYS = List.of("deletion-vectors.enabled", "deletion-vectors.merge-on-read", "changelog-producer", "force-lookup");

    private LevelOptions() {}

    /**
     * What would go wrong if the files were read under the options of another schema than their own.
     */
    public static Optional<String> misreading(TableFiles files, TableSchema other)
    {
        TableSchema own = files.schema();
        if (KEYS.stream().allMatch(key -> own.options().get(key).equals(other.options().get(key)))) {
            return Optional.empty();
        }
        MergeOptions before = MergeOptions.of(own);
        MergeOptions after = MergeOptions.of(other);
        boolean switchesVectors = before.deletionVectors() != after.deletionVectors();
        if (own.hasPrimaryKey() && (switchesVectors || (before.lookup() != after.lookup() && after.engine() != MergeEngine.DEDUPLICATE))
                && hasSeveralLevels(files)) {
            return Optional.of("its levels would be merged wrongly");
        }
        if (switchesVectors && before.deletionVectors()
                && files.allIndexes().stream().anyMatch(index -> index.indexType().equals(IndexEntry.DELETION_VECTORS))) {
            return Optional.of("deleted rows would come back");
        }
        if (switchesVectors && !own.hidesLevelZero() && other.hidesLevelZero()
                && files.allFiles().stream().anyMatch(entry -> entry.bucket() >= 0 && entry.file().level() == 0)) {
            return Optional.of("its newest changes would be hidden");
        }
        return Optional.empty();
    }

    private static boolean hasSeveralLevels(TableFiles files)
    {
        return files.allFiles().stream()
                .filter(entry -> entry.file().level() > 0)
                .collect(groupingBy(ManifestEntry::bucketId, mapping(entry -> entry.file().level(), toSet())))
                .values().stream()
                .anyMatch(levels -> levels.size() > 1);
    }
}
