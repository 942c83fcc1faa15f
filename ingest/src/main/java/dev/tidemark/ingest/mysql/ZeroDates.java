package dev.tidemark.ingest.mysql;

import dev.tidemark.Internal;
import dev.tidemark.ingest.value.Converter;
import io.debezium.spi.converter.CustomConverter;
import io.debezium.spi.converter.RelationalColumn;
import io.debezium.time.MicroTimestamp;
import org.apache.kafka.connect.data.SchemaBuilder;

import java.util.Properties;
import java.util.function.UnaryOperator;

/**
 * Has Debezium give null for a zero date in a {@code NOT NULL} column, as it does in any other, and not 1970 or the column's default.
 */
@Internal
public final class ZeroDates
        implements CustomConverter<SchemaBuilder, RelationalColumn>
{
    @Override
    public void configure(Properties properties) {}

    @Override
    public void converterFor(RelationalColumn column, ConverterRegistration<SchemaBuilder> registration)
    {
        if (column.isOptional()) {
            return;
        }
        if (column.typeName().equalsIgnoreCase("DATE")) {
            registration.register(io.debezium.time.Date.builder().optional(), unlessZero(value -> io.debezium.time.Date.toEpochDay(value, null)));
        }
        else if (column.typeName().equalsIgnoreCase("DATETIME") && column.length().orElse(0) <= 3) {
            registration.register(io.debezium.time.Timestamp.builder().optional(), unlessZero(value -> io.debezium.time.Timestamp.toEpochMillis(value, null)));
        }
        else if (column.typeName().equalsIgnoreCase("DATETIME")) {
            registration.register(MicroTimestamp.builder().optional(), unlessZero(value -> MicroTimestamp.toEpochMicros(value, null)));
        }
    }

    // A column's default comes this way too, already as a number
    @SuppressWarnings("NullAway")
    private static Converter unlessZero(UnaryOperator<Object> conversion)
    {
        return value -> value == null || value instanceof Number ? value : conversion.apply(value);
    }
}
