package dev.tidemark.trino.function;

import com.google.common.base.Enums;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.history.Boundaries;
import dev.tidemark.reader.history.Trend;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.catalog.Transactions;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.function.table.Argument;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;
import static java.util.Locale.ENGLISH;

/**
 * A table's rows at the start of each minute, hour or day. {@link TrendViews} gives it the names {@code t$by_hour} and so on.
 */
@Internal
public final class TableTrendFunction
        extends HistoryFunction
{
    static final String NAME = "table_trend";

    private static final String UNIT = "UNIT";

    public TableTrendFunction(Transactions transactions)
    {
        super(transactions, NAME, "The rows at the start of each minute, hour or day", required(UNIT));
    }

    static Optional<Boundaries.Unit> unit(String name)
    {
        return Enums.getIfPresent(Boundaries.Unit.class, name.toUpperCase(ENGLISH)).toJavaUtil();
    }

    @Override
    PaimonTableHandle scan(ConnectorSession session, Tables tables, SchemaTableName name, Table table, Map<String, Argument> arguments)
    {
        String text = get(arguments, UNIT);
        Boundaries.Unit unit = unit(text).orElseThrow(() -> error(INVALID_FUNCTION_ARGUMENT, "unit must be minute, hour or day, but is '%s'", text));
        Optional<Version> pin = tables.pin(session);
        TableState state;
        Instant end = session.getStart();
        if (pin.isPresent()) {
            state = tables.state(session, table);
            end = pin.get() instanceof Version.AtInstant(Instant instant) ? instant : state.snapshot().map(Snapshot::time).orElse(end);
        }
        else {
            // The state that the transaction has pinned may be older than the last boundary
            tables.settling().await(Instant.ofEpochMilli(new Boundaries(unit, session.getTimeZoneKey().getZoneId()).atOrBefore(end.toEpochMilli())));
            state = TableState.resolve(table, Version.LATEST);
        }
        Trend.checkSupported(state);
        return PaimonTableHandle.of(name, state, new Scan.AtBoundaries(unit, end.toEpochMilli(), pin.isEmpty()));
    }
}
