package dev.tidemark.format.manifest;

import dev.tidemark.format.io.Bytes;
import dev.tidemark.format.manifest.IndexEntry.GlobalIndex;
import dev.tidemark.format.manifest.IndexEntry.VectorRange;
import dev.tidemark.format.row.BinaryRow;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.jspecify.annotations.Nullable;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.IntStream;

import static dev.tidemark.format.manifest.ManifestLayouts.INDEX_VERSION;
import static dev.tidemark.format.manifest.ManifestLayouts.MANIFEST_VERSION;
import static dev.tidemark.format.manifest.ManifestLayouts.withoutNull;

/**
 * Encodes manifests as Avro. A record is given as the list of its values, in the order of {@link ManifestLayouts}.
 */
final class ManifestEncoder
{
    private static final int ZSTD_LEVEL = 1;

    private ManifestEncoder() {}

    /**
     * Takes records until there are none left or the file has reached a size.
     */
    static byte[] encode(Schema layout, Iterator<List<?>> records, long targetSize)
    {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>(layout))) {
            // Avro has no checksum of its own, and a flipped bit in a bound would silently hide rows
            writer.setCodec(CodecFactory.zstandardCodec(ZSTD_LEVEL, true)).create(layout, output);
            for (boolean room = true; room && records.hasNext(); room = output.size() < targetSize) {
                writer.append(toAvro(layout, records.next()));
            }
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return output.toByteArray();
    }

    static List<?> values(ManifestFile manifest)
    {
        return List.of(
                MANIFEST_VERSION,
                manifest.fileName(),
                manifest.fileSize(),
                manifest.addedFiles(),
                manifest.deletedFiles(),
                manifest.partitionStats(),
                manifest.schemaId(),
                manifest.minBucket(),
                manifest.maxBucket(),
                manifest.minLevel(),
                manifest.maxLevel(),
                manifest.minRowId(),
                manifest.maxRowId());
    }

    static List<?> values(ManifestEntry entry)
    {
        DataFile file = entry.file();
        return List.of(MANIFEST_VERSION, entry.adds() ? 0 : 1, entry.partition(), entry.bucket(), entry.totalBuckets(), List.of(
                file.fileName(),
                file.fileSize(),
                file.rowCount(),
                file.minKey(),
                file.maxKey(),
                file.keyStats(),
                file.valueStats(),
                file.minSequenceNumber(),
                file.maxSequenceNumber(),
                file.schemaId(),
                file.level(),
                file.extraFiles(),
                file.creationTime(),
                file.deleteRowCount(),
                file.embeddedIndex(),
                file.fileSource().map(source -> source == FileSource.APPEND ? 0 : 1),
                file.valueStatsColumns(),
                file.externalPath(),
                file.firstRowId(),
                file.writeColumns()));
    }

    static List<?> values(IndexEntry entry)
    {
        return List.of(
                INDEX_VERSION,
                0,
                entry.partition(),
                entry.bucket(),
                entry.indexType(),
                entry.fileName(),
                entry.fileSize(),
                entry.rowCount(),
                Optional.of(entry.vectors()).filter(_ -> entry.indexType().equals(IndexEntry.DELETION_VECTORS)),
                entry.externalPath(),
                entry.globalIndex());
    }

    private static @Nullable Object toAvro(Schema layout, Object value)
    {
        Schema type = withoutNull(layout);
        return switch (value) {
            case Optional<?> optional -> optional.map(present -> toAvro(type, present)).orElse(null);
            case OptionalLong optional -> optional.isPresent() ? optional.getAsLong() : null;
            case OptionalInt optional -> optional.isPresent() ? optional.getAsInt() : null;
            case BinaryRow row -> ByteBuffer.wrap(row.toBytes());
            case Bytes bytes -> ByteBuffer.wrap(bytes.toByteArray());
            case ColumnStats stats -> toAvro(
                    type, List.of(stats.minValues(), stats.maxValues(), IntStream.range(0, stats.nullCounts().size()).mapToObj(stats::nullCount).toList()));
            case VectorRange range -> toAvro(type, List.of(range.dataFileName(), range.offset(), range.length(), range.cardinality()));
            case GlobalIndex index -> toAvro(type, List.of(
                    index.rowRangeStart(), index.rowRangeEnd(), index.indexFieldId(), index.extraFieldIds(), index.indexMeta(), index.sourceMeta()));
            case List<?> items when type.getType() == Schema.Type.ARRAY -> items.stream().map(item -> toAvro(type.getElementType(), item)).toList();
            case List<?> fields -> {
                GenericData.Record record = new GenericData.Record(type);
                for (int index = 0; index < fields.size(); index++) {
                    record.put(index, toAvro(type.getFields().get(index).schema(), fields.get(index)));
                }
                yield record;
            }
            default -> value;
        };
    }
}
