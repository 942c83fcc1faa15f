package dev.tidemark.benchmarks;

import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.LongArrayBlock;
import it.unimi.dsi.fastutil.HashCommon;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.lang.Math.toIntExact;

/**
 * A table of BIGINT columns that takes 200 updates a minute. Commit 0 inserts every key. Each value follows from its key, its column and
 * the commit that wrote it, so the right answer to any query can be worked out without the table.
 *
 * @param values the columns beside the key
 * @param partitions if there are several, the remainder of the key is a further column that partitions the table
 * @param hot whether every commit also updates key 0
 * @param options of the table, beside those of every workload. They must not change what a write of a whole row does.
 */
record Workload(String name, int keys, int values, int partitions, boolean hot, int days, int minutesPerCommit, Map<String, String> options)
{
    static final int MINUTES_PER_DAY = 1440;

    private static final Instant START = Instant.parse("2024-01-01T00:00:00Z");
    private static final int UPDATES_PER_MINUTE = 200;

    String tableName()
    {
        return "%s_%sd_%smin".formatted(name, days, minutesPerCommit);
    }

    int lastCommit()
    {
        return days * commitsPerDay();
    }

    int commitsPerDay()
    {
        return MINUTES_PER_DAY / minutesPerCommit;
    }

    Instant timeOf(int commit)
    {
        return START.plus(Duration.ofMinutes((long) commit * minutesPerCommit));
    }

    int commitAt(Instant instant)
    {
        return toIntExact(Duration.between(START, instant).toMinutes() / minutesPerCommit);
    }

    /**
     * A key may come more than once.
     */
    int[] keysOf(int commit)
    {
        int[] written = new int[commit == 0 ? keys : UPDATES_PER_MINUTE * minutesPerCommit];
        Arrays.setAll(written, index -> commit == 0 || (hot && index == 0) ? index : draw(commit, index, -1, keys));
        return written;
    }

    long value(int key, int commit, int column)
    {
        return draw(commit, key, column, 1_000_000);
    }

    /**
     * For each key, the last commit up to this one that wrote it.
     */
    int[] writersAt(int commit)
    {
        int[] writers = new int[keys];
        for (int earlier = 1; earlier <= commit; earlier++) {
            for (int key : keysOf(earlier)) {
                writers[key] = earlier;
            }
        }
        return writers;
    }

    TableSchema definition()
    {
        List<String> names = new ArrayList<>(List.of("k"));
        IntStream.range(0, values).forEach(column -> names.add("v" + column));
        List<String> partitionKeys = partitions > 1 ? List.of("p") : List.of();
        names.addAll(partitionKeys);
        List<Field> fields = IntStream.range(0, names.size()).mapToObj(id -> new Field(id, names.get(id), DataType.of(TypeKind.BIGINT))).toList();
        Options all = Options.of(options).with("bucket", "1").with(OptionKeys.HISTORY_RETENTION.key(), "400 d");
        List<String> primaryKeys = Stream.concat(partitionKeys.stream(), Stream.of("k")).toList();
        return new TableSchema(0, fields, fields.size() - 1, partitionKeys, primaryKeys, all, Optional.empty(), 0);
    }

    Page rowsOf(int commit)
    {
        return rows(keysOf(commit), _ -> commit);
    }

    /**
     * All rows of the table after a commit.
     */
    Page rowsAt(int commit)
    {
        int[] writers = writersAt(commit);
        return rows(IntStream.range(0, keys).toArray(), key -> writers[key]);
    }

    private Page rows(int[] written, IntUnaryOperator commitOfKey)
    {
        List<Block> columns = new ArrayList<>(List.of(column(written, key -> key)));
        IntStream.range(0, values).forEach(column -> columns.add(column(written, key -> value(key, commitOfKey.applyAsInt(key), column))));
        if (partitions > 1) {
            columns.add(column(written, key -> key % partitions));
        }
        return new Page(columns.toArray(Block[]::new));
    }

    private static Block column(int[] keys, IntToLongFunction value)
    {
        return new LongArrayBlock(keys.length, Optional.empty(), Arrays.stream(keys).mapToLong(value).toArray());
    }

    private static int draw(long commit, long row, long column, int bound)
    {
        return Math.floorMod(HashCommon.murmurHash3(HashCommon.murmurHash3((commit << 32) + row + 1) + column), bound);
    }
}
