package dev.tidemark.reader.scan;

import com.google.common.collect.ImmutableList;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.ReadStatistics;
import dev.tidemark.reader.keys.Bits;
import dev.tidemark.reader.keys.Blocks;
import dev.tidemark.reader.plan.Split;
import io.trino.spi.block.ByteArrayBlock;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.BitSetUtil;
import org.roaringbitmap.RoaringBitmap;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

import static java.lang.Math.min;

/**
 * Reads given rows of some files, one file after the other. The caller has already settled which rows are live, so a filter on any column
 * may skip files, row groups and pages here: that cannot bring back an older version of a row.
 */
final class Fetch
        implements RowSource
{
    private static final int MAX_COUNTED_ROWS = 128 * 1024;

    private final ScanRequest request;
    private final Iterator<StoredFile> files;
    private final Function<StoredFile, RoaringBitmap> liveRows;
    private final boolean dropRetractions;
    private final List<Field> columns;
    private final List<RangeSieve> sieves = new ArrayList<>();

    private @Nullable ColumnFile reader;
    private RoaringBitmap rows = new RoaringBitmap();
    private long @Nullable [] words;
    private boolean checkKinds;
    private int nextPosition;
    private int rowsToCount;
    private long bytesRead;
    private long rowsDropped;

    Fetch(ScanRequest request, Function<StoredFile, RoaringBitmap> liveRows, boolean dropRetractions)
    {
        this.request = request;
        this.files = request.files().iterator();
        this.liveRows = liveRows;
        this.dropRetractions = dropRetractions;
        this.columns = dropRetractions && request.files().stream().anyMatch(StoredFile::mayRetract)
                ? ImmutableList.<Field>builder().addAll(request.columns()).add(Field.VALUE_KIND).build()
                : request.columns();
        request.filter().getDomains().orElse(Map.of()).forEach((id, domain) -> RangeSieve.of(request.columnOf(id), domain).ifPresent(sieves::add));
    }

    /**
     * Files that need no merge. A split that is one of several takes its share of each file's rows.
     */
    static Fetch plain(ScanRequest request)
    {
        Split split = request.split();
        Function<StoredFile, RoaringBitmap> share = file -> {
            long rows = file.rowCount();
            RoaringBitmap part = RoaringBitmap.bitmapOfRange(rows * split.part() / split.parts(), rows * (split.part() + 1) / split.parts());
            return RoaringBitmap.andNot(part, file.deletedRows());
        };
        return new Fetch(request, share, split.mode() != Split.Mode.RAW && !request.options().keepRetractions());
    }

    @Override
    public @Nullable Rows next()
    {
        while (rowsToCount == 0) {
            long start = reader == null ? -1 : rows.nextValue(nextPosition);
            if (reader != null && start >= 0) {
                return read(reader, (int) start);
            }
            close();
            if (!files.hasNext()) {
                return null;
            }
            open(files.next());
        }
        int count = min(rowsToCount, MAX_COUNTED_ROWS);
        rowsToCount -= count;
        return Rows.counted(count);
    }

    private void open(StoredFile file)
    {
        if (!file.mayMatch(request.filter())) {
            return;
        }
        rows = liveRows.apply(file);
        checkKinds = dropRetractions && file.mayRetract();
        words = null;
        nextPosition = 0;
        if (request.columns().isEmpty() && !checkKinds) {
            rowsToCount = rows.getCardinality();
        }
        else if (!rows.isEmpty()) {
            reader = file.open(columns, request.memory());
            if (!request.filter().isAll()) {
                rows = RoaringBitmap.and(rows, reader.candidateRows(request.filter().transformKeys(request::columnOf)));
            }
            reader.expect(rows);
        }
    }

    private Rows read(ColumnFile file, int start)
    {
        int limit = min(request.options().batchRows(), file.batchRows(start));
        nextPosition = (int) rows.previousValue(start + limit - 1) + 1;
        ColumnBatch batch = file.read(start, nextPosition - start);
        int[] positions = rows.contains(start, nextPosition) ? null : positions(batch, start, nextPosition - start);
        Rows selected = new Rows(batch, positions, positions == null ? nextPosition - start : positions.length);
        return checkKinds ? withoutRetractions(selected) : selected;
    }

    private int[] positions(ColumnBatch batch, int start, int count)
    {
        if (words == null) {
            words = BitSetUtil.toLongArray(rows);
        }
        for (RangeSieve sieve : sieves) {
            int[] passing = sieve.sift(batch, count);
            if (passing != null) {
                return Bits.retain(words, start, passing);
            }
        }
        return Bits.positions(words, start, count);
    }

    private Rows withoutRetractions(Rows selected)
    {
        ByteArrayBlock kinds = (ByteArrayBlock) Blocks.flat(selected.batch().column(columns.size() - 1));
        int[] positions = selected.positionsOrSequence();
        int count = 0;
        for (int i = 0; i < selected.count(); i++) {
            positions[count] = positions[i];
            count += RowKind.isRetraction(kinds.getByte(positions[i])) ? 0 : 1;
        }
        rowsDropped += selected.count() - count;
        return count == selected.count() ? selected : new Rows(selected.batch(), positions, count);
    }

    @Override
    public ReadStatistics statistics()
    {
        return new ReadStatistics(bytesRead + (reader == null ? 0 : reader.bytesRead()), rowsDropped, 0, 0);
    }

    @Override
    public void close()
    {
        ColumnFile open = reader;
        if (open != null) {
            bytesRead += open.bytesRead();
            reader = null;
            open.close();
        }
    }
}
