package dev.tidemark.writer.archive;

import dev.tidemark.format.Table;
import dev.tidemark.format.row.BucketFunction;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.RecordLayout;
import io.trino.spi.Page;
import io.trino.spi.block.Block;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Works out from the archived rows of one partition how many buckets it had. The archive does not say, and the option {@code bucket}
 * may have been changed without a rescale. Readers skip buckets by this number, so any is right under which every row hashes to its bucket.
 */
final class BucketCounts
{
    // The compaction of a table with postponed buckets chooses their number
    private static final int MAX_POSTPONED = 4096;

    private final TableSchema schema;
    private final int[] keyChannels;
    private final List<Integer> counts;

    BucketCounts(FileStore store, List<Integer> possible)
    {
        this.schema = store.schema();
        this.keyChannels = store.layout().channels(schema.bucketKey());
        this.counts = new ArrayList<>(possible);
    }

    /**
     * The likeliest first. There are none if the table does not find a bucket by its hash.
     */
    static List<Integer> possible(Table table, TableSchema schema)
    {
        if (!hashes(schema)) {
            return List.of();
        }
        Stream<Integer> others = schema.bucketMode() == BucketMode.POSTPONE
                ? IntStream.rangeClosed(1, MAX_POSTPONED).boxed()
                : table.schemas().all().stream().map(TableSchema::bucketCount);
        return Stream.concat(Stream.of(schema.bucketCount()), others).filter(count -> count > 0).distinct().toList();
    }

    void narrow(int bucket, Page rows)
    {
        if (counts.isEmpty()) {
            return;
        }
        BucketFunction function = BucketFunction.of(schema);
        Block[] key = RecordLayout.blocks(rows, keyChannels);
        // The first row alone rules out most
        for (int rowCount : List.of(1, rows.getPositionCount())) {
            counts.removeIf(count -> Arrays.stream(function.buckets(key, rowCount, count)).anyMatch(found -> found != bucket));
        }
    }

    OptionalInt result()
    {
        if (!counts.isEmpty()) {
            return OptionalInt.of(counts.getFirst());
        }
        // Without a primary key the bucket key may have changed its type, and then its rows stay where the old form hashed to
        return hashes(schema) && schema.hasPrimaryKey() ? OptionalInt.empty() : OptionalInt.of(schema.bucketCount());
    }

    private static boolean hashes(TableSchema schema)
    {
        return schema.bucketMode() == BucketMode.FIXED || schema.bucketMode() == BucketMode.POSTPONE;
    }
}
