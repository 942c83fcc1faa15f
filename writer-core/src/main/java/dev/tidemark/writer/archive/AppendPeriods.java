package dev.tidemark.writer.archive;

import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.archive.ArchiveSchemas;
import dev.tidemark.reader.archive.Period;
import dev.tidemark.reader.archive.Validity;
import dev.tidemark.reader.history.DeletedRows;
import dev.tidemark.reader.history.RowMoves;
import dev.tidemark.reader.plan.FileStatistics;
import dev.tidemark.reader.scan.ArchivedRows;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.writer.file.RecordLayout;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.DateType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.Type;
import it.unimi.dsi.fastutil.longs.Long2LongMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_MERGE_FAILED;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.IntegerType.INTEGER;
import static java.util.Comparator.comparingLong;

/**
 * Keeps the {@link Period}s of a bucket without a primary key. An era has one, and each of its files holds only open or only ended rows.
 * An inserted row is written as open. A deleted row ends some open row with the same values, whose file is then split.
 */
final class AppendPeriods
        implements PeriodEditor
{
    // Larger files are not joined any further
    private static final long LARGE_BYTES = 16 << 20;
    private static final Set<Type> PRUNED_TYPES = Set.of(BIGINT, INTEGER, DateType.DATE, TimestampType.TIMESTAMP_MILLIS, TimestampType.TIMESTAMP_MICROS);

    private final BucketVersions versions;
    private final ArchiveEdit edit;
    // The first of the layout's values. The others were dropped.
    private final List<Field> columns;
    private final List<ArchiveFile> files = new ArrayList<>();
    // The step and then the columns, in the order of steps
    private final List<Page> deleted = new ArrayList<>();

    AppendPeriods(BucketVersions versions)
    {
        this.versions = versions;
        this.edit = versions.edit();
        this.columns = ReadSupport.readableColumns(versions.source());
    }

    @Override
    public List<ArchiveFile> append(List<ArchiveFile> open, ArchiveTask.Part part)
    {
        files.addAll(open);
        LocalMemoryContext held = edit.memory().newLocalMemoryContext(AppendPeriods.class.getSimpleName());
        try (VersionWriter inserts = newWriter(part)) {
            for (RowMoves moves : RowMoves.of(edit.table(), versions.source(), part.stretch(), part.whole(), edit.memory()).values()) {
                try (PageStream changes = moves.changes(true)) {
                    for (SourcePage page = changes.nextPage(); page != null; page = changes.nextPage()) {
                        held.addBytes(sort(page.getPage(), inserts));
                        if (held.getBytes() > 4 * HistoryLimits.current().heldBytes()) {
                            files.addAll(inserts.finish());
                            endDeleted(part, held);
                        }
                    }
                }
            }
            files.addAll(inserts.finish());
            endDeleted(part, held);
        }
        joinSmall(true, part);
        joinSmall(false, part);
        return List.copyOf(files);
    }

    @Override
    public void trim(Period period, long horizon)
    {
        for (ArchiveFile file : period.files()) {
            if (file.leastTo() <= horizon) {
                versions.copy(file.greatestTo() > horizon ? List.of(file) : List.of(), horizon, period.start(), file.run());
                edit.remove(List.of(file));
            }
        }
    }

    /**
     * Writes the inserts of a page of {@link RowMoves#changes}, and holds its deletes.
     *
     * @return the bytes held
     */
    private long sort(Page changes, VersionWriter inserts)
    {
        int[] channels = IntStream.range(1, changes.getChannelCount()).toArray();
        IntPredicate isInsert = row -> RowMoves.isInsert(changes.getBlock(0), row);
        int[] came = IntStream.range(0, changes.getPositionCount()).filter(isInsert).toArray();
        int[] left = IntStream.range(0, changes.getPositionCount()).filter(isInsert.negate()).toArray();
        Page rows = changes.getColumns(channels).getPositions(came, 0, came.length);
        List<Field> layout = ArchivedRows.layout(List.of(), versions.values());
        inserts.write(new Page(RecordLayout.blocks(layout.size(), channel -> channel == 1 || channel > channels.length
                ? RunLengthEncodedBlock.create(layout.get(channel).type().storedType(), null, came.length)
                : rows.getBlock(Math.max(0, channel - 1)))));
        if (left.length == 0) {
            return 0;
        }
        deleted.add(changes.getColumns(channels).copyPositions(left, 0, left.length));
        return deleted.getLast().getRetainedSizeInBytes();
    }

    private void endDeleted(ArchiveTask.Part part, LocalMemoryContext held)
    {
        if (deleted.isEmpty()) {
            return;
        }
        TupleDomain<Integer> bounds = boundsOfDeleted();
        TableSchema readSchema = ArchiveSchemas.forReading(columns);
        try (DeletedRows rows = new DeletedRows(columns, deleted, edit.memory().newLocalMemoryContext(DeletedRows.class.getSimpleName()))) {
            for (ArchiveFile file : List.copyOf(files)) {
                if (!rows.areAllMatched() && file.openRows() > 0 && FileStatistics.of(edit.folder(), readSchema, file.file()).mayMatch(bounds)) {
                    split(file, findEnds(file, rows), part);
                }
            }
            if (!rows.areAllMatched()) {
                throw error(PAIMON_MERGE_FAILED, "A row that was deleted from table %s is not in its history archive", edit.table());
            }
        }
        deleted.clear();
        held.setBytes(0);
    }

    // Rows are mostly deleted by an id or a time, which spares reading the files of other ids and times
    private TupleDomain<Integer> boundsOfDeleted()
    {
        Map<Integer, Domain> domains = new HashMap<>();
        for (int column = 0; column < columns.size(); column++) {
            Type type = columns.get(column).type().storedType();
            int channel = column + 1;
            if (PRUNED_TYPES.contains(type)) {
                LongSummaryStatistics values = deleted.stream().map(page -> page.getBlock(channel))
                        .flatMapToLong(block -> IntStream.range(0, block.getPositionCount()).filter(row -> !block.isNull(row))
                                .mapToLong(row -> type.getLong(block, row)))
                        .summaryStatistics();
                if (values.getCount() > 0) {
                    Range range = Range.range(type, values.getMin(), true, values.getMax(), true);
                    domains.put(columns.get(column).id(), Domain.create(ValueSet.ofRanges(range), true));
                }
            }
        }
        return TupleDomain.withColumnDomains(domains);
    }

    /**
     * By position in the file.
     */
    private Long2LongMap findEnds(ArchiveFile file, DeletedRows rows)
    {
        Long2LongMap ends = new Long2LongOpenHashMap();
        ends.defaultReturnValue(Validity.OPEN);
        int[] values = IntStream.range(2, columns.size() + 2).toArray();
        AtomicLong next = new AtomicLong();
        ArchivedRows.versions(edit.folder(), List.of(), columns, file, edit.memory()).forEach(page -> {
            long[] from = Validity.steps(page.getBlock(0));
            long first = next.getAndAdd(page.getPositionCount());
            Page compared = page.getColumns(values);
            for (int row = 0; row < page.getPositionCount() && !rows.areAllMatched(); row++) {
                long end = rows.takeEnd(compared, row, from[row]);
                if (end != Validity.OPEN) {
                    ends.put(first + row, end);
                }
            }
        });
        return ends;
    }

    private void split(ArchiveFile file, Long2LongMap ends, ArchiveTask.Part part)
    {
        if (ends.isEmpty()) {
            return;
        }
        try (VersionWriter open = newWriter(part); VersionWriter ended = newWriter(part)) {
            AtomicLong next = new AtomicLong();
            versions.read(file).forEach(page -> {
                long first = next.getAndAdd(page.getPositionCount());
                LongArrayList to = LongArrayList.toList(LongStream.range(first, next.get()).map(ends::get));
                Page rows = new Page(RecordLayout.blocks(page.getChannelCount(), channel -> channel == 1 ? Validity.block(to) : page.getBlock(channel)));
                for (VersionWriter writer : List.of(open, ended)) {
                    int[] positions = IntStream.range(0, to.size()).filter(row -> (to.getLong(row) == Validity.OPEN) == (writer == open)).toArray();
                    writer.write(rows.getPositions(positions, 0, positions.length));
                }
            });
            replace(List.of(file), Stream.concat(open.finish().stream(), ended.finish().stream()).toList());
        }
    }

    private void joinSmall(boolean open, ArchiveTask.Part part)
    {
        List<List<ArchiveFile>> small = files.stream()
                .filter(file -> (file.openRows() > 0) == open && file.file().fileSize() < LARGE_BYTES && file.file().rowCount() < LARGE_BYTES / 16)
                .sorted(comparingLong(file -> -file.file().rowCount()))
                .map(List::of)
                .toList();
        List<ArchiveFile> joined = small.isEmpty() ? List.of() : RunSizes.files(small.subList(RunSizes.firstToMerge(small), small.size()));
        if (joined.size() > 1) {
            replace(joined, versions.copy(joined.stream().sorted(comparingLong(ArchiveFile::leastFrom)).toList(), 0, part.era(), part.stretch().last()));
        }
    }

    private VersionWriter newWriter(ArchiveTask.Part part)
    {
        return versions.newWriter(part.era(), part.stretch().last());
    }

    private void replace(List<ArchiveFile> old, List<ArchiveFile> written)
    {
        files.removeAll(old);
        files.addAll(written);
        edit.remove(old);
    }
}
