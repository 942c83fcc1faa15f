package dev.tidemark.reader.plan;

import com.google.common.base.Suppliers;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestList;
import dev.tidemark.format.row.KeyOrder;
import dev.tidemark.format.schema.ChangelogProducer;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.RebuildRules;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Timeline;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.TupleDomain;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static com.google.common.collect.Iterables.getOnlyElement;

/**
 * Plans the read of an expired snapshot from a tag and the commits since, or refuses it by the rules of {@link RebuildRules}.
 */
final class RebuildPlanner
{
    private final Table table;
    private final TableSchema schema;
    private final Snapshot target;
    private final Optional<Snapshot> base;
    private final Timeline timeline;
    private final BranchScan scan;
    private final ChangelogProducer producer;
    private final MergeOptions merge;
    private final Supplier<Map<BucketId, History>> unfiltered;

    RebuildPlanner(TableState state, TupleDomain<Integer> filter, PlanOptions options)
    {
        this.table = state.table();
        this.schema = state.schema();
        this.target = state.snapshot().orElseThrow();
        this.base = state.replay().orElseThrow().base();
        this.timeline = new Timeline(table);
        this.scan = new BranchScan(table, schema, filter, options);
        this.merge = MergeOptions.of(schema);
        this.producer = ChangelogProducer.of(schema.options());
        this.unfiltered = Suppliers.memoize(() -> histories(new BranchScan(table, schema, TupleDomain.all(), options)));
        if ((options.readOptimized() && schema.hasPrimaryKey()) || state.lowestLevel() > 0 || state.otherBranch().isPresent()) {
            throw refusal("the files of its levels are gone");
        }
    }

    List<Split> plan()
    {
        Map<BucketId, History> histories = histories(scan);
        // Without a changelog producer the manifests are kept, and say which files the snapshot had
        Map<BucketId, List<SplitFile>> listed = producer == ChangelogProducer.NONE ? scan.filesWithoutVectors(target) : Map.of();
        List<Split> splits = new ArrayList<>();
        histories.forEach((bucket, history) -> splits.addAll(splits(bucket, history, listed.getOrDefault(bucket, List.of()))));
        return splits;
    }

    private Map<BucketId, History> histories(BranchScan scan)
    {
        Map<BucketId, History> histories = new LinkedHashMap<>();
        // With whole rows in the changelog the hidden level 0 arrives later through it; otherwise it is part of the input
        base.map(tag -> RebuildRules.holdsImages(schema) ? getOnlyElement(scan.filesInBatches(tag, 0, Integer.MAX_VALUE)) : scan.filesOfAllLevels(tag))
                .ifPresent(files -> files.forEach((bucket, tagged) -> histories.put(bucket, new History(tagged))));
        long lastCompaction = -1;
        for (Snapshot commit : commits()) {
            lastCompaction = commit.commitKind() == CommitKind.COMPACT ? commit.id() : lastCompaction;
            for (Map.Entry<BucketId, List<SplitFile>> added : changesOf(commit).map(scan::addedFiles).orElse(Map.of()).entrySet()) {
                histories.computeIfAbsent(added.getKey(), _ -> new History(List.of())).add(commit.id(), lastCompaction, added.getValue());
            }
        }
        return histories;
    }

    private List<Snapshot> commits()
    {
        List<Snapshot> commits = timeline.commits(base.map(Snapshot::id).orElse(0L), target.id()).toList();
        for (Snapshot commit : commits) {
            if (commit.commitKind() == CommitKind.OVERWRITE) {
                throw refusal("snapshot %s is an overwrite, which leaves no changelog".formatted(commit.id()));
            }
        }
        Stream<TableSchema> schemas = commits.stream().map(Snapshot::schemaId).distinct().map(table.schemas()::get);
        if (!schemas.allMatch(earlier -> RebuildRules.mergeAlike(ReadSupport.withUnreadableColumnsMarked(earlier), schema))) {
            throw refusal("the merge options or column types changed after the last tag");
        }
        return commits;
    }

    private Optional<ManifestList> changesOf(Snapshot commit)
    {
        if (producer == ChangelogProducer.NONE) {
            return Optional.of(commit.deltaManifestList()).filter(_ -> commit.commitKind() == CommitKind.APPEND);
        }
        if (producer == ChangelogProducer.INPUT && commit.changelogManifestList().isEmpty() && commit.commitKind() == CommitKind.APPEND
                && commit.deltaRecordCount().orElse(1) != 0) {
            throw refusal("snapshot %s wrote no changelog".formatted(commit.id()));
        }
        return commit.changelogManifestList();
    }

    private List<Split> splits(BucketId bucket, History history, List<SplitFile> listed)
    {
        List<SplitFile> all = Stream.concat(history.tagged.stream(), history.later.stream()).toList();
        if (!schema.hasPrimaryKey()) {
            return scan.splits(bucket, all);
        }
        Set<String> hidden = Set.of();
        if (producer == ChangelogProducer.NONE) {
            Set<String> kept = all.stream().map(SplitFile::path).collect(toImmutableSet());
            if (!merge.deletionVectors() && listed.stream().map(SplitFile::path).allMatch(kept::contains)) {
                return scan.splits(bucket, listed.stream().filter(file -> file.file().level() > 0 || !schema.hidesLevelZero()).toList());
            }
            if (schema.hidesLevelZero()) {
                hidden = listed.stream().filter(file -> file.file().level() == 0).map(SplitFile::path).collect(toImmutableSet());
            }
        }
        if (!RebuildRules.holdsImages(schema)) {
            // A filter on the key may have left out the retraction that explains why numbers were used again
            if (!history.inCommitOrder && !unfiltered.get().getOrDefault(bucket, history).inCommitOrder) {
                throw refusal("two writers numbered their records of one bucket alike, so the order of commits is not the order of the merge");
            }
            if (!RebuildRules.isRegroupable(schema, history.mayRetract)) {
                throw refusal("what this table's merge gives depends on compactions whose files are gone");
            }
        }
        List<SplitFile> later = without(history.later, hidden);
        List<SplitFile> files = Stream.concat(without(history.tagged, hidden).stream(), later.stream()).toList();
        return files.isEmpty()
                ? List.of()
                : List.of(new Split(table.branch(), bucket.partition(), bucket.bucket(), Split.Mode.REPLAY, files, 0, 1, later.size()));
    }

    private static List<SplitFile> without(List<SplitFile> files, Set<String> paths)
    {
        return files.stream().filter(file -> !paths.contains(file.path())).toList();
    }

    private TrinoException refusal(String reason)
    {
        return timeline.unknownInstant(target.time(), "snapshot %s has expired and cannot be rebuilt, since %s".formatted(target.id(), reason));
    }

    /**
     * The files of one bucket at the tag, and those that commits have added since.
     */
    private final class History
    {
        private final List<SplitFile> tagged;
        private final List<SplitFile> later = new ArrayList<>();
        private final List<DataFile> numbered = new ArrayList<>();
        private long highestNumber = Long.MIN_VALUE;
        private long firstRetraction = Long.MAX_VALUE;
        private boolean mayRetract;
        private boolean inCommitOrder = true;

        History(List<SplitFile> tagged)
        {
            this.tagged = tagged;
            note(0, tagged);
        }

        void add(long commitId, long lastCompaction, List<SplitFile> files)
        {
            // A compaction that drops the newest records of a bucket frees their numbers: retractions, or records that lost to older ones
            boolean mayReuseNumbers = merge.snapshotOrdering()
                    || lastCompaction > (merge.engine() == MergeEngine.FIRST_ROW || !merge.sequenceFields().isEmpty() ? -1 : firstRetraction);
            if (schema.hasPrimaryKey() && !mayReuseNumbers && files.stream().map(SplitFile::file).anyMatch(this::isOvertaken)) {
                inCommitOrder = false;
            }
            later.addAll(files);
            note(commitId, files);
        }

        private void note(long commitId, List<SplitFile> files)
        {
            for (SplitFile file : files) {
                numbered.add(file.file());
                highestNumber = Math.max(highestNumber, file.file().maxSequenceNumber());
                if (file.file().mayHoldRetractions() || file.deletions().isPresent()) {
                    mayRetract |= file.file().mayHoldRetractions();
                    firstRetraction = Math.min(firstRetraction, commitId);
                }
            }
        }

        private boolean isOvertaken(DataFile file)
        {
            KeyOrder order = new KeyOrder(schema.trimmedKey());
            return file.minSequenceNumber() <= highestNumber && numbered.stream().anyMatch(earlier -> earlier.maxSequenceNumber() >= file.minSequenceNumber()
                    && order.compare(earlier.minKey(), file.maxKey()) <= 0
                    && order.compare(file.minKey(), earlier.maxKey()) <= 0);
        }
    }
}
