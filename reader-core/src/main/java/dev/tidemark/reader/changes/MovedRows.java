package dev.tidemark.reader.changes;

import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.sorted.HistoryLimits;
import io.airlift.slice.Slice;
import io.trino.spi.Page;
import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

import static io.trino.spi.type.TypeUtils.readNativeValue;

/**
 * Joins the delete of a key in one partition and its insert in another into an update. A table with fixed buckets leaves such moves to its
 * writers, so its partitions are compared apart. If the deleted rows are too many to hold, the keys are taken in shares.
 */
record MovedRows(TableSchema schema, List<Field> columns, Changes.Source difference)
        implements Changes.Source
{
    // Its key, and its place in the map
    private static final int BYTES_PER_ROW = 300;

    static boolean occurIn(TableSchema schema)
    {
        return schema.hasPrimaryKey() && !schema.primaryKeys().containsAll(schema.partitionKeys()) && schema.bucketMode() != BucketMode.CROSS_PARTITION;
    }

    @Override
    public boolean forEach(Changes.Visitor visitor)
    {
        AtomicLong bytes = new AtomicLong();
        difference.forEach((kind, page, position) -> {
            bytes.addAndGet(kind == RowKind.DELETE ? page.getSingleValuePage(position).getRetainedSizeInBytes() + BYTES_PER_ROW : 0);
            return true;
        });
        long shares = Math.ceilDiv(bytes.get(), HistoryLimits.current().heldBytes());
        for (long share = 0; share < shares; share++) {
            if (!visitShare(share, shares, visitor)) {
                return false;
            }
        }
        return shares > 0 || difference.forEach(visitor);
    }

    private boolean visitShare(long share, long shares, Changes.Visitor visitor)
    {
        Changes.Source own = target -> difference.forEach((kind, page, position) ->
                Math.floorMod(keyOf(page, position).hashCode(), shares) != share || target.visit(kind, page, position));
        Map<List<@Nullable Object>, Deque<Page>> deleted = new LinkedHashMap<>();
        own.forEach((kind, page, position) -> kind != RowKind.DELETE
                || deleted.computeIfAbsent(keyOf(page, position), _ -> new ArrayDeque<>(1)).add(page.getSingleValuePage(position)));
        boolean whole = own.forEach((kind, page, position) -> {
            Deque<Page> old = kind == RowKind.INSERT ? deleted.get(keyOf(page, position)) : null;
            if (old != null && !old.isEmpty()) {
                return visitor.visit(RowKind.UPDATE_BEFORE, old.remove(), 0) && visitor.visit(RowKind.UPDATE_AFTER, page, position);
            }
            return kind == RowKind.DELETE || visitor.visit(kind, page, position);
        });
        return whole && deleted.values().stream().flatMap(Deque::stream).allMatch(row -> visitor.visit(RowKind.DELETE, row, 0));
    }

    private List<@Nullable Object> keyOf(Page page, int position)
    {
        return schema.primaryKeyFields().stream()
                .<@Nullable Object>map(field -> {
                    Object value = readNativeValue(field.type().storedType(), page.getBlock(columns.indexOf(field)), position);
                    // A view of the page would keep all of it in memory
                    return value instanceof Slice text ? text.copy() : value;
                })
                .toList();
    }
}
