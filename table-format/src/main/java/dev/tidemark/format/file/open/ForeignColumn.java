package dev.tidemark.format.file.open;

import dev.tidemark.format.file.FileColumns;
import dev.tidemark.format.type.BlockConverter;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.ForeignValues;
import dev.tidemark.format.type.TypeKind;
import io.trino.spi.type.Int128;
import io.trino.spi.type.MapType;

import java.math.BigInteger;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.tidemark.format.type.BlockConverter.IDENTITY;

/**
 * How a column that another program wrote becomes a column of a table. Members of rows go by name, whatever its case.
 *
 * @param read the type to decode it as
 * @param converter from that to the table's type. It throws an {@link IllegalArgumentException} for a value that would change.
 */
record ForeignColumn(DataType read, BlockConverter converter)
{
    private static final DataType ANY_UNSIGNED = DataType.of(TypeKind.DECIMAL, 20);

    /**
     * @throws IllegalArgumentException if the types do not go together
     */
    static ForeignColumn of(String name, DataType written, DataType wanted, ZoneId clockZone)
    {
        return switch (wanted) {
            case DataType.Atomic to when to.kind() == TypeKind.VARIANT && isVariant(written) -> new ForeignColumn(to.withNullable(true), IDENTITY);
            case DataType.Atomic to when written instanceof DataType.Atomic from -> new ForeignColumn(
                    from, naming(name, ForeignValues.converter(from, to, clockZone).orElseThrow(() -> mismatch(name, written, wanted))));
            case DataType.Atomic _ when written.equals(FileColumns.UNSIGNED_INT) -> unsigned(name, TypeKind.INT, wanted, Integer.SIZE);
            case DataType.Atomic _ when written.equals(FileColumns.UNSIGNED_BIGINT) -> unsigned(name, TypeKind.BIGINT, wanted, Long.SIZE);
            case DataType.ArrayOf to when written instanceof DataType.ArrayOf from -> {
                ForeignColumn element = of(name + ".element", from.element(), to.element(), clockZone);
                yield new ForeignColumn(new DataType.ArrayOf(element.read(), true), BlockConverter.array(element.converter()));
            }
            case DataType.MapOf to when written instanceof DataType.MapOf from -> map(name, from, to, clockZone);
            case DataType.MultisetOf to when written instanceof DataType.MapOf from -> map(
                    name, from, new DataType.MapOf(to.element(), DataType.of(TypeKind.INT), true), clockZone);
            case DataType.RowOf to when written instanceof DataType.RowOf from -> row(name, from, to, clockZone);
            default -> throw mismatch(name, written, wanted);
        };
    }

    static Optional<Field> find(List<Field> written, String name)
    {
        List<Field> matches = written.stream().filter(field -> field.name().equalsIgnoreCase(name)).toList();
        checkArgument(matches.size() <= 1, "several of its columns are named %s but for their case", name);
        return matches.stream().findFirst();
    }

    private static ForeignColumn unsigned(String name, TypeKind signed, DataType wanted, int bits)
    {
        DataType read = DataType.of(signed);
        BigInteger range = BigInteger.TWO.pow(bits);
        BlockConverter widen = BlockConverter.values(
                read.storedType(), ANY_UNSIGNED.storedType(), value -> Int128.valueOf(BigInteger.valueOf((long) value).mod(range)));
        BlockConverter narrow = of(name, ANY_UNSIGNED, wanted, ZoneOffset.UTC).converter();
        return new ForeignColumn(read, block -> narrow.convert(widen.convert(block)));
    }

    private static boolean isVariant(DataType written)
    {
        return written instanceof DataType.RowOf row && find(row.fields(), "metadata").isPresent();
    }

    private static ForeignColumn map(String name, DataType.MapOf from, DataType.MapOf to, ZoneId clockZone)
    {
        ForeignColumn key = of(name + ".key", from.key(), to.key(), clockZone);
        ForeignColumn value = of(name + ".value", from.value(), to.value(), clockZone);
        return new ForeignColumn(
                new DataType.MapOf(key.read(), value.read(), true), BlockConverter.map((MapType) to.storedType(), key.converter(), value.converter()));
    }

    // The readers give nulls for a member that the file lacks
    private static ForeignColumn row(String name, DataType.RowOf from, DataType.RowOf to, ZoneId clockZone)
    {
        if (to.fields().stream().allMatch(member -> find(from.fields(), member.name()).isEmpty())) {
            throw mismatch(name, from, to);
        }
        List<Field> members = new ArrayList<>();
        List<BlockConverter> converters = new ArrayList<>();
        for (Field member : to.fields()) {
            ForeignColumn column = find(from.fields(), member.name())
                    .map(written -> of(name + "." + member.name(), written.type(), member.type(), clockZone))
                    .orElseGet(() -> new ForeignColumn(member.type().withNullable(true), IDENTITY));
            members.add(member.withType(column.read()));
            converters.add(column.converter());
        }
        return new ForeignColumn(new DataType.RowOf(members, true), BlockConverter.row(converters));
    }

    private static BlockConverter naming(String name, BlockConverter converter)
    {
        return converter.isIdentity() ? converter : block -> {
            try {
                return converter.convert(block);
            }
            catch (IllegalArgumentException | ArithmeticException e) {
                throw new IllegalArgumentException("in column %s, %s".formatted(name, e.getMessage()), e);
            }
        };
    }

    private static IllegalArgumentException mismatch(String name, DataType written, DataType wanted)
    {
        return new IllegalArgumentException("column %s is %s in the file, but %s in the table".formatted(name, describe(written), describe(wanted)));
    }

    private static String describe(DataType type)
    {
        return type instanceof DataType.Unsupported unsupported ? unsupported.name() : type.sqlType().getDisplayName();
    }
}
