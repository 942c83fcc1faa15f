package dev.tidemark.reader.history;

import com.google.common.collect.Comparators;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.ConcurrentReads;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.RebuildRules;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.archive.Archive;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * Says what threatens a table's history, by its options of today.
 */
final class HistoryAdvice
{
    private static final int MAX_COMMITS = 500;
    // An archiver may be this far behind expiry before it counts as absent
    private static final Duration SLACK = Duration.ofMinutes(15);
    private static final long SLACK_COMMITS = 1000;

    private final Table table;
    private final TableSchema schema;
    private final Timeline timeline;
    private final Optional<Snapshot> latest;
    private final String keepHistory;
    private final List<String> advice = new ArrayList<>();

    private HistoryAdvice(Table table)
    {
        this.table = table;
        this.schema = table.schemas().latest();
        this.timeline = new Timeline(table);
        this.latest = table.snapshots().latest();
        this.keepHistory = table.isMainBranch()
                ? "run ALTER TABLE %s SET PROPERTIES history_retention = '400 d'".formatted(table.name().inSql())
                : "raise 'snapshot.time-retained', since history_retention covers only the main branch";
    }

    static List<String> of(Table table, Instant now)
    {
        HistoryAdvice check = new HistoryAdvice(table);
        HistoryHealth health = HistoryHealth.of(table, now);
        health.lag().ifPresentOrElse(check::whileRecording, () -> check.whileNotRecording(health.size().isPresent()));
        return check.advice;
    }

    private void whileRecording(HistoryHealth.Lag lag)
    {
        String archive = "ALTER TABLE %s EXECUTE archive_history".formatted(table.name().inSql());
        if (pilesUp(lag.commits())) {
            advice.add("Nobody archives this table, so its snapshots pile up: %s commits are waiting. Keep bin/tidemark maintain running, or run %s."
                    .formatted(lag.commits(), archive));
        }
        if (Archive.mayMeanMonths(schema.options())) {
            advice.add("In history_retention 'm' is minutes. If months were meant, %s.".formatted(keepHistory));
        }
        if (!hasConsumer()) {
            advice.add("The consumer '%s' is missing, so Flink and Spark can expire snapshots that are not archived. Run %s, which restores it."
                    .formatted(Archive.CONSUMER, archive));
        }
        if (OptionKeys.CONSUMER_EXPIRATION_TIME.isSet(schema.options())) {
            String text = "Flink and Spark delete the consumer '%s' if Tidemark does not renew it within 'consumer.expiration-time', "
                    + "and the history then gets a gap. Keep bin/tidemark maintain running, or remove that option.";
            advice.add(text.formatted(Archive.CONSUMER));
        }
        if (OptionKeys.CONSUMER_CHANGELOG_ONLY.get(schema)) {
            advice.add("Under 'consumer.changelog-only', Flink and Spark expire snapshots that are not archived, which leaves gaps. Remove that option.");
        }
    }

    // It is measured up to the latest commit and not to the present, since a table that nobody writes expires nothing either
    private boolean pilesUp(long waiting)
    {
        if (latest.isEmpty() || waiting <= OptionKeys.SNAPSHOT_NUM_RETAINED_MIN.get(schema) + 1L) {
            return false;
        }
        Duration retained = OptionKeys.SNAPSHOT_TIME_RETAINED.get(schema);
        // A snapshot is due to expire by the age of its successor
        Optional<Duration> span = timeline.commit(latest.get().id() - waiting + 2).map(second -> Duration.between(second.time(), latest.get().time()));
        return waiting > OptionKeys.SNAPSHOT_NUM_RETAINED_MAX.get(schema) + SLACK_COMMITS
                || span.filter(time -> time.minus(SLACK).compareTo(retained) > 0).isPresent();
    }

    private void whileNotRecording(boolean hasArchive)
    {
        if (table.isMainBranch() && hasConsumer()) {
            advice.add("History is not being recorded, but the consumer '%s' still holds snapshots back. Run ALTER TABLE %s EXECUTE expire_snapshots."
                    .formatted(Archive.CONSUMER, table.name().inSql()));
        }
        Duration snapshots = OptionKeys.SNAPSHOT_TIME_RETAINED.get(schema);
        Duration changelog = OptionKeys.CHANGELOG_TIME_RETAINED.get(schema).orElse(Duration.ZERO);
        if (hasArchive) {
            String text = "History is not being recorded, and the archive of an earlier recording or erasure is kept for ever. "
                    + "To record it, %s. To delete it, run ALTER TABLE %s EXECUTE drop_history.";
            advice.add(text.formatted(keepHistory, table.name().inSql()));
        }
        else if (Comparators.max(snapshots, changelog).toDays() < 1) {
            advice.add("Less than a day of history is kept. To ask what the table held yesterday, %s.".formatted(keepHistory));
        }
        else if (changelog.compareTo(snapshots) > 0) {
            rebuildObstacle().ifPresent(reason -> advice.add(
                    "Tags and the changelog cannot rebuild every expired instant: %s. To keep them all, %s.".formatted(reason, keepHistory)));
        }
    }

    private Optional<String> rebuildObstacle()
    {
        return RebuildRules.obstacle(schema).or(this::mergeObstacle).or(this::recentOverwrite).or(this::lackOfTags);
    }

    private Optional<String> mergeObstacle()
    {
        if (!schema.hasPrimaryKey() || RebuildRules.holdsImages(schema) || RebuildRules.isRegroupable(schema, true)) {
            return Optional.empty();
        }
        if (!RebuildRules.isRegroupable(schema, false)) {
            return Optional.of("what this table's merge gives depends on its compactions");
        }
        boolean retracts = latest.stream().flatMap(own -> table.manifests().liveFiles(own).stream()).anyMatch(entry -> entry.file().mayHoldRetractions());
        return Optional.of("after a delete, what this table's merge gives depends on its compactions").filter(_ -> retracts);
    }

    private Optional<String> recentOverwrite()
    {
        long last = latest.map(Snapshot::id).orElse(0L);
        return ConcurrentReads.map(LongStream.iterate(last, id -> id > 0, id -> id - 1).limit(MAX_COMMITS).boxed(), timeline::commit)
                .takeWhile(Optional::isPresent)
                .flatMap(Optional::stream)
                .filter(commit -> commit.commitKind() == CommitKind.OVERWRITE)
                .findFirst()
                .map(commit -> "snapshot %s is an overwrite, such as an UPDATE that rewrites files, and leaves no changelog".formatted(commit.id()));
    }

    private Optional<String> lackOfTags()
    {
        boolean automatic = !OptionKeys.TAG_AUTOMATIC_CREATION.get(schema).equalsIgnoreCase("none");
        return Optional.of("no automatic tags are made for the changelog to start from").filter(_ -> !automatic);
    }

    private boolean hasConsumer()
    {
        return table.consumers().nextSnapshot(Archive.CONSUMER).isPresent();
    }
}
