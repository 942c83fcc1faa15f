package dev.tidemark.ingest.event;

import dev.tidemark.Api;
import dev.tidemark.format.type.DataType;

import java.util.List;
import java.util.Map;
import java.util.Optional;

@Api
public sealed interface Event
{
    Origin origin();

    record Insert(Origin origin, Map<String, ?> row)
            implements Event {}

    /**
     * @param before empty if the source does not log old values
     */
    record Update(Origin origin, Optional<Map<String, ?>> before, Map<String, ?> after)
            implements Event {}

    record Delete(Origin origin, Map<String, ?> row)
            implements Event {}

    /**
     * A Kafka record with a key and no value.
     *
     * @param key the key's fields, or the value of a key of one column
     * @param followsDelete whether the format sends a full delete first, so that this only matters once log compaction has removed that
     */
    record Tombstone(Origin origin, Object key, boolean followsDelete)
            implements Event {}

    record Truncate(Origin origin)
            implements Event {}

    /**
     * The source table was created or altered. Its columns afterwards are in the origin, if the source lists them.
     *
     * @param renamed new names by old name
     * @param filled the added columns in which the source gave its old rows a value
     * @param unlogged what the statement did that changes rows without an event, such as "dropped a partition"
     */
    record Define(Origin origin, Map<String, String> renamed, List<String> dropped, Map<String, Fill> filled, Optional<String> unlogged)
            implements Event {}

    /**
     * @param value empty if it is not a constant
     */
    record Fill(DataType type, Optional<Object> value) {}

    record DropTable(Origin origin)
            implements Event {}
}
