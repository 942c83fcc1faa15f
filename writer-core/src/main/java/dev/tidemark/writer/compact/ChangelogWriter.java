package dev.tidemark.writer.compact;

import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.reader.merge.MergedBatch;
import dev.tidemark.reader.merge.RunFile;
import dev.tidemark.writer.file.DataFileWriter;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.RecordLayout;
import dev.tidemark.writer.file.RowBuffer;
import dev.tidemark.writer.file.RowComparison;
import io.trino.spi.Page;
import io.trino.spi.block.ByteArrayBlock;
import it.unimi.dsi.fastutil.bytes.ByteArrayList;
import it.unimi.dsi.fastutil.ints.IntArrayList;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

import static dev.tidemark.reader.merge.MergedBatch.NO_RECORD;
import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * Writes what a compaction changed: for each key with a record that is not yet logged, the state before and the state after.
 */
final class ChangelogWriter
        implements AutoCloseable
{
    private final RecordLayout layout;
    private final DataFileWriter writer;
    private final Predicate<RunFile> unlogged;
    private final boolean onlyNewKeys;
    private final boolean logsDeletes;
    private final boolean logsOldValues;
    private final Optional<RowComparison> comparison;

    ChangelogWriter(FileStore store, BucketId bucket, Predicate<RunFile> unlogged, boolean onlyNewKeys)
    {
        this.layout = store.layout();
        this.writer = store.newChangelogWriter(bucket);
        this.unlogged = unlogged;
        this.onlyNewKeys = onlyNewKeys;
        Options options = store.schema().options();
        this.logsDeletes = !OptionKeys.CHANGELOG_PRODUCER_IGNORE_DELETE.get(options);
        this.logsOldValues = !OptionKeys.CHANGELOG_PRODUCER_IGNORE_UPDATE_BEFORE.get(options);
        List<String> ignored = OptionKeys.CHANGELOG_PRODUCER_ROW_DEDUPLICATE_IGNORE_FIELDS.get(options);
        this.comparison = OptionKeys.CHANGELOG_PRODUCER_ROW_DEDUPLICATE.get(options)
                ? Optional.of(new RowComparison(store.schema().fields(), field -> !ignored.contains(field.name())))
                : Optional.empty();
    }

    void write(MergedBatch batch)
    {
        int[] fresh = batch.lowestLevelRecords(unlogged);
        int[] keys = IntStream.range(0, fresh.length).filter(key -> fresh[key] != NO_RECORD).toArray();
        if (keys.length == 0) {
            return;
        }
        int[] logged = batch.lowestLevelRecords(unlogged.negate());
        int[] earlier = Arrays.stream(keys).map(key -> logged[key]).toArray();
        Page before = new Page(RecordLayout.blocks(layout.fields().size(), channel -> batch.storedColumn(channel, earlier)));
        Page after = layout.results(batch, keys);

        // Positions in the rows before, followed by the rows after
        IntArrayList positions = new IntArrayList();
        ByteArrayList kinds = new ByteArrayList();
        for (int index = 0; index < keys.length; index++) {
            boolean existed = earlier[index] != NO_RECORD && !RowKind.isRetraction(TINYINT.getByte(before.getBlock(layout.kindChannel()), index));
            boolean exists = batch.hasResult(keys[index]) && !batch.isRetraction(keys[index]);
            if (existed && exists && (onlyNewKeys || (comparison.isPresent() && comparison.orElseThrow().identical(before, index, after, index)))) {
                continue;
            }
            if (existed && (exists ? logsOldValues : logsDeletes)) {
                positions.add(index);
                kinds.add((exists ? RowKind.UPDATE_BEFORE : RowKind.DELETE).code());
            }
            if (exists) {
                positions.add(keys.length + index);
                kinds.add((existed ? RowKind.UPDATE_AFTER : RowKind.INSERT).code());
            }
        }

        RowBuffer both = new RowBuffer(layout.fields().subList(0, layout.kindChannel()));
        both.add(before);
        both.add(after);
        writer.write(both.drain()
                .getPositions(positions.elements(), 0, positions.size())
                .appendColumn(new ByteArrayBlock(kinds.size(), Optional.empty(), kinds.elements())));
    }

    List<DataFile> finish()
    {
        return writer.finish();
    }

    @Override
    public void close()
    {
        writer.close();
    }
}
