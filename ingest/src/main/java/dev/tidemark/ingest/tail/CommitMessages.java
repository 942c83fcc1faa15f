package dev.tidemark.ingest.tail;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import dev.tidemark.format.Table;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.type.Field;
import dev.tidemark.ingest.delivery.Message;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.value.StoredValues;
import dev.tidemark.reader.changes.Changes;
import io.trino.spi.Page;
import io.trino.spi.type.Type;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import org.jspecify.annotations.Nullable;

import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Locale.ENGLISH;

/**
 * Makes the messages of one commit.
 * <p>
 * An id is a hash of the table, the sender, the commit, the kind and the row. So it does not depend on the order in which changes are read, which
 * differs between the table and its archive. Changes that agree in all of that are numbered.
 */
final class CommitMessages
{
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX", ENGLISH).withZone(ZoneOffset.UTC);
    // 16 MB of counts. Further rows are numbered by their place in the commit, which is just as distinct, and repeats as long as the order does.
    private static final int MAX_COUNTED_ROWS = 750_000;
    private static final int ID_DIGITS = 32;

    private final Table table;
    private final Optional<String> consumer;
    private final String sender;
    private final Changes changes;
    private final List<Type> types;
    private final String time;
    private final Long2LongOpenHashMap counts = new Long2LongOpenHashMap();
    private long identified;

    /**
     * @param sender tells two tails of one table apart, so that a receiver of both does not drop one's event as a repeat of the other's
     */
    CommitMessages(Table table, Optional<String> consumer, String sender, Changes changes)
    {
        this.table = table;
        this.consumer = consumer;
        this.sender = sender;
        this.changes = changes;
        this.types = changes.columns().stream().map(column -> column.type().storedType()).toList();
        this.time = TIME.format(changes.time());
    }

    Message of(RowKind kind, Page page, int position)
    {
        Map<String, @Nullable Object> row = new LinkedHashMap<>();
        for (int column = 0; column < types.size(); column++) {
            row.put(changes.columns().get(column).name(), StoredValues.read(types.get(column), page.getBlock(column), position));
        }
        return new Event(kind, row);
    }

    private long numberAmongTwins(HashCode content)
    {
        identified++;
        if (!changes.mayHaveTwins()) {
            return 0;
        }
        return counts.size() < MAX_COUNTED_ROWS || counts.containsKey(content.asLong()) ? counts.addTo(content.asLong(), 1) : -identified;
    }

    private static HashCode hash(Object... parts)
    {
        return Hashing.sha256().hashString(Json.write(Arrays.asList(parts)), UTF_8);
    }

    private final class Event
            implements Message
    {
        private final RowKind kind;
        private final Map<String, @Nullable Object> row;
        private @Nullable String id;

        Event(RowKind kind, Map<String, @Nullable Object> row)
        {
            this.kind = kind;
            this.row = row;
        }

        @Override
        public String id()
        {
            if (id == null) {
                HashCode content = hash(table.name().toString(), table.branch(), sender, changes.identity(), kind.symbol(), row);
                id = hash(content.toString(), numberAmongTwins(content)).toString().substring(0, ID_DIGITS);
            }
            return id;
        }

        // Without names, so that a rename leaves a row in its partition. A row without a primary key is its own key.
        @Override
        public String key()
        {
            List<Field> key = changes.schema().primaryKeyFields();
            if (key.isEmpty()) {
                return hash(row.values().stream().filter(value -> value != null).toList()).toString().substring(0, ID_DIGITS);
            }
            return Json.write(key.stream().map(field -> row.get(field.name())).toList());
        }

        @Override
        public String line()
        {
            return write(new LinkedHashMap<>());
        }

        @Override
        public String body()
        {
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("id", id());
            fields.put("table", table.name().toString());
            consumer.ifPresent(name -> fields.put("consumer", name));
            return write(fields);
        }

        private String write(Map<String, Object> fields)
        {
            fields.put("kind", kind.symbol());
            fields.put("snapshot", changes.snapshot().id());
            fields.put("time", time);
            fields.put("row", row);
            return Json.write(fields);
        }
    }
}
