package dev.tidemark.trino.system;

import dev.tidemark.format.io.Cancellation;
import io.trino.spi.Page;
import io.trino.spi.PageBuilder;
import io.trino.spi.block.ArrayBlockBuilder;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.RowBlockBuilder;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.FixedPageSource;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimestampType.TIMESTAMP_MILLIS;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MILLIS;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Objects.requireNonNull;

/**
 * The content of a system table that has one row for each item of some metadata. A value is computed only if the query
 * asks for its column; it may be null or an empty optional.
 */
final class Listing<T>
        implements SystemContent
{
    private static final int PAGE_ROWS = 1024;

    private final Function<TupleDomain<Integer>, Iterator<T>> items;
    private final int firstPageRows;
    private final List<Column<T>> columns = new ArrayList<>();
    private boolean hiding;

    Listing(Supplier<List<T>> items)
    {
        this(_ -> items.get().iterator(), PAGE_ROWS);
    }

    private Listing(Function<TupleDomain<Integer>, Iterator<T>> items, int firstPageRows)
    {
        this.items = requireNonNull(items, "items is null");
        this.firstPageRows = firstPageRows;
    }

    /**
     * For items that each cost a read. They are read as pages are asked for, and the pages start small, so that a {@code LIMIT} ends the reading.
     *
     * @param items gets the filter by column number, and may give items that fail it
     */
    static <T> Listing<T> filtered(Function<TupleDomain<Integer>, Stream<T>> items)
    {
        return new Listing<>(filter -> filter.isNone() ? Collections.emptyIterator() : items.apply(filter).iterator(), 1);
    }

    Listing<T> bigint(String name, Value<T> value)
    {
        return column(name, BIGINT, value);
    }

    Listing<T> integer(String name, Value<T> value)
    {
        return column(name, INTEGER, value);
    }

    Listing<T> text(String name, Value<T> value)
    {
        return column(name, VARCHAR, value);
    }

    Listing<T> instant(String name, Value<T> value)
    {
        return column(name, TIMESTAMP_TZ_MILLIS, value);
    }

    /**
     * A time for which Paimon records the writer's clock but not its zone.
     */
    Listing<T> wallClock(String name, Value<T> millis)
    {
        return column(name, TIMESTAMP_MILLIS, item -> unwrap(millis.of(item)) instanceof Long value ? (Long) (value * MICROSECONDS_PER_MILLISECOND) : null);
    }

    /**
     * Does nothing if there is a column of this name.
     */
    Listing<T> column(String name, Type type, Value<T> value)
    {
        if (columns.stream().noneMatch(column -> column.metadata().getName().equalsIgnoreCase(name))) {
            columns.add(new Column<>(ColumnMetadata.builder().setName(name).setType(type).setHidden(hiding).build(), value));
        }
        return this;
    }

    /**
     * Keeps the columns added from now on out of {@code SELECT *}.
     */
    Listing<T> hideFollowing()
    {
        hiding = true;
        return this;
    }

    @Override
    public List<ColumnMetadata> columns()
    {
        return columns.stream().map(Column::metadata).collect(toImmutableList());
    }

    @Override
    public ConnectorPageSource read(TupleDomain<Integer> filter)
    {
        Iterator<T> rows = items.apply(filter);
        Stream<Page> pages = Stream.iterate(firstPageRows, size -> Math.min(2 * size, PAGE_ROWS)).map(size -> page(rows, size));
        return new FixedPageSource(pages.takeWhile(page -> page.getPositionCount() > 0).iterator(), 0);
    }

    // A page ends at 1 MB, since the statistics of a file of 1,000 columns make a long row
    private Page page(Iterator<T> rows, int maxRows)
    {
        PageBuilder page = new PageBuilder(columns.stream().map(column -> column.metadata().getType()).toList());
        while (!page.isFull() && page.getPositionCount() < maxRows && rows.hasNext()) {
            Cancellation.check();
            T row = rows.next();
            page.declarePosition();
            for (int channel = 0; channel < columns.size(); channel++) {
                write(columns.get(channel).metadata().getType(), page.getBlockBuilder(channel), columns.get(channel).value().of(row));
            }
        }
        return page.build();
    }

    private static void write(Type type, BlockBuilder output, @Nullable Object value)
    {
        switch (unwrap(value)) {
            case null -> output.appendNull();
            case Instant instant -> type.writeLong(output, packDateTimeWithZone(instant.toEpochMilli(), UTC_KEY));
            case List<?> members when type instanceof RowType -> ((RowBlockBuilder) output).buildEntry(builders -> {
                for (int member = 0; member < members.size(); member++) {
                    write(type.getTypeParameters().get(member), builders.get(member), members.get(member));
                }
            });
            case List<?> elements -> ((ArrayBlockBuilder) output)
                    .buildEntry(builder -> elements.forEach(element -> write(((ArrayType) type).getElementType(), builder, element)));
            case String text -> type.writeSlice(output, utf8Slice(text));
            case Enum<?> constant -> type.writeSlice(output, utf8Slice(constant.name()));
            case Integer number -> type.writeLong(output, number);
            case Object other -> writeNativeValue(type, output, other);
        }
    }

    private static @Nullable Object unwrap(@Nullable Object value)
    {
        return switch (value) {
            case null -> null;
            case Optional<?> optional -> optional.orElse(null);
            case OptionalLong optional -> optional.isPresent() ? (Long) optional.orElseThrow() : null;
            case OptionalDouble optional -> optional.isPresent() ? (Double) optional.orElseThrow() : null;
            default -> value;
        };
    }

    interface Value<T>
    {
        @Nullable
        Object of(T item);
    }

    private record Column<T>(ColumnMetadata metadata, Value<T> value) {}
}
