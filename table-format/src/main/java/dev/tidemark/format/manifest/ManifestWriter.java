package dev.tidemark.format.manifest;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Api;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.WriterIds;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.row.KeyOrder;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.ListIterator;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Collectors;

/**
 * Writes new manifests, and remembers them so that a commit that loses can take them back. For use by one thread.
 */
@Api
public final class ManifestWriter
{
    private final Table table;
    private final List<Field> partitionFields;
    private final long targetSize;
    private final String id = WriterIds.next();
    private final List<String> written = new ArrayList<>();

    public ManifestWriter(Table table, TableSchema schema)
    {
        this.table = table;
        this.partitionFields = schema.partitionFields();
        this.targetSize = targetSize(schema.options());
    }

    public static long targetSize(Options options)
    {
        return OptionKeys.MANIFEST_TARGET_FILE_SIZE.get(options);
    }

    /**
     * Writes entries in their order, to as many manifests as their size asks for.
     */
    public List<ManifestFile> writeManifests(List<ManifestEntry> entries)
    {
        ImmutableList.Builder<ManifestFile> manifests = ImmutableList.builder();
        ListIterator<ManifestEntry> remaining = entries.listIterator();
        while (remaining.hasNext()) {
            int start = remaining.nextIndex();
            byte[] content = ManifestLayouts.MANIFEST.encode(remaining, targetSize);
            manifests.add(describe(write("manifest", content), content.length, entries.subList(start, remaining.nextIndex())));
        }
        return manifests.build();
    }

    public ManifestList writeList(List<ManifestFile> manifests)
    {
        byte[] content = ManifestLayouts.LIST.encode(manifests.iterator(), Long.MAX_VALUE);
        return new ManifestList(write("manifest-list", content), OptionalLong.of(content.length));
    }

    public String writeIndexManifest(List<IndexEntry> entries)
    {
        return write("index-manifest", ManifestLayouts.INDEX.encode(entries.iterator(), Long.MAX_VALUE));
    }

    /**
     * The paths of all files that this writer has begun.
     */
    public List<String> writtenPaths()
    {
        return ImmutableList.copyOf(written);
    }

    private String write(String kind, byte[] content)
    {
        String fileName = kind + "-" + id + "-" + written.size();
        String path = table.manifests().path(fileName);
        written.add(path);
        table.storage().writeNew(path, content);
        return fileName;
    }

    private ManifestFile describe(String fileName, long size, List<ManifestEntry> entries)
    {
        long added = entries.stream().filter(ManifestEntry::adds).count();
        return new ManifestFile(
                fileName,
                size,
                added,
                entries.size() - added,
                partitionStats(entries),
                entries.stream().mapToLong(entry -> entry.file().schemaId()).max().orElseThrow(),
                entries.stream().mapToInt(ManifestEntry::bucket).min(),
                entries.stream().mapToInt(ManifestEntry::bucket).max(),
                entries.stream().mapToInt(entry -> entry.file().level()).min(),
                entries.stream().mapToInt(entry -> entry.file().level()).max(),
                OptionalLong.empty(),
                OptionalLong.empty());
    }

    private ColumnStats partitionStats(List<ManifestEntry> entries)
    {
        Map<BinaryRow, Long> partitions = entries.stream().collect(Collectors.groupingBy(ManifestEntry::partition, Collectors.counting()));
        List<@Nullable Object> minValues = new ArrayList<>();
        List<@Nullable Object> maxValues = new ArrayList<>();
        List<Long> nullCounts = new ArrayList<>();
        for (int column = 0; column < partitionFields.size(); column++) {
            DataType type = partitionFields.get(column).type();
            List<Object> values = new ArrayList<>();
            long nulls = 0;
            for (Map.Entry<BinaryRow, Long> partition : partitions.entrySet()) {
                Object value = partition.getKey().value(column, type);
                if (value == null) {
                    nulls += partition.getValue();
                }
                else {
                    values.add(value);
                }
            }
            minValues.add(values.stream().min(KeyOrder.ofValues(type)).orElse(null));
            maxValues.add(values.stream().max(KeyOrder.ofValues(type)).orElse(null));
            nullCounts.add(nulls);
        }
        return new ColumnStats(BinaryRow.of(partitionFields, minValues), BinaryRow.of(partitionFields, maxValues), nullCounts);
    }
}
