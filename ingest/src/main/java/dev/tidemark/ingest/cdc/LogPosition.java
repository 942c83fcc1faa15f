package dev.tidemark.ingest.cdc;

import dev.tidemark.Internal;

import java.util.Map;

/**
 * The place of a record in a database's log. A later record has a greater position.
 */
@Internal
public interface LogPosition<P extends LogPosition<P>>
        extends Comparable<P>
{
    /**
     * The position of the record that follows this one and comes from the given event of the log. One event may yield several records.
     */
    P next(P event);

    Map<String, Object> toJson();
}
