package dev.tidemark.trino.catalog;

import dev.tidemark.trino.config.PaimonSessionProperties;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * Finds the session in which a query was started. Trino analyzes the body of a view in a session that has lost its
 * properties, so a pin would stop at each view. The first session in which a catalog meets a query stands for it instead.
 * That is the real one unless the way in was a view of another catalog, which is found out, and refused, before rows are read.
 */
final class QuerySessions
{
    private final Map<String, ConnectorSession> first = new ConcurrentHashMap<>();
    private final Set<String> reliedOn = ConcurrentHashMap.newKeySet();

    void begin(ConnectorSession session)
    {
        first.putIfAbsent(session.getQueryId(), session);
    }

    ConnectorSession original(ConnectorSession session)
    {
        reliedOn.add(session.getQueryId());
        return first.computeIfAbsent(session.getQueryId(), _ -> session);
    }

    /**
     * @param session the one that the query runs in
     */
    void checkPinApplied(ConnectorSession session)
    {
        if (reliedOn.contains(session.getQueryId()) && !PaimonSessionProperties.pin(original(session)).equals(PaimonSessionProperties.pin(session))) {
            throw new TrinoException(NOT_SUPPORTED, "The version set for this session cannot reach a Paimon table through a view of another catalog. Keep the view in the table's catalog, or pin the catalog with paimon.as-of.");
        }
    }
}
