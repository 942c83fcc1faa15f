package dev.tidemark.writer.route;

import dev.tidemark.Internal;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.BlockConverter;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Padding;
import dev.tidemark.writer.commit.MovingBase;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.RecordLayout;
import io.airlift.slice.Slice;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.reader.keys.Padding.BARE;
import static dev.tidemark.reader.keys.Padding.PADDED;
import static io.trino.spi.type.TypeUtils.readNativeValue;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Objects.requireNonNull;

/**
 * Spells the CHAR values of primary, partition and bucket keys as the table already does, since {@code 'ab'} and Spark's {@code 'ab   '} are
 * two keys to Paimon. A key or a partition that exists keeps its spelling, and a new one follows the {@link PaddingHabit}. Where the table
 * shows no habit, values stay as they are given, unless Spark created it. Values of full length cost nothing. For use by one thread.
 */
@Internal
public final class CharKeys
{
    // Up to here it is cheaper to look keys up than to read all keys of their partitions once
    private static final int FEW_ROWS = 1000;

    private final FileStore store;
    private final TableSchema schema;
    private final Supplier<TableFiles> latest;
    private final List<Field> columns;

    private @Nullable TableFiles base;
    private @Nullable StoredSpellings spellings;
    private Optional<Padding> shown = Optional.empty();
    private boolean hasOrc;
    private long rowsSeen;

    public CharKeys(FileStore store, Supplier<TableFiles> latest)
    {
        this.store = store;
        this.schema = store.schema();
        this.latest = latest;
        this.columns = Stream.of(schema.primaryKeyFields(), schema.partitionFields(), schema.bucketKey())
                .flatMap(List::stream).filter(Padding::isChar).distinct().toList();
    }

    /**
     * Has the next rows look at the latest snapshot again.
     */
    public void endBatch()
    {
        base = null;
    }

    /**
     * @param rows all columns of the schema
     */
    public Page respell(Page rows)
    {
        return matters(rows) ? new MovingBase(base == null ? latest.get() : base, latest).read(files -> respell(base(files), rows)) : rows;
    }

    private Page respell(TableFiles files, Page rows)
    {
        Page result = inStoredPartitions(files, byHabit(rows, columns));
        if (!schema.hasPrimaryKey() || files.snapshot().isEmpty()) {
            return result;
        }
        boolean moves = schema.bucketMode() == BucketMode.CROSS_PARTITION;
        return asStored(files, moves ? files.allFiles() : filesOf(files, partitions(rows).flatMap(this::partitionSpellings)), rows, result);
    }

    /**
     * For rows that were read from the table. Their partitions are as they are stored, and so are their keys, except that ORC drops the blanks.
     */
    public Page restore(Page rows)
    {
        if (!matters(rows)) {
            return rows;
        }
        TableFiles files = base(base == null ? latest.get() : base);
        if (!hasOrc) {
            return rows;
        }
        Page result = byHabit(rows, columns.stream().filter(column -> !schema.partitionFields().contains(column)).toList());
        return schema.hasPrimaryKey() ? asStored(files, filesOf(files, partitions(rows).map(this::partition)), rows, result) : result;
    }

    private boolean matters(Page rows)
    {
        for (Field column : columns) {
            Block block = rows.getBlock(schema.fields().indexOf(column));
            for (int position = 0; position < block.getPositionCount(); position++) {
                if (!block.isNull(position) && Padding.matters(column, VARCHAR.getSlice(block, position))) {
                    return true;
                }
            }
        }
        return false;
    }

    // The first habit that is seen stays, so that a key which is written twice before a commit is spelt alike
    private TableFiles base(TableFiles files)
    {
        if (files.equals(base)) {
            return files;
        }
        if (shown.isEmpty()) {
            List<ManifestEntry> all = files.allFiles();
            hasOrc = all.stream().anyMatch(entry -> PaddingHabit.isOrc(entry.file()));
            // Keys that move between partitions are found by reading them, and ORC gives them bare
            boolean readBare = schema.bucketMode() == BucketMode.CROSS_PARTITION && OptionKeys.FILE_FORMAT.get(schema).equalsIgnoreCase("orc");
            shown = readBare ? Optional.of(BARE) : PaddingHabit.of(store, all, columns).or(() -> OptionKeys.OWNER.get(schema).map(_ -> PADDED));
        }
        if (spellings == null || spellings.habit() != shown.orElse(BARE)) {
            spellings = new StoredSpellings(store, shown.orElse(BARE));
        }
        spellings.retain(files);
        base = files;
        return files;
    }

    private Page byHabit(Page rows, List<Field> chars)
    {
        Block[] blocks = RecordLayout.blocks(rows);
        shown.ifPresent(habit -> chars.forEach(column -> {
            int channel = schema.fields().indexOf(column);
            blocks[channel] = BlockConverter.values(VARCHAR, VARCHAR, text -> habit.spell(column, (Slice) text)).convert(blocks[channel]);
        }));
        return new Page(rows.getPositionCount(), blocks);
    }

    private Page inStoredPartitions(TableFiles files, Page rows)
    {
        List<Field> fields = schema.partitionFields();
        if (fields.stream().noneMatch(Padding::isChar)) {
            return rows;
        }
        List<List<@Nullable Object>> partitions = values(rows, fields);
        Set<List<@Nullable Object>> distinct = new HashSet<>(partitions);
        files.load(distinct.stream().flatMap(this::partitionSpellings).toList());
        Map<List<@Nullable Object>, List<@Nullable Object>> stored = new HashMap<>();
        distinct.forEach(given -> partitionSpellings(given)
                .filter(partition -> !files.buckets(partition).isEmpty())
                .findFirst()
                .ifPresent(partition -> stored.put(given, partition.values(fields))));
        return replaced(rows, fields, partitions, stored);
    }

    private Page asStored(TableFiles files, List<ManifestEntry> candidates, Page given, Page rows)
    {
        StoredSpellings stored = requireNonNull(spellings);
        List<Field> key = schema.primaryKeyFields();
        rowsSeen += rows.getPositionCount();
        if (candidates.isEmpty() || (rowsSeen > FEW_ROWS && follows(stored.habit(), rows) && stored.allFollowHabit(files, candidates))) {
            return rows;
        }
        List<List<@Nullable Object>> keys = values(given, key);
        return replaced(rows, key, keys, stored.find(files, candidates, new HashSet<>(keys)));
    }

    // Postponed files are left out: they are not sorted, and their rows are not yet in the table
    private static List<ManifestEntry> filesOf(TableFiles files, Stream<BinaryRow> wanted)
    {
        List<BinaryRow> partitions = wanted.distinct().toList();
        files.load(partitions);
        return partitions.stream()
                .flatMap(partition -> files.buckets(partition).values().stream()).flatMap(List::stream).filter(entry -> entry.bucket() >= 0).toList();
    }

    private boolean follows(Padding habit, Page rows)
    {
        return columns.stream().allMatch(column -> {
            Block block = rows.getBlock(schema.fields().indexOf(column));
            return IntStream.range(0, block.getPositionCount())
                    .filter(position -> !block.isNull(position))
                    .mapToObj(position -> VARCHAR.getSlice(block, position))
                    .allMatch(text -> habit.spell(column, text).equals(text));
        });
    }

    private Stream<List<@Nullable Object>> partitions(Page rows)
    {
        return values(rows, schema.partitionFields()).stream().distinct();
    }

    private Stream<BinaryRow> partitionSpellings(List<@Nullable Object> values)
    {
        List<Field> fields = schema.partitionFields();
        return Stream.of(values, PADDED.spell(fields, values), BARE.spell(fields, values)).distinct().map(this::partition);
    }

    private BinaryRow partition(List<@Nullable Object> values)
    {
        return values.isEmpty() ? BinaryRow.EMPTY : BinaryRow.of(schema.partitionFields(), values);
    }

    private List<List<@Nullable Object>> values(Page rows, List<Field> fields)
    {
        List<List<@Nullable Object>> values = IntStream.range(0, rows.getPositionCount())
                .<List<@Nullable Object>>mapToObj(_ -> new ArrayList<>(fields.size()))
                .toList();
        for (Field field : fields) {
            Block block = rows.getBlock(schema.fields().indexOf(field));
            Type type = field.type().storedType();
            for (int position = 0; position < values.size(); position++) {
                values.get(position).add(readNativeValue(type, block, position));
            }
        }
        return values;
    }

    /**
     * Gives the CHAR columns among some fields new values, in the rows whose entry of {@code keys} has a replacement.
     */
    private Page replaced(Page rows, List<Field> fields, List<List<@Nullable Object>> keys, Map<List<@Nullable Object>, List<@Nullable Object>> replacements)
    {
        Block[] blocks = RecordLayout.blocks(rows);
        for (int column = 0; column < fields.size() && !replacements.isEmpty(); column++) {
            if (Padding.isChar(fields.get(column))) {
                int channel = schema.fields().indexOf(fields.get(column));
                BlockBuilder spelt = VARCHAR.createBlockBuilder(null, keys.size());
                for (int position = 0; position < keys.size(); position++) {
                    List<@Nullable Object> replacement = replacements.get(keys.get(position));
                    writeNativeValue(VARCHAR, spelt, replacement == null ? readNativeValue(VARCHAR, blocks[channel], position) : replacement.get(column));
                }
                blocks[channel] = spelt.build();
            }
        }
        return new Page(rows.getPositionCount(), blocks);
    }
}
