package dev.tidemark.ingest.mysql;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.ingest.cdc.LogPosition;
import dev.tidemark.ingest.event.Json;

import java.util.Comparator;
import java.util.Map;

/**
 * A place in the binlog.
 *
 * @param ordinal counts the records that one table got from the binlog event at this place
 */
record BinlogPosition(String file, long offset, long ordinal)
        implements LogPosition<BinlogPosition>
{
    // The number in a file's name outgrows its padding after 999999
    private static final Comparator<BinlogPosition> ORDER = Comparator.<BinlogPosition>comparingInt(position -> position.file.length())
            .thenComparing(BinlogPosition::file)
            .thenComparingLong(BinlogPosition::offset)
            .thenComparingLong(BinlogPosition::ordinal);

    /**
     * @param fields Debezium's offset or source block, or what {@link #toJson} made
     */
    static BinlogPosition of(Map<String, ?> fields)
    {
        return new BinlogPosition(
                Json.text(fields.get("file")),
                fields.get("pos") instanceof Number position ? position.longValue() : 0,
                fields.get("ordinal") instanceof Number ordinal ? ordinal.longValue() : 0);
    }

    @Override
    public BinlogPosition next(BinlogPosition event)
    {
        return new BinlogPosition(event.file, event.offset, file.equals(event.file) && offset == event.offset ? ordinal + 1 : 0);
    }

    @Override
    public Map<String, Object> toJson()
    {
        return ImmutableMap.of("file", file, "pos", offset, "ordinal", ordinal);
    }

    @Override
    public int compareTo(BinlogPosition other)
    {
        return ORDER.compare(this, other);
    }

    @Override
    public String toString()
    {
        return "%s at %s".formatted(file, offset);
    }
}
