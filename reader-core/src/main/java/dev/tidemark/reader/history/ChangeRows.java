package dev.tidemark.reader.history;

import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.reader.archive.Validity;
import dev.tidemark.reader.keys.KeySlots;
import dev.tidemark.reader.sorted.HistoryLimits;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.Page;
import io.trino.spi.block.ArrayBlockBuilder;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.type.TimestampWithTimeZoneType;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Objects.requireNonNull;

/**
 * Builds the pages of {@link TableChanges}.
 */
final class ChangeRows
        implements KeyHistoryPages.Output
{
    private final RowShape shape;
    private final boolean described;
    private final RowOutput output;
    private final int[] namedChannels;
    private final Slice[] names;
    private final IntArrayList changed = new IntArrayList();
    // Rows come in the order of keys, so the same few steps come again and again
    private final Long2ObjectMap<Commit> commits = new Long2ObjectOpenHashMap<>();
    private @Nullable CoveredSteps commitsOf;

    private record Commit(long snapshotId, long time, @Nullable Slice author, @Nullable Slice queryId) {}

    /**
     * @param described whether a row ends with {@link TableChanges#TRAILING_COLUMNS}, and not with just the number of its step
     */
    ChangeRows(TableSchema schema, boolean described)
    {
        this.described = described;
        shape = new RowShape(schema);
        output = new RowOutput(List.of(TableDiff.CHANGE), shape.columns(), described ? TableChanges.TRAILING_COLUMNS : List.of(Validity.FROM));
        namedChannels = schema.hasPrimaryKey() ? shape.valueChannels() : KeySlots.sequence(shape.columns().size());
        names = shape.columns().stream().map(column -> utf8Slice(column.name().toLowerCase(Locale.ENGLISH))).toArray(Slice[]::new);
    }

    @Override
    public boolean wantsOnlyChanges()
    {
        return true;
    }

    @Override
    public void add(HistoryPlan plan, long step, VersionSweep.@Nullable Held before, VersionSweep.@Nullable Held after)
    {
        if (step <= plan.base() || step == Validity.OPEN) {
            return;
        }
        if (before == null || after == null) {
            VersionSweep.Held row = requireNonNull(before == null ? after : before);
            add(plan, step, before == null, row.page, row.position);
            return;
        }
        changed.clear();
        for (int channel : namedChannels) {
            if (!shape.same(channel, before.page, before.position, after.page, after.position)) {
                changed.add(channel);
            }
        }
        write(DiffPages.UPDATE_BEFORE, before.page, before.position, plan, step);
        write(DiffPages.UPDATE_AFTER, after.page, after.position, plan, step);
    }

    /**
     * An insert or a delete, which changes the columns that have a value.
     */
    void add(HistoryPlan plan, long step, boolean inserted, Page page, int position)
    {
        changed.clear();
        for (int channel : namedChannels) {
            if (!page.getBlock(channel).isNull(position)) {
                changed.add(channel);
            }
        }
        write(inserted ? DiffPages.INSERT : DiffPages.DELETE, page, position, plan, step);
    }

    @Override
    public boolean isFull()
    {
        return output.isFull();
    }

    @Override
    public SourcePage flush()
    {
        return output.flush();
    }

    private void write(Slice change, Page page, int position, HistoryPlan plan, long step)
    {
        output.add(page, position, change);
        if (!described) {
            BIGINT.writeLong(output.trailing(0), step);
            return;
        }
        Commit commit = commit(plan.steps(), step);
        BIGINT.writeLong(output.trailing(0), commit.snapshotId());
        TimestampWithTimeZoneType.TIMESTAMP_TZ_MILLIS.writeLong(output.trailing(1), commit.time());
        ((ArrayBlockBuilder) output.trailing(2)).buildEntry(elements -> {
            for (int index = 0; index < changed.size(); index++) {
                VARCHAR.writeSlice(elements, names[changed.getInt(index)]);
            }
        });
        writeNativeValue(VARCHAR, output.trailing(3), commit.author());
        writeNativeValue(VARCHAR, output.trailing(4), commit.queryId());
    }

    private Commit commit(CoveredSteps steps, long step)
    {
        if (steps != commitsOf || commits.size() > 4 * HistoryLimits.current().logFileSteps()) {
            commits.clear();
            commitsOf = steps;
        }
        Commit commit = commits.get(step);
        if (commit == null) {
            Optional<Authorship> author = steps.authorOf(step);
            commit = new Commit(
                    steps.snapshotIdOf(step),
                    packDateTimeWithZone(steps.timeOf(step), UTC_KEY),
                    author.map(Authorship::author).map(Slices::utf8Slice).orElse(null),
                    author.flatMap(Authorship::queryId).map(Slices::utf8Slice).orElse(null));
            commits.put(step, commit);
        }
        return commit;
    }
}
