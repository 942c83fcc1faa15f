package dev.tidemark.format.file.orc;

import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnFileWriter;
import dev.tidemark.format.file.Compression;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.BlockConverter;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.Instants;
import dev.tidemark.format.type.TypeJson;
import io.airlift.slice.DynamicSliceOutput;
import io.airlift.slice.OutputStreamSliceOutput;
import io.airlift.units.DataSize;
import io.trino.orc.OrcDataSink;
import io.trino.orc.OrcWriteValidation.OrcWriteValidationMode;
import io.trino.orc.OrcWriter;
import io.trino.orc.OrcWriterOptions;
import io.trino.orc.OrcWriterStats;
import io.trino.orc.metadata.ColumnMetadata;
import io.trino.orc.metadata.CompressionKind;
import io.trino.orc.metadata.OrcColumnId;
import io.trino.orc.metadata.OrcType;
import io.trino.orc.metadata.OrcType.OrcTypeKind;
import io.trino.orc.stream.OrcDataOutput;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
import org.apache.orc.OrcProto;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_RECORD;
import static dev.tidemark.format.type.BlockConverter.IDENTITY;
import static dev.tidemark.format.type.TrinoTypes.TYPE_OPERATORS;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.TimestampType.TIMESTAMP_NANOS;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_NANOS;
import static io.trino.spi.type.Timestamps.NANOSECONDS_PER_MICROSECOND;
import static io.trino.spi.type.Timestamps.NANOSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MILLISECOND;
import static java.time.ZoneOffset.UTC;

@Internal
public final class OrcFileWriter
        implements ColumnFileWriter
{
    // Trino's writer gives each text column a dictionary with room for 10,000 entries
    private static final int TEXT_COLUMN_BYTES = 512 * 1024;

    private final OutputStream stream;
    private final OutputStreamSliceOutput output;
    private final List<OrcType> orcTypes = new ArrayList<>();
    private final Optional<ZoneId> legacyInstantZone;
    private final List<Column> columns;
    private final OrcWriter writer;
    private boolean finishing;

    /**
     * @param type what Trino's writer is given
     */
    private record Column(OrcColumnId id, Type type, BlockConverter converter) {}

    public OrcFileWriter(OutputStream stream, List<Field> fields, Compression compression, Options options)
    {
        this.stream = stream;
        this.output = new OutputStreamSliceOutput(stream);
        this.legacyInstantZone = OptionKeys.ORC_TIMESTAMP_LTZ_LEGACY_TYPE.get(options) ? Optional.of(ZoneId.systemDefault()) : Optional.empty();
        this.columns = addParent(OrcTypeKind.STRUCT, fields, true, Map.of());

        long blockBytes = OptionKeys.FILE_BLOCK_SIZE.get(options).orElse(OptionKeys.ORC_STRIPE_SIZE.get(options));
        DataSize stripeSize = DataSize.ofBytes(Math.clamp(blockBytes, 1, Math.min(1 << 30, Heap.ROW_GROUP_BYTES)));
        // A column has about two streams, each with a buffer of this size
        long bufferBytes = Math.clamp(Long.highestOneBit(2 * Heap.BATCH_BYTES / orcTypes.size()), 8 << 10, 256 << 10);
        this.writer = new OrcWriter(
                new Sink(),
                fields.stream().map(Field::name).toList(),
                columns.stream().map(Column::type).toList(),
                new ColumnMetadata<>(orcTypes),
                compressionKind(compression),
                new OrcWriterOptions()
                        .withStripeMinSize(DataSize.ofBytes(stripeSize.toBytes() / 2))
                        .withStripeMaxSize(stripeSize)
                        .withMaxCompressionBufferSize(DataSize.ofBytes(bufferBytes)),
                legacyInstantZone.map(zone -> Map.of(OrcTimestamps.LEGACY_ZONE_KEY, TimeZone.getTimeZone(zone).getID())).orElse(Map.of()),
                false,
                OrcWriteValidationMode.BOTH,
                new OrcWriterStats());
    }

    public static long initialBytes(List<Field> columns)
    {
        return TEXT_COLUMN_BYTES * columns.stream().mapToLong(column -> textLeaves(column.type().storedType())).sum();
    }

    private static long textLeaves(Type type)
    {
        return type instanceof VarcharType ? 1 : type.getTypeParameters().stream().mapToLong(OrcFileWriter::textLeaves).sum();
    }

    @Override
    public void write(Page page)
            throws IOException
    {
        Block[] blocks = new Block[columns.size()];
        Arrays.setAll(blocks, column -> columns.get(column).converter().convert(page.getBlock(column)));
        writer.write(new Page(page.getPositionCount(), blocks));
    }

    @Override
    public long estimatedBytes()
    {
        return writer.getWrittenBytes() + writer.getBufferedBytes();
    }

    @Override
    public long retainedBytes()
    {
        return writer.getRetainedBytes();
    }

    @Override
    public long finish()
            throws IOException
    {
        finishing = true;
        writer.close();
        return output.longSize();
    }

    @Override
    public void close()
            throws IOException
    {
        stream.close();
    }

    private Column add(DataType type, Map<String, String> attributes)
    {
        OrcColumnId id = new OrcColumnId(orcTypes.size());
        return switch (type) {
            case DataType.Atomic atomic -> {
                orcTypes.add(atomicType(atomic, attributes));
                yield atomicColumn(id, atomic);
            }
            case DataType.ArrayOf array -> {
                Column element = addParent(OrcTypeKind.LIST, List.of(new Field(0, "element", array.element())), false, attributes).getFirst();
                yield new Column(id, new ArrayType(element.type()), BlockConverter.array(element.converter()));
            }
            case DataType.MapOf map -> {
                List<Column> entry = addParent(OrcTypeKind.MAP, List.of(new Field(0, "key", map.key()), new Field(0, "value", map.value())), false, attributes);
                MapType mapType = new MapType(entry.get(0).type(), entry.get(1).type(), TYPE_OPERATORS);
                yield new Column(id, mapType, BlockConverter.map(mapType, entry.get(0).converter(), entry.get(1).converter()));
            }
            case DataType.RowOf row -> {
                List<Column> members = addParent(OrcTypeKind.STRUCT, row.fields(), true, attributes);
                RowType rowType = RowType.anonymous(members.stream().map(Column::type).toList());
                yield new Column(id, rowType, BlockConverter.row(members.stream().map(Column::converter).toList()));
            }
            case DataType.MultisetOf _, DataType.Unsupported _ -> throw unsupported(type);
        };
    }

    /**
     * Types are numbered in pre-order, so a parent takes its place before its children are known.
     */
    private List<Column> addParent(OrcTypeKind kind, List<Field> children, boolean named, Map<String, String> attributes)
    {
        int index = orcTypes.size();
        orcTypes.add(orcType(kind, List.of(), List.of(), attributes));
        List<Column> added = children.stream().map(child -> add(child.type(), named ? Map.of("paimon.id", String.valueOf(child.id())) : Map.of())).toList();
        orcTypes.set(index, orcType(kind, added.stream().map(Column::id).toList(), children.stream().map(Field::name).toList(), attributes));
        return added;
    }

    private Column atomicColumn(OrcColumnId id, DataType.Atomic type)
    {
        Type stored = type.storedType();
        return switch (type.kind()) {
            case TIME -> new Column(id, INTEGER, BlockConverter.longs(stored, INTEGER, picos -> picos / PICOSECONDS_PER_MILLISECOND));
            case TIMESTAMP -> new Column(
                    id, TIMESTAMP_NANOS, BlockConverter.values(stored, TIMESTAMP_NANOS, value -> wallClock(Instants.toInstant(stored, value))));
            case TIMESTAMP_LTZ -> new Column(
                    id, TIMESTAMP_TZ_NANOS, BlockConverter.values(stored, TIMESTAMP_TZ_NANOS, value -> instant(Instants.toInstant(stored, value))));
            default -> new Column(id, stored, IDENTITY);
        };
    }

    private static Object wallClock(Instant value)
    {
        checkRepresentable(value);
        // Trino's writer adds a second for a fraction of microseconds too, which Apache's reader would not take off again
        boolean wronglyRaised = value.getEpochSecond() < 0 && value.getNano() >= NANOSECONDS_PER_MICROSECOND && value.getNano() < NANOSECONDS_PER_MILLISECOND;
        return Instants.fromInstant(TIMESTAMP_NANOS, wronglyRaised ? value.minusSeconds(1) : value);
    }

    private Object instant(Instant value)
    {
        Instant stored = legacyInstantZone.map(zone -> LocalDateTime.ofInstant(value, UTC).atZone(zone).toInstant()).orElse(value);
        checkRepresentable(stored);
        return Instants.fromInstant(TIMESTAMP_TZ_NANOS, stored);
    }

    private static void checkRepresentable(Instant value)
    {
        if (value.getEpochSecond() == -1 && value.getNano() >= NANOSECONDS_PER_MILLISECOND) {
            throw error(PAIMON_INVALID_RECORD, "ORC cannot hold a time in the last second of 1969 (%s); set 'file.format' to parquet", value);
        }
    }

    private static OrcType atomicType(DataType.Atomic type, Map<String, String> attributes)
    {
        OrcTypeKind kind = switch (type.kind()) {
            case BOOLEAN -> OrcTypeKind.BOOLEAN;
            case TINYINT -> OrcTypeKind.BYTE;
            case SMALLINT -> OrcTypeKind.SHORT;
            case INT, TIME -> OrcTypeKind.INT;
            case BIGINT -> OrcTypeKind.LONG;
            case FLOAT -> OrcTypeKind.FLOAT;
            case DOUBLE -> OrcTypeKind.DOUBLE;
            case DECIMAL -> OrcTypeKind.DECIMAL;
            case CHAR -> OrcTypeKind.CHAR;
            case VARCHAR -> type.size() == Integer.MAX_VALUE ? OrcTypeKind.STRING : OrcTypeKind.VARCHAR;
            case BINARY, VARBINARY -> OrcTypeKind.BINARY;
            case DATE -> OrcTypeKind.DATE;
            case TIMESTAMP -> OrcTypeKind.TIMESTAMP;
            case TIMESTAMP_LTZ -> OrcTypeKind.TIMESTAMP_INSTANT;
            case VARIANT -> throw unsupported(type);
        };
        Optional<Integer> length = Optional.of(type.size()).filter(_ -> kind == OrcTypeKind.CHAR || kind == OrcTypeKind.VARCHAR);
        Optional<DataType.Atomic> decimal = Optional.of(type).filter(_ -> kind == OrcTypeKind.DECIMAL);
        return new OrcType(kind, List.of(), List.of(), length, decimal.map(DataType.Atomic::size), decimal.map(DataType.Atomic::scale), attributes);
    }

    static OrcType orcType(OrcTypeKind kind, List<OrcColumnId> children, List<String> names, Map<String, String> attributes)
    {
        return new OrcType(kind, children, names, Optional.empty(), Optional.empty(), Optional.empty(), attributes);
    }

    private static CompressionKind compressionKind(Compression compression)
    {
        return switch (compression.name()) {
            case "none" -> CompressionKind.NONE;
            case "zstd" -> CompressionKind.ZSTD;
            case "snappy" -> CompressionKind.SNAPPY;
            case "zlib" -> CompressionKind.ZLIB;
            case "lz4" -> CompressionKind.LZ4;
            default -> throw compression.unsupported(FileFormat.ORC, "zstd, snappy, zlib, lz4 or none");
        };
    }

    private static TrinoException unsupported(DataType type)
    {
        return error(NOT_SUPPORTED, "ORC cannot hold type %s; set 'file.format' to parquet", TypeJson.describe(type));
    }

    private final class Sink
            implements OrcDataSink
    {
        @Override
        public long size()
        {
            return output.longSize();
        }

        @Override
        public long getRetainedSizeInBytes()
        {
            return output.getRetainedSize();
        }

        @Override
        public void write(List<OrcDataOutput> data)
                throws IOException
        {
            // A file ends with its footer, its postscript and the length of that
            int postScriptIndex = finishing ? data.size() - 2 : data.size();
            data.subList(0, postScriptIndex).forEach(part -> part.writeData(output));
            if (finishing) {
                DynamicSliceOutput postScript = new DynamicSliceOutput(64);
                data.get(postScriptIndex).writeData(postScript);
                endWithHybridCalendar(OrcProto.PostScript.parseFrom(postScript.slice().getBytes()));
            }
        }

        /**
         * Trino declares the proleptic calendar, from which Paimon would shift every date before 1582. Paimon's own files
         * hold the same numbers and declare the hybrid one. A later field of a protobuf message overrides an earlier.
         */
        private void endWithHybridCalendar(OrcProto.PostScript postScript)
        {
            long start = output.longSize();
            byte[] field = OrcProto.Footer.newBuilder().setCalendar(OrcProto.CalendarKind.JULIAN_GREGORIAN).build().toByteArray();
            if (postScript.getCompression() != OrcProto.CompressionKind.NONE) {
                // The header of a chunk that is stored as it is
                output.writeBytes(new byte[] {(byte) (field.length << 1 | 1), 0, 0});
            }
            output.writeBytes(field);
            byte[] end = postScript.toBuilder().setFooterLength(postScript.getFooterLength() + output.longSize() - start).build().toByteArray();
            output.writeBytes(end);
            output.writeByte(end.length);
        }

        @Override
        public void close()
                throws IOException
        {
            output.close();
        }
    }
}
