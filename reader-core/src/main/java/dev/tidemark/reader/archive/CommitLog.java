package dev.tidemark.reader.archive;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.file.FooterCache;
import dev.tidemark.format.file.open.ColumnFiles;
import dev.tidemark.format.manifest.ColumnStats;
import dev.tidemark.format.manifest.ManifestList;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import io.trino.filesystem.TrinoInputFile;
import io.trino.spi.Page;
import io.trino.spi.PageBuilder;
import io.trino.spi.block.Block;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

import static com.google.common.base.Preconditions.checkArgument;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.lang.Math.toIntExact;
import static java.util.Objects.requireNonNull;

/**
 * The steps of an archive, in files of consecutive steps. Their statistics tell which file a time or a snapshot id can be in, so a lookup reads
 * one file however long the history is.
 */
@Internal
public final class CommitLog
{
    private static final DataType NUMBER = DataType.of(TypeKind.BIGINT);
    private static final Field STEP = new Field(0, "step", NUMBER);
    private static final Field TIME = new Field(1, "time_millis", NUMBER);
    private static final Field SNAPSHOT_ID = new Field(2, "snapshot_id", NUMBER);
    private static final Field EVENT = new Field(3, "event", DataType.STRING);
    private static final Field LAYOUT = new Field(4, "schema_id", NUMBER);
    private static final Field AUTHOR = new Field(5, "author", DataType.STRING);
    private static final Field QUERY_ID = new Field(6, "query_id", DataType.STRING);
    private static final Field SNAPSHOT_TIME = new Field(7, "snapshot_time_millis", NUMBER);
    private static final Field COMMIT_KIND = new Field(8, "commit_kind", DataType.STRING);
    private static final Field DELTA_LIST = new Field(9, "delta_manifest_list", DataType.STRING);
    private static final Field RECORDS = new Field(10, "total_record_count", NUMBER);
    private static final Field WATERMARK = new Field(11, "watermark", NUMBER);

    // A column's id is its channel
    static final List<Field> COLUMNS = List.of(
            STEP, TIME, SNAPSHOT_ID, EVENT, LAYOUT, AUTHOR, QUERY_ID, SNAPSHOT_TIME, COMMIT_KIND, DELTA_LIST, RECORDS, WATERMARK);

    private final Table folder;
    private final ArchiveState state;
    private final List<ArchiveFile> files;
    private final long[] firstSteps;
    private final Map<Long, TableSchema> sources = new ConcurrentHashMap<>();

    CommitLog(Table folder, ArchiveState state, List<ArchiveFile> files)
    {
        this.folder = folder;
        this.state = state;
        this.files = files;
        this.firstSteps = files.stream().mapToLong(CommitLog::firstStep).toArray();
    }

    /**
     * The rows that record some steps.
     *
     * @param layouts gives the id of a step's schema in the archive
     */
    public static Page toRows(List<Step> steps, ToLongFunction<Step> layouts)
    {
        PageBuilder page = new PageBuilder(COLUMNS.stream().map(column -> column.type().storedType()).toList());
        for (Step step : steps) {
            Snapshot snapshot = step.snapshot();
            List<Optional<?>> values = List.of(
                    Optional.of(step.number()),
                    Optional.of(step.timeMillis()),
                    Optional.of(snapshot.id()),
                    Optional.of(step.event().name()),
                    Optional.of(layouts.applyAsLong(step)),
                    step.author().map(Authorship::author),
                    step.author().flatMap(Authorship::queryId),
                    Optional.of(snapshot.timeMillis()),
                    Optional.of(snapshot.commitKind().name()),
                    Optional.of(snapshot.deltaManifestList().fileName()),
                    snapshot.totalRecordCount().stream().boxed().findFirst(),
                    snapshot.watermark().stream().boxed().findFirst());
            page.declarePosition();
            for (Field column : COLUMNS) {
                Object value = values.get(column.id()).orElse(null);
                writeNativeValue(column.type().storedType(), page.getBlockBuilder(column.id()), value instanceof String text ? utf8Slice(text) : value);
            }
        }
        return page.build();
    }

    public static long firstStep(ArchiveFile file)
    {
        return bound(file.file().valueStats().minValues(), STEP);
    }

    public static long leastTime(ArchiveFile file)
    {
        return bound(file.file().valueStats().minValues(), TIME);
    }

    /**
     * Oldest first.
     */
    public List<ArchiveFile> files()
    {
        return files;
    }

    /**
     * The index in {@link #files()} of the one that has a step.
     */
    public int fileOf(long step)
    {
        checkArgument(state.first() <= step && step <= state.last(), "archive has no step %s", step);
        int index = Arrays.binarySearch(firstSteps, step);
        return index >= 0 ? index : -index - 2;
    }

    /**
     * The step's snapshot has the id, time, author and identity of the original, but none of its files.
     */
    public Step step(long number)
    {
        ArchiveFile file = files.get(fileOf(number));
        return step(rows(file), toIntExact(number - firstStep(file)));
    }

    /**
     * The steps from one up to another, both included. Each file is read once, even without a cache.
     */
    public List<Step> steps(long first, long last)
    {
        List<Step> steps = new ArrayList<>();
        while (first + steps.size() <= last) {
            ArchiveFile file = files.get(fileOf(first + steps.size()));
            Page rows = rows(file);
            for (long number = first + steps.size(); number <= Math.min(last, firstStep(file) + rows.getPositionCount() - 1); number++) {
                steps.add(step(rows, toIntExact(number - firstStep(file))));
            }
        }
        return steps;
    }

    private Step step(Page rows, int row)
    {
        long number = number(rows, STEP, row);
        TableSchema schema = sources.computeIfAbsent(number(rows, LAYOUT, row), new ArchiveSchemas(folder)::source);
        Optional<Authorship> author = author(rows, row);
        ManifestList list = new ManifestList(text(rows, DELTA_LIST, row), OptionalLong.empty());
        Snapshot snapshot = new Snapshot(
                number(rows, SNAPSHOT_ID, row),
                Optional.empty(),
                schema.id(),
                list,
                list,
                Optional.empty(),
                Optional.empty(),
                author.map(Authorship::author).orElse(""),
                0,
                CommitKind.valueOf(text(rows, COMMIT_KIND, row)),
                number(rows, SNAPSHOT_TIME, row),
                optionalNumber(rows, RECORDS, row),
                OptionalLong.empty(),
                OptionalLong.empty(),
                optionalNumber(rows, WATERMARK, row),
                Optional.empty(),
                author.map(Authorship::toProperties).orElse(Map.of()),
                OptionalLong.empty(),
                Optional.empty());
        Step.Opening opening = state.origins().contains(number) ? Step.Opening.ORIGIN : state.eras().contains(number) ? Step.Opening.ERA : Step.Opening.NONE;
        return new Step(number, Step.Event.valueOf(text(rows, EVENT, row)), number(rows, TIME, row), snapshot, schema, opening, false);
    }

    public TableSchema layoutOf(long step)
    {
        ArchiveFile file = files.get(fileOf(step));
        return folder.schemas().get(number(rows(file), LAYOUT, toIntExact(step - firstStep(file))));
    }

    /**
     * The step in force at an instant, as far as the archive knows; empty before the first.
     */
    public Optional<Step> stepAt(Instant instant)
    {
        for (ArchiveFile file : files.reversed()) {
            if (!Instant.ofEpochMilli(leastTime(file)).isAfter(instant)) {
                long[] times = times(file);
                int row = times.length - 1;
                while (Instant.ofEpochMilli(times[row]).isAfter(instant)) {
                    row--;
                }
                return Optional.of(step(firstStep(file) + row));
            }
        }
        return Optional.empty();
    }

    /**
     * The steps whose state is a snapshot with this id, oldest first. After a rollback they can be of different commits.
     */
    public List<Step> stepsOf(long snapshotId)
    {
        return files.stream()
                .filter(file -> mayHoldSnapshots(file, snapshotId, snapshotId))
                .flatMap(file -> {
                    long[] ids = snapshotIds(file);
                    return IntStream.range(0, ids.length).filter(row -> ids[row] == snapshotId).mapToObj(row -> step(firstStep(file) + row));
                })
                .filter(step -> !step.isGap())
                .toList();
    }

    public static boolean mayHoldSnapshots(ArchiveFile file, long leastId, long greatestId)
    {
        ColumnStats stats = file.file().valueStats();
        return bound(stats.minValues(), SNAPSHOT_ID) <= greatestId && leastId <= bound(stats.maxValues(), SNAPSHOT_ID);
    }

    /**
     * Read-only.
     */
    public long[] times(ArchiveFile file)
    {
        return numbers(file, TIME);
    }

    /**
     * Read-only.
     */
    public long[] snapshotIds(ArchiveFile file)
    {
        return numbers(file, SNAPSHOT_ID);
    }

    public static Optional<Authorship> author(Page rows, int row)
    {
        Optional<String> queryId = rows.getBlock(QUERY_ID.id()).isNull(row) ? Optional.empty() : Optional.of(text(rows, QUERY_ID, row));
        return rows.getBlock(AUTHOR.id()).isNull(row) ? Optional.empty() : Optional.of(new Authorship(text(rows, AUTHOR, row), queryId));
    }

    public Page rows(ArchiveFile file)
    {
        return folder.storage().cache().get(file.path(folder) + "#rows", () -> read(file, COLUMNS), Page::getRetainedSizeInBytes);
    }

    private long[] numbers(ArchiveFile file, Field column)
    {
        Supplier<long[]> loader = () -> Arrays.copyOf(Validity.steps(read(file, List.of(column)).getBlock(0)), toIntExact(file.file().rowCount()));
        return folder.storage().cache().get(file.path(folder) + "#" + column.name(), loader, values -> (long) Long.BYTES * values.length);
    }

    private Page read(ArchiveFile file, List<Field> columns)
    {
        int count = toIntExact(file.file().rowCount());
        TrinoInputFile input = folder.storage().inputFile(file.path(folder), file.file().fileSize());
        try (ColumnFile reader = ColumnFiles.open(
                input, FileFormat.PARQUET, columns, Options.EMPTY, OptionalInt.of(count), FooterCache.NONE, newSimpleAggregatedMemoryContext())) {
            return new Page(count, IntStream.range(0, columns.size()).mapToObj(reader.read(0, count)::column).toArray(Block[]::new));
        }
    }

    private static long bound(BinaryRow bounds, Field column)
    {
        return (long) requireNonNull(bounds.value(column.id(), NUMBER), "a file of the log has no statistics");
    }

    private static long number(Page rows, Field column, int row)
    {
        return BIGINT.getLong(rows.getBlock(column.id()), row);
    }

    private static OptionalLong optionalNumber(Page rows, Field column, int row)
    {
        return rows.getBlock(column.id()).isNull(row) ? OptionalLong.empty() : OptionalLong.of(number(rows, column, row));
    }

    private static String text(Page rows, Field column, int row)
    {
        return VARCHAR.getSlice(rows.getBlock(column.id()), row).toStringUtf8();
    }
}
