package dev.tidemark.writer.commit;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.Snapshot;
import io.trino.spi.TrinoException;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Finds who wrote the rows that a compaction is about to show. With deletion vectors or {@code first-row}, readers see a row only once it has
 * left level 0. The history then has the change under the compaction's commit, which must name the writer and not whoever compacted.
 */
final class HiddenWrites
{
    private static final int MAX_NAMES = 10;

    private HiddenWrites() {}

    /**
     * The names of the files that these compactions bring into view.
     */
    static Set<String> shownBy(TableSchema schema, List<CommitMessage> compactions)
    {
        return compactions.stream()
                .flatMap(message -> message.compaction().removed().stream())
                .filter(file -> file.level() == 0 && schema.hidesLevelZero())
                .map(DataFile::fileName)
                .collect(toImmutableSet());
    }

    /**
     * Several writers are listed with commas. Empty if a commit that added one of the files has expired, or if there are too many writers.
     */
    static Optional<Authorship> authorOf(Table table, long latestId, Set<String> fileNames)
    {
        Set<String> unclaimed = new HashSet<>(fileNames);
        Set<Authorship> authors = new HashSet<>();
        try {
            for (long id = latestId; !unclaimed.isEmpty(); id--) {
                Snapshot commit = table.snapshots().get(id);
                for (ManifestEntry entry : table.manifests().entries(commit.deltaManifestList())) {
                    if (unclaimed.remove(entry.file().fileName())) {
                        authors.add(Authorship.of(commit));
                    }
                }
            }
        }
        catch (TrinoException e) {
            if (Storage.isMissingFile(e)) {
                return Optional.empty();
            }
            throw e;
        }
        if (authors.size() == 1) {
            return authors.stream().findAny();
        }
        List<String> names = authors.stream().map(Authorship::author).distinct().sorted().toList();
        return Optional.of(new Authorship(String.join(", ", names), Optional.empty())).filter(_ -> names.size() <= MAX_NAMES);
    }
}
