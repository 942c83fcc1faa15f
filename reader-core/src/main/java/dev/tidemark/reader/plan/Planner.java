package dev.tidemark.reader.plan;

import dev.tidemark.Api;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.ManifestFile;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.TableState.OtherBranch;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.lineage.Lineage;
import io.trino.spi.StandardErrorCode;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.TupleDomain;

import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_METADATA;

/**
 * Turns a state and a filter into splits. The filter is applied exactly to partition columns; by any other column rows
 * that fail it may remain, and need not even be current, so the caller must apply it again.
 */
@Api
public final class Planner
{
    private Planner() {}

    /**
     * @param filter domains of stored types, by field id
     */
    public static Plan plan(TableState state, TupleDomain<Integer> filter, PlanOptions options)
    {
        return explained(state, () -> {
            if (state.replay().isPresent()) {
                return Plan.of(filter.isNone() ? List.of() : new RebuildPlanner(state, filter, options).plan(), 0);
            }
            List<TableState> branches = branchesByPreference(state);
            List<Split> splits = new ArrayList<>();
            Set<BinaryRow> taken = new HashSet<>();
            long files = 0;
            for (TableState branch : branches) {
                Snapshot snapshot = branch.snapshot().orElseThrow();
                files += branch.table().manifests().dataManifests(snapshot).stream()
                        .mapToLong(manifest -> manifest.addedFiles() - manifest.deletedFiles())
                        .sum();
                if (filter.isNone()) {
                    continue;
                }
                BranchScan scan = new BranchScan(branch.table(), branch.schema(), filter, options);
                scan.files(snapshot, branch.lowestLevel()).forEach((bucket, ofBucket) -> {
                    Cancellation.check();
                    if (!taken.contains(bucket.partition())) {
                        splits.addAll(scan.splits(bucket, ofBucket));
                    }
                });
                if (branches.size() > 1) {
                    taken.addAll(scan.partitions(snapshot));
                }
            }
            return Plan.of(splits, files);
        });
    }

    /**
     * Every record that the commits of a range wrote, unmerged, as {@link Split.Mode#RAW} splits. Within a bucket they are in commit order.
     */
    public static Plan changes(Table table, ChangeRange.Commits range, TupleDomain<Integer> filter, PlanOptions options)
    {
        if (filter.isNone()) {
            return Plan.of(List.of(), 0);
        }
        BranchScan scan = new BranchScan(table, range.schema(), filter, options);
        Map<BucketId, List<SplitFile>> files = new LinkedHashMap<>();
        List<Snapshot> commits = new Timeline(table).commits(range.after(), range.last()).toList();
        Lineage lineage = new Lineage(table);
        long total = 0;
        for (Snapshot commit : commits) {
            if (!lineage.readsAs(
                    range.schema(), table.schemas().get(commit.schemaId()), Optional.of(commit).filter(_ -> range.changesOf(commit).isPresent()))) {
                throw new TrinoException(
                        StandardErrorCode.NOT_SUPPORTED,
                        "Cannot read the changes of snapshot %s of table %s: the table has since been replaced by another definition"
                                .formatted(commit.id(), table));
            }
            total += explained(new TableState(table, range.schema(), Optional.of(commit)), () -> range.changesOf(commit).map(list -> {
                scan.addedFiles(list).forEach((bucket, added) -> files.computeIfAbsent(bucket, _ -> new ArrayList<>()).addAll(added));
                return table.manifests().list(list).stream().mapToLong(ManifestFile::addedFiles).sum();
            }).orElse(0L));
        }
        return Plan.of(files.entrySet().stream().flatMap(bucket -> scan.rawSplits(bucket.getKey(), bucket.getValue()).stream()).toList(), total);
    }

    private static List<TableState> branchesByPreference(TableState state)
    {
        List<TableState> branches = new ArrayList<>(List.of(state));
        if (state.otherBranch().isPresent()) {
            OtherBranch other = state.otherBranch().get();
            branches.add(other.preferred() ? 0 : 1, new TableState(state.table().onBranch(other.name()), other.schema(), other.snapshot()));
        }
        return branches.stream().filter(branch -> branch.snapshot().isPresent()).toList();
    }

    static <T> T explained(TableState state, Supplier<T> planning)
    {
        try {
            return planning.get();
        }
        catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
            String message = "The manifests of snapshot %s in %s do not fit the table's schema: %s. One of these files is damaged";
            throw new TrinoException(
                    PAIMON_BAD_METADATA,
                    message.formatted(state.snapshot().map(Snapshot::id).orElse(0L), state.table().manifests().path(""), e.getMessage()),
                    e);
        }
        catch (TrinoException e) {
            throw state.explain(e);
        }
    }
}
