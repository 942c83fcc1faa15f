package dev.tidemark.writer;

import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.TableFiles;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds who wrote the rows that a compaction is about to show. With deletion vectors or {@code first-row}, readers see a row only once it has
 * left level 0. The history then has the change under the compaction's commit, which should name the writer and not the job that compacted.
 */
final class HiddenWrites
{
    private static final int MAX_NAMES = 10;

    private HiddenWrites() {}

    /**
     * Several writers are listed with commas. Empty if no row is hidden, if a commit that wrote one has expired, or if there are too many writers.
     */
    static Optional<Authorship> authorOf(Table table, TableFiles base, List<CommitMessage> compactions)
    {
        if (!base.schema().hidesLevelZero()) {
            return Optional.empty();
        }
        Set<String> unclaimed = compactions.stream()
                .flatMap(message -> message.compaction().removed().stream())
                .filter(file -> file.level() == 0)
                .map(DataFile::fileName)
                .collect(Collectors.toCollection(HashSet::new));
        Set<Authorship> authors = new HashSet<>();
        for (long id = base.snapshotId(); !unclaimed.isEmpty(); id--) {
            Optional<Snapshot> commit = table.snapshots().find(id);
            if (commit.isEmpty()) {
                return Optional.empty();
            }
            for (ManifestEntry entry : table.manifests().entries(commit.get().deltaManifestList())) {
                if (unclaimed.remove(entry.file().fileName())) {
                    authors.add(Authorship.of(commit.get()));
                }
            }
        }
        if (authors.size() <= 1) {
            return authors.stream().findAny();
        }
        List<String> names = authors.stream().map(Authorship::author).distinct().sorted().toList();
        return Optional.of(new Authorship(String.join(", ", names), Optional.empty())).filter(_ -> names.size() <= MAX_NAMES);
    }
}
