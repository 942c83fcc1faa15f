package dev.tidemark.writer.route;

import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Padding;
import dev.tidemark.writer.file.FileStore;
import io.airlift.slice.Slice;
import io.trino.spi.block.Block;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import static dev.tidemark.reader.keys.Padding.BARE;
import static dev.tidemark.reader.keys.Padding.PADDED;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * Finds out whether the other writers of a table pad its CHAR keys, by a vote among the short values that it holds.
 */
final class PaddingHabit
{
    private static final int SAMPLED_FILES = 8;
    private static final Set<Padding> EITHER = Set.of(BARE, PADDED);

    private long lead;

    private PaddingHabit() {}

    /**
     * Empty if the table does not show it.
     *
     * @param columns the CHAR columns of the primary, partition and bucket keys
     */
    static Optional<Padding> of(FileStore store, List<ManifestEntry> files, List<Field> columns)
    {
        TableSchema schema = store.schema();
        PaddingHabit votes = new PaddingHabit();
        for (ManifestEntry entry : files) {
            DataFile file = entry.file();
            votes.add(schema.partitionFields(), entry.partition().values(schema.partitionFields()), EITHER);
            if (schema.hasPrimaryKey() && entry.bucket() >= 0) {
                // ORC drops the blanks, so a compacted range is bare whoever wrote the keys, and Tidemark's own range runs from bare to padded
                boolean orc = isOrc(file);
                votes.add(schema.trimmedKey(), file.minKey().values(schema.trimmedKey()), orc ? Set.of(PADDED) : EITHER);
                if (!orc || file.level() == 0) {
                    votes.add(schema.trimmedKey(), file.maxKey().values(schema.trimmedKey()), orc ? Set.of(BARE) : EITHER);
                }
            }
        }
        if (votes.lead == 0) {
            files.stream().filter(entry -> !isOrc(entry.file())).limit(SAMPLED_FILES).forEach(entry -> votes.sample(store, entry, columns));
        }
        return votes.lead == 0 ? Optional.empty() : Optional.of(votes.lead > 0 ? PADDED : BARE);
    }

    static boolean isOrc(DataFile file)
    {
        return file.fileName().endsWith(".orc");
    }

    private void sample(FileStore store, ManifestEntry entry, List<Field> columns)
    {
        try (ColumnFile file = store.open(entry.bucketId(), List.of(entry.file())).getFirst().open(columns, store.memory())) {
            if (file.rowCount() == 0) {
                return;
            }
            ColumnBatch batch = file.read(0, file.batchRows(0));
            for (int column = 0; column < columns.size(); column++) {
                Block block = batch.column(column);
                for (int position = 0; position < block.getPositionCount(); position++) {
                    if (!block.isNull(position)) {
                        add(columns.get(column), VARCHAR.getSlice(block, position), EITHER);
                    }
                }
            }
        }
    }

    private void add(List<Field> fields, List<@Nullable Object> values, Set<Padding> credible)
    {
        for (int column = 0; column < fields.size(); column++) {
            if (values.get(column) instanceof Slice text && Padding.isChar(fields.get(column))) {
                add(fields.get(column), text, credible);
            }
        }
    }

    private void add(Field field, Slice text, Set<Padding> credible)
    {
        if (Padding.matters(field, text)) {
            credible.stream().filter(padding -> padding.spell(field, text).equals(text)).forEach(padding -> lead += padding == PADDED ? 1 : -1);
        }
    }
}
