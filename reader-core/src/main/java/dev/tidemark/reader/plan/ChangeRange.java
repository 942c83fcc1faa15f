package dev.tidemark.reader.plan;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.tidemark.Api;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.ManifestList;
import dev.tidemark.format.schema.ChangelogProducer;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.format.snapshot.Tag;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.Version;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;

/**
 * A pinned incremental read, with the meanings of Paimon's {@code incremental-between} options: the start is excluded and the end included.
 * Jackson can carry it.
 */
@Api
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
@JsonSubTypes({@JsonSubTypes.Type(ChangeRange.Commits.class), @JsonSubTypes.Type(ChangeRange.Diff.class)})
public sealed interface ChangeRange
{
    /**
     * The columns of the result.
     */
    TableSchema schema();

    /**
     * @param between two snapshot ids or two tags, with a comma between them
     */
    static ChangeRange between(Table table, ScanMode mode, String between)
    {
        List<String> ends = Splitter.on(',').trimResults().splitToList(between);
        if (ends.size() != 2) {
            throw error(INVALID_FUNCTION_ARGUMENT, "incremental_between must be two snapshot ids or two tags with a comma between them, but is '%s'", between);
        }
        TableSchema schema = TableState.resolve(table, Version.LATEST).schema();
        Optional<Tag> startTag = table.tags().find(ends.getFirst());
        Optional<Tag> endTag = table.tags().find(ends.getLast());
        if (startTag.isPresent() && endTag.isPresent()) {
            Snapshot start = startTag.get().snapshot();
            Snapshot end = endTag.get().snapshot();
            boolean copied = StateCopy.isCopy(start) || StateCopy.isCopy(end);
            checkOrder(copied ? start.timeMillis() : start.id(), copied ? end.timeMillis() : end.id(), between);
            if (OptionKeys.INCREMENTAL_BETWEEN_TAG_TO_SNAPSHOT.get(schema)) {
                if (copied) {
                    throw unsupported("Cannot read the commits of table %s between '%s': one tag was copied from the history archive. "
                            + "Use table_diff", table, between);
                }
                return ofIds(table, schema, mode, start.id(), end.id());
            }
            return new Diff(schema, state(table, Optional.of(start), schema), state(table, Optional.of(end), schema));
        }
        Long start = Longs.tryParse(ends.getFirst());
        Long end = Longs.tryParse(ends.getLast());
        if (start == null || end == null) {
            if (start == null && end == null) {
                throw new Timeline(table).noSuchTag(startTag.isEmpty() ? ends.getFirst() : ends.getLast());
            }
            throw error(INVALID_FUNCTION_ARGUMENT, "incremental_between must be two snapshot ids or two tags, not one of each, but is '%s'", between);
        }
        checkOrder(start, end, between);
        return ofIds(table, schema, mode, start, end);
    }

    /**
     * Unlike in Paimon, a start before the kept history is an error if commits of that time have expired.
     */
    static ChangeRange between(Table table, ScanMode mode, Instant start, Instant end)
    {
        if (end.isBefore(start)) {
            throw error(INVALID_FUNCTION_ARGUMENT, "The range ends at %s, before its start at %s", end, start);
        }
        TableSchema schema = TableState.resolve(table, Version.LATEST).schema();
        Timeline timeline = new Timeline(table);
        return ofIds(table, schema, mode, timeline.lastIdAt(start), timeline.lastIdAt(end));
    }

    private static ChangeRange ofIds(Table table, TableSchema schema, ScanMode mode, long start, long end)
    {
        Timeline timeline = new Timeline(table);
        if (mode == ScanMode.DIFF) {
            return new Diff(schema, state(table, snapshot(table, start), schema), state(table, snapshot(table, end), schema));
        }
        if (start < end) {
            for (long id : List.of(start + 1, end)) {
                if (timeline.commit(id).isEmpty()) {
                    throw timeline.noSuchSnapshot(id);
                }
            }
        }
        boolean hasChangelog = ChangelogProducer.of(schema.options()) != ChangelogProducer.NONE;
        return new Commits(schema, start, end, mode == ScanMode.CHANGELOG || (mode == ScanMode.AUTO && hasChangelog));
    }

    private static Optional<Snapshot> snapshot(Table table, long id)
    {
        return id == 0 ? Optional.empty() : TableState.resolve(table, new Version.AtSnapshot(id)).snapshot();
    }

    private static TableState.Pinned state(Table table, Optional<Snapshot> snapshot, TableSchema current)
    {
        return new TableState(table, snapshot.map(past -> ReadSupport.checked(table, past.schemaId())).orElse(current), snapshot).pinned();
    }

    private static void checkOrder(long start, long end, String between)
    {
        if (start < 0 || end < start) {
            throw error(INVALID_FUNCTION_ARGUMENT, "incremental_between '%s' must not end before it starts, nor start below 0", between);
        }
    }

    enum ScanMode
    {
        /**
         * The changelog if the table produces one, else the delta.
         */
        AUTO,
        /**
         * The records that writers appended.
         */
        DELTA,
        CHANGELOG,
        /**
         * The rows that are new or different.
         */
        DIFF,
    }

    /**
     * The records of the commits with ids in {@code (after, last]}.
     */
    record Commits(TableSchema schema, long after, long last, boolean changelog)
            implements ChangeRange
    {
        /**
         * The list of the files that hold a commit's changes, if it has any.
         */
        public Optional<ManifestList> changesOf(Snapshot commit)
        {
            if (changelog) {
                return commit.changelogManifestList().filter(_ -> commit.commitKind() != CommitKind.OVERWRITE);
            }
            return Optional.of(commit.deltaManifestList()).filter(_ -> commit.commitKind() == CommitKind.APPEND);
        }
    }

    /**
     * The difference of two states.
     */
    record Diff(TableSchema schema, TableState.Pinned before, TableState.Pinned after)
            implements ChangeRange {}
}
