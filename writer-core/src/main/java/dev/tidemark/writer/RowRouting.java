package dev.tidemark.writer;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.tidemark.Api;
import dev.tidemark.format.row.BinaryRowWriter;
import dev.tidemark.format.row.BucketFunction;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.writer.file.RecordLayout;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.type.TypeUtils;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Shares the rows of one commit out among several writers, so that all rows of a bucket meet in one. Any other sharing
 * gives the same table, but leaves the committer to rewrite what overlaps. For use by one thread.
 */
@Api
public final class RowRouting
{
    private final TableSchema schema;
    private final List<Field> columns;
    private final int partitionColumns;
    private final BinaryRowWriter partitionWriter;
    private final Optional<BucketFunction> function;

    private RowRouting(TableSchema schema)
    {
        this.schema = schema;
        boolean fixed = schema.bucketMode() == BucketMode.FIXED && schema.bucketCount() > 1;
        List<Field> partition = schema.bucketMode() == BucketMode.CROSS_PARTITION ? List.of() : schema.partitionFields();
        this.columns = ImmutableList.copyOf(Iterables.concat(partition, fixed ? schema.bucketKey() : List.of()));
        this.partitionColumns = partition.size();
        this.partitionWriter = new BinaryRowWriter(partition);
        this.function = fixed ? Optional.of(BucketFunction.of(schema)) : Optional.empty();
    }

    public static RowRouting of(TableSchema schema)
    {
        return new RowRouting(schema);
    }

    /**
     * The columns that decide. If there are none, rows go either all to {@link #isSingleWriter() one writer} or to any.
     */
    public List<Field> columns()
    {
        return columns;
    }

    public boolean isSingleWriter()
    {
        return columns.isEmpty() && schema.bucketMode() != BucketMode.UNAWARE;
    }

    /**
     * A number that is not negative, and equal for rows that should meet. The buckets of a partition get consecutive numbers.
     *
     * @param page of the {@link #columns()}, with their stored types
     */
    public int hash(Page page, int position)
    {
        Block[] partition = RecordLayout.blocks(partitionColumns, page::getBlock);
        int hash = partitionColumns == 0 ? 0 : partitionWriter.hash(partition, position) >>> 2;
        if (function.isEmpty()) {
            return hash;
        }
        List<@Nullable Object> key = new ArrayList<>();
        for (int column = partitionColumns; column < columns.size(); column++) {
            key.add(TypeUtils.readNativeValue(columns.get(column).type().storedType(), page.getBlock(column), position));
        }
        return hash + function.orElseThrow().bucket(key, schema.bucketCount());
    }
}
