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

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Plans the read of an expired snapshot from a tag and the commits since, or refuses it by the rules of {@link RebuildRules}.
 */
final class RebuildPlanner
{
    private final Table table;
    private final TableSchema schema;
    private final Optional<Snapshot> base;
    private final Timeline timeline;
    private final BranchScan scan;
    private final ChangelogProducer producer;
    private final MergeOptions merge;
    private final Supplier<Histories> filtered;
    private final Supplier<Histories> unfiltered;
    private Snapshot target;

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
        this.filtered = Suppliers.memoize(() -> new Histories(scan));
        this.unfiltered = Suppliers.memoize(() -> new Histories(new BranchScan(table, schema, TupleDomain.all(), options)));
        if ((options.readOptimized() && schema.hasPrimaryKey()) || state.lowestLevel() > 0 || state.otherBranch().isPresent()) {
            throw refusal("the files of its levels are gone");
        }
    }

    /**
     * Moves on to a later commit that starts from the same tag. The commits that were read for the earlier one are not read again.
     */
    RebuildPlanner advancedTo(Snapshot later)
    {
        checkArgument(later.id() >= target.id(), "cannot go back to snapshot %s", later.id());
        target = later;
        return this;
    }

    List<Split> plan()
    {
        Map<BucketId, History> histories = filtered.get().upToTarget();
        // Without a changelog producer the manifests are kept, and say which files the snapshot had
        Map<BucketId, List<SplitFile>> listed = producer == ChangelogProducer.NONE ? scan.filesWithoutVectors(target) : Map.of();
        List<Split> splits = new ArrayList<>();
        histories.forEach((bucket, history) -> splits.addAll(splits(bucket, history, listed.getOrDefault(bucket, List.of()))));
        return splits;
    }

    private void checkLeadsOn(Snapshot commit)
    {
        if (commit.commitKind() == CommitKind.OVERWRITE) {
            throw refusal("snapshot %s is an overwrite, which leaves no changelog".formatted(commit.id()));
        }
        if (commit.schemaId() != schema.id()
                && !RebuildRules.mergeAlike(ReadSupport.withUnreadableColumnsMarked(table.schemas().get(commit.schemaId())), schema)) {
            throw refusal("the merge options or column types changed after the last tag");
        }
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
            if (!history.inCommitOrder && !unfiltered.get().upToTarget().getOrDefault(bucket, history).inCommitOrder) {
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
     * The {@link History} of each bucket, as far as it has been read.
     */
    private final class Histories
    {
        private final BranchScan files;
        private final Map<BucketId, History> buckets = new LinkedHashMap<>();
        private long reached = base.map(Snapshot::id).orElse(0L);
        private long lastCompaction = -1;

        Histories(BranchScan files)
        {
            this.files = files;
            // If the table was replaced after the tag, its manifests cannot even be read with this schema
            if (base.filter(tag -> tag.schemaId() != schema.id()).isPresent()) {
                timeline.commits(reached, target.id()).forEachOrdered(RebuildPlanner.this::checkLeadsOn);
            }
            // With whole rows in the changelog the hidden level 0 arrives later through it; otherwise it is part of the input
            base.map(tag -> RebuildRules.holdsImages(schema) ? files.visibleFiles(tag) : files.filesOfAllLevels(tag))
                    .ifPresent(all -> all.forEach((bucket, tagged) -> buckets.put(bucket, new History(tagged))));
        }

        Map<BucketId, History> upToTarget()
        {
            timeline.commits(reached, target.id()).forEachOrdered(commit -> {
                checkLeadsOn(commit);
                Map<BucketId, List<SplitFile>> added = changesOf(commit).map(files::addedFiles).orElse(Map.of());
                lastCompaction = commit.commitKind() == CommitKind.COMPACT ? commit.id() : lastCompaction;
                added.forEach((bucket, own) -> buckets.computeIfAbsent(bucket, _ -> new History(List.of())).add(commit.id(), lastCompaction, own));
                reached = commit.id();
            });
            return buckets;
        }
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
