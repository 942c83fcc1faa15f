package dev.tidemark.writer.upkeep;

import com.google.common.base.Suppliers;
import dev.tidemark.Api;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Consumers;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Snapshots;
import dev.tidemark.reader.Timeline;
import dev.tidemark.writer.commit.WriteSupport;

import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static dev.tidemark.writer.upkeep.VersionFiles.whereStillThere;

/**
 * Expires the snapshots and the long-lived changelog of one branch. It keeps what consumers have not read, and the files of
 * every tag and of every branch.
 */
@Api
public final class Expiry
{
    private static final int BATCH = 500;

    private final Table table;
    private final Clock clock;

    public Expiry(Table table, Clock clock)
    {
        this.table = table;
        this.clock = clock;
    }

    /**
     * One run by the table's options.
     *
     * @return the number of snapshots expired
     */
    public long expire()
    {
        Options options = options();
        expireConsumers(options);
        long expired = expireSnapshots(options, RetentionRules.ofSnapshots(options), RetentionRules.keepsChangelog(options));
        expireChangelog(options);
        return expired;
    }

    /**
     * Expires all snapshots that were superseded longer ago than this. A minimum number applies only if the table sets one,
     * and their changelog stays for as long as the table asks.
     *
     * @return the number of snapshots expired
     */
    public long expireOlderThan(Duration age)
    {
        Options options = options();
        expireConsumers(options);
        int min = OptionKeys.SNAPSHOT_NUM_RETAINED_MIN.isSet(options) ? OptionKeys.SNAPSHOT_NUM_RETAINED_MIN.get(options) : 1;
        RetentionRules rules = new RetentionRules(min, Integer.MAX_VALUE, age, BATCH);
        boolean keepsChangelog = RetentionRules.keepsChangelog(options)
                || OptionKeys.CHANGELOG_TIME_RETAINED.get(options).orElse(Duration.ZERO).compareTo(age) > 0;
        long total = 0;
        long expired;
        do {
            expired = expireSnapshots(options, rules, keepsChangelog);
            total += expired;
        }
        while (expired == BATCH);
        expireChangelog(options);
        return total;
    }

    private Options options()
    {
        TableSchema schema = table.schemas().latest();
        WriteSupport.check(table, schema);
        return schema.options();
    }

    private void expireConsumers(Options options)
    {
        OptionKeys.CONSUMER_EXPIRATION_TIME.get(options).ifPresent(time -> table.consumers().all().stream()
                .filter(consumer -> Duration.between(consumer.lastModified(), clock.instant()).compareTo(time) > 0)
                .forEach(consumer -> table.consumers().delete(consumer.consumerId())));
    }

    private long firstUnread()
    {
        return table.consumers().all().stream().mapToLong(Consumers.Position::nextSnapshot).min().orElse(Long.MAX_VALUE);
    }

    private long expireSnapshots(Options options, RetentionRules rules, boolean keepsChangelog)
    {
        Snapshots snapshots = table.snapshots();
        Optional<Snapshot> earliest = snapshots.earliest();
        Optional<Snapshot> latest = snapshots.latest();
        if (earliest.isEmpty() || latest.isEmpty()) {
            return 0;
        }
        // A rollback that was cut short leaves a gap in the ids
        Supplier<List<Long>> ids = Suppliers.memoize(snapshots::ids);
        LongFunction<Optional<Snapshot>> orNext = id -> snapshots.find(id)
                .or(() -> ids.get().stream().filter(later -> later > id).findFirst().flatMap(snapshots::find));
        long first = earliest.get().id();
        long end = rules.firstKept(first, latest.get().id(), Long.MAX_VALUE, clock.instant(), orNext);
        if (end > first && !OptionKeys.CONSUMER_CHANGELOG_ONLY.get(options)) {
            end = Math.min(end, firstUnread());
        }
        if (end <= first) {
            return 0;
        }

        List<Snapshot> range = Stream.concat(LongStream.range(first, end).mapToObj(snapshots::find), Stream.of(orNext.apply(end)))
                .flatMap(Optional::stream)
                .toList();
        Garbage garbage = new Garbage(table);
        VersionFiles files = garbage.adding();
        for (int index = 0; index < range.size() - 1; index++) {
            collect(files, range.get(index), range.get(index + 1), keepsChangelog);
        }
        List<Snapshot> expired = range.isEmpty() ? range : range.subList(0, range.size() - 1);
        for (Snapshot snapshot : expired) {
            if (keepsChangelog) {
                table.changelogs().create(snapshot);
            }
            snapshots.delete(snapshot.id());
        }
        if (!expired.isEmpty()) {
            if (keepsChangelog) {
                table.changelogs().writeLatestHint(expired.getLast().id());
            }
            snapshots.writeEarliestHint(range.getLast().id());
        }
        garbage.deleteUnused();
        return expired.size();
    }

    private void collect(VersionFiles files, Snapshot expiring, Snapshot next, boolean keepsChangelog)
    {
        boolean keepsData = keepsChangelog && VersionFiles.recordKeepsData(table, expiring);
        Predicate<ManifestEntry> unkept = entry -> !keepsData || !VersionFiles.isAppended(entry);
        whereStillThere(() -> files.removedData(next, unkept));
        if (isReplacedBy(expiring, next)) {
            whereStillThere(() -> files.liveData(expiring, unkept));
        }
        whereStillThere(() -> files.indexes(expiring));
        if (!keepsChangelog) {
            files.changelog(expiring);
        }
        if (!keepsData) {
            whereStillThere(() -> files.lists(expiring));
        }
    }

    // The first snapshot of a replacement does not list the files that it leaves behind
    private boolean isReplacedBy(Snapshot snapshot, Snapshot next)
    {
        return next.schemaId() != snapshot.schemaId() && table.schemas().isReplacement(next.schemaId());
    }

    private void expireChangelog(Options options)
    {
        Snapshots records = table.changelogs();
        Optional<Snapshot> earliest = records.earliest();
        if (earliest.isEmpty()) {
            return;
        }
        Timeline timeline = new Timeline(table);
        long first = earliest.get().id();
        long firstSnapshot = table.snapshots().earliest().map(Snapshot::id).orElse(first);
        long latest = table.snapshots().latest().map(Snapshot::id).orElse(first);
        long end = RetentionRules.ofChangelog(options).firstKept(first, latest, Math.min(firstSnapshot, firstUnread()), clock.instant(), timeline::commit);
        if (end <= first) {
            return;
        }

        Garbage garbage = new Garbage(table);
        VersionFiles files = garbage.adding();
        for (long id = first; id < end; id++) {
            Optional<Snapshot> next = timeline.commit(id + 1);
            records.find(id).ifPresent(record -> {
                files.changelog(record);
                if (VersionFiles.recordKeepsData(table, record)) {
                    // Paimon deletes these with the record itself, and not with its predecessor
                    whereStillThere(() -> files.removedData(record, VersionFiles::isAppended));
                    next.ifPresent(commit -> whereStillThere(() -> files.removedData(commit, VersionFiles::isAppended)));
                    // The next commit is gone if it expired after the changelog was switched off
                    if (next.isEmpty() || isReplacedBy(record, next.get())) {
                        whereStillThere(() -> files.liveData(record, VersionFiles::isAppended));
                    }
                    whereStillThere(() -> files.lists(record));
                }
            });
        }
        LongStream.range(first, end).forEach(records::delete);
        records.writeEarliestHint(end);
        garbage.deleteUnused();
    }
}
