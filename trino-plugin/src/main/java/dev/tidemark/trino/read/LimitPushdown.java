package dev.tidemark.trino.read;

import dev.tidemark.Internal;
import dev.tidemark.reader.plan.Limit;
import dev.tidemark.trino.config.PaimonSessionProperties;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.LimitApplicationResult;
import io.trino.spi.connector.SortItem;
import io.trino.spi.connector.TopNApplicationResult;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static java.util.Objects.requireNonNull;

/**
 * Tells a scan that only its first rows are used. Trino still sorts and counts what the scan returns.
 */
@Internal
public final class LimitPushdown
{
    // Beyond this, reading a bucket on several threads is worth more than leaving out its rest
    private static final long MAX_ROWS = 100_000;

    private LimitPushdown() {}

    public static Optional<LimitApplicationResult<ConnectorTableHandle>> applyLimit(ConnectorSession session, PaimonTableHandle table, long rows)
    {
        return limited(session, table, rows, List.of()).map(handle -> new LimitApplicationResult<>(handle, false, false));
    }

    public static Optional<TopNApplicationResult<ConnectorTableHandle>> applyTopN(
            ConnectorSession session,
            PaimonTableHandle table,
            long rows,
            List<SortItem> items,
            Map<String, ColumnHandle> assignments)
    {
        List<Limit.Ordering> order = items.stream()
                .map(item -> new Limit.Ordering(((PaimonColumnHandle) requireNonNull(assignments.get(item.getName()))).fieldId(), item.getSortOrder()))
                .toList();
        return limited(session, table, rows, order).map(handle -> new TopNApplicationResult<>(handle, false, false));
    }

    private static Optional<ConnectorTableHandle> limited(ConnectorSession session, PaimonTableHandle table, long rows, List<Limit.Ordering> order)
    {
        // Rows that Trino filters out afterwards would count
        if (!PaimonSessionProperties.isLimitPushdownEnabled(session) || !(table.scan() instanceof Scan.Rows) || !table.filter().isAll()
                || table.hints().limit().isPresent() || rows > MAX_ROWS) {
            return Optional.empty();
        }
        return Limit.of(table.schema(), rows, order).map(limit -> table.withHints(table.hints().withLimit(limit)));
    }
}
