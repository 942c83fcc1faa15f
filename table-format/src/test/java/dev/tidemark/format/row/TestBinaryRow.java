package dev.tidemark.format.row;

import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Splitter;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeJson;
import io.airlift.slice.Slices;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.type.Int128;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.TypeUtils;
import io.trino.spi.type.VarcharType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static java.lang.Float.floatToRawIntBits;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestBinaryRow
{
    private static final long MILLIS = 1_705_322_096_789L;
    private static final int NO_HIVE_HASH = -1;

    /**
     * What Paimon 2.0.0 gives for a key.
     *
     * @param bytes the row without its field count
     */
    record Vector(String types, List<Object> values, String bytes, int hash, int bucketOf7, int hiveBucketOf7) {}

    static Stream<Vector> vectors()
    {
        return Stream.of(
                single("BOOLEAN", true, "0100000000000000", 1465514398, 5, 1),
                single("TINYINT", -1L, "ff00000000000000", 2004758659, 1, 1),
                single("SMALLINT", -2L, "feff000000000000", 557672611, 6, 0),
                single("INT", 0L, "0000000000000000", -300363099, 1, 0),
                single("INT", -1L, "ffffffff00000000", 1133687267, 6, 1),
                single("INT", null, "0000000000000000", -1748325344, 3, 0),
                single("BIGINT", -1L, "ffffffffffffffff", -821098432, 0, 0),
                single("BIGINT", 1234567890123L, "cb04fb711f010000", -1873221036, 1, 0),
                single("FLOAT", (long) floatToRawIntBits(1.5f), "0000c03f00000000", -173842779, 5, 6),
                single("DOUBLE", 1.5, "000000000000f83f", 1860889473, 2, 6),
                single("DOUBLE", -0.0, "0000000000000080", 302122119, 5, 0),
                single("DATE", 19737L, "194d000000000000", -942671814, 0, 4),
                single("TIME(3)", 45_296_789_000_000_000L, "952cb30200000000", 1815782997, 0, 6),
                single("STRING", utf8Slice(""), "0000000000000080", 302122119, 5, 0),
                single("STRING", utf8Slice("1234567"), "3132333435363787", 199144172, 3, 6),
                single("STRING", utf8Slice("12345678"), "0800000010000000 3132333435363738", -391021801, 2, 2),
                single("STRING", utf8Slice("héllo wörld"), "0d00000010000000 68c3a96c6c6f2077 c3b6726c64000000", 769328861, 0, 6),
                single("CHAR(5)", utf8Slice("ab"), "6162000000000082", -425866811, 6, 4),
                single("BYTES", Slices.wrappedBuffer(new byte[] {0, -1}), "00ff000000000082", 979549812, 3, 1),
                single("DECIMAL(10, 2)", 12345L, "3930000000000000", 767607022, 0, 0),
                single("DECIMAL(18, 2)", -100L, "9cffffffffffffff", 861196646, 2, 6),
                single("DECIMAL(20, 2)", Int128.valueOf(12345), "0200000010000000 3039000000000000 0000000000000000", -118192725, 0, 0),
                single("DECIMAL(38, 2)", Int128.valueOf(-100), "0100000010000000 9c00000000000000 0000000000000000", -2092338868, 4, 6),
                single("DECIMAL(20, 2)", null, "0000000010000000 0000000000000000 0000000000000000", -1380280760, 5, 0),
                single("TIMESTAMP(3)", MILLIS * 1000, "95281e0d8d010000", -376221441, 1, NO_HIVE_HASH),
                single("TIMESTAMP(6)", MILLIS * 1000 + 12, "e02e000010000000 95281e0d8d010000", 1004032010, 2, NO_HIVE_HASH),
                single("TIMESTAMP(9)", new LongTimestamp(-1, 999_000), "3f420f0010000000 ffffffffffffffff", 61627685, 0, NO_HIVE_HASH),
                single(
                        "TIMESTAMP_LTZ(6)",
                        LongTimestampWithTimeZone.fromEpochMillisAndFraction(MILLIS, 12_000_000, UTC_KEY),
                        "e02e000010000000 95281e0d8d010000",
                        1004032010,
                        2,
                        NO_HIVE_HASH),
                single("TIMESTAMP(6)", null, "0000000010000000 0000000000000000", -340882661, 0, NO_HIVE_HASH),
                new Vector("INT;STRING", List.of(1L, utf8Slice("a")), "0000000000000000 0100000000000000 6100000000000081", -948407462, 2, 2),
                new Vector(
                        "STRING;BIGINT;STRING",
                        Arrays.asList(utf8Slice("abcdefghi"), null, utf8Slice("12345678")),
                        "0002000000000000 0900000020000000 0000000000000000 0800000030000000 6162636465666768 6900000000000000 3132333435363738",
                        -795220591,
                        4,
                        3));
    }

    @ParameterizedTest
    @MethodSource("vectors")
    void testBytesHashAndBucket(Vector vector)
    {
        List<Field> fields = fields(vector.types());
        BinaryRow row = BinaryRow.of(fields, vector.values());
        assertThat(row).hasToString("%08x".formatted(fields.size()) + vector.bytes().replace(" ", ""));
        assertThat(row.hash()).isEqualTo(vector.hash());
        assertThat(BinaryRow.fromBytes(row.toBytes()).values(fields)).isEqualTo(vector.values());

        Block[] columns = IntStream.range(0, fields.size())
                .mapToObj(field -> RunLengthEncodedBlock.create(fields.get(field).type().storedType(), vector.values().get(field), 2))
                .toArray(Block[]::new);
        assertThat(BucketFunction.of(fields, Options.EMPTY).buckets(columns, 2, 7)).containsOnly(vector.bucketOf7());
        if (vector.hiveBucketOf7() != NO_HIVE_HASH) {
            assertThat(BucketFunction.of(fields, Options.EMPTY.with("bucket-function.type", "hive")).buckets(columns, 2, 7))
                    .containsOnly(vector.hiveBucketOf7());
        }
    }

    @Test
    void testReusedWriterLeavesNoBytesOfTheRowBefore()
    {
        List<Field> fields = fields("STRING");
        List<String> texts = Arrays.asList("a rather long key of many bytes", "nine byte", null, "x");
        BlockBuilder builder = VarcharType.VARCHAR.createBlockBuilder(null, texts.size());
        texts.forEach(text -> TypeUtils.writeNativeValue(VarcharType.VARCHAR, builder, text == null ? null : utf8Slice(text)));
        Block[] columns = {builder.build()};
        BinaryRowWriter reused = new BinaryRowWriter(fields);
        for (int position = 0; position < texts.size(); position++) {
            assertThat(reused.row(columns, position)).isEqualTo(new BinaryRowWriter(fields).row(columns, position));
        }
    }

    @Test
    void testNullBitsBeyondTheFirstWord()
    {
        List<Field> fields = fields(String.join(";", Collections.nCopies(70, "INT")));
        List<Long> values = LongStream.range(0, 70).mapToObj(value -> value % 3 == 0 ? null : value).toList();
        assertThat(BinaryRow.of(fields, values).values(fields)).isEqualTo(values);
    }

    @Test
    void testLengthsAreHeldAgainstTheRow()
    {
        assertThatThrownBy(() -> BinaryRow.fromBytes(HexFormat.of().parseHex("7fffffff0000000000000000"))).hasMessageContaining("cut short");
        BinaryRow row = BinaryRow.fromBytes(HexFormat.of().parseHex("000000010000000000000000ffffff7f10000000"));
        assertThatThrownBy(() -> row.value(0, DataType.STRING)).hasMessageContaining("outside its binary row");
    }

    @Test
    void testKeyOrder()
    {
        assertOrder("DOUBLE", null, Double.NEGATIVE_INFINITY, -0.0, 0.0, Double.POSITIVE_INFINITY, Double.NaN);
        assertOrder("FLOAT", (long) floatToRawIntBits(-2), (long) floatToRawIntBits(-1), (long) floatToRawIntBits(1));
        assertOrder("STRING", utf8Slice("a"), utf8Slice("a "), utf8Slice("\uFFFD"), utf8Slice("😀"));
        assertOrder("DECIMAL(30, 0)", Int128.valueOf(-1), Int128.valueOf(1), Int128.valueOf(1, 0));
    }

    private static void assertOrder(String type, Object... ascending)
    {
        List<BinaryRow> rows = Arrays.stream(ascending).map(value -> BinaryRow.of(fields(type), Collections.singletonList(value))).toList();
        assertThat(rows.reversed().stream().sorted(new KeyOrder(fields(type)))).containsExactlyElementsOf(rows);
    }

    private static Vector single(String type, Object value, String bytes, int hash, int bucketOf7, int hiveBucketOf7)
    {
        return new Vector(
                type, Collections.singletonList(value), (value == null ? "0001000000000000" : "0000000000000000") + bytes, hash, bucketOf7, hiveBucketOf7);
    }

    private static List<Field> fields(String types)
    {
        return Splitter.on(';').splitToStream(types).map(type -> new Field(0, "key", TypeJson.read(TextNode.valueOf(type)))).toList();
    }
}
