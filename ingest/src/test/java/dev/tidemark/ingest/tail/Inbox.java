package dev.tidemark.ingest.tail;

import dev.tidemark.format.Table;
import dev.tidemark.ingest.condition.Condition;
import dev.tidemark.ingest.delivery.Destination;
import dev.tidemark.ingest.delivery.Message;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.value.Conventions;
import dev.tidemark.reader.changes.Start;

import java.time.Duration;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BooleanSupplier;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A receiver that drops repeats by their ids, and checks that they are repeats.
 */
final class Inbox
        implements Destination
{
    private final Map<String, String> bodies = new LinkedHashMap<>();
    private final Table table;
    private final String consumer;
    private long untilFailure = Long.MAX_VALUE;

    Inbox(Table table, String consumer)
    {
        this.table = table;
        this.consumer = consumer;
    }

    static Selection becomes(String condition)
    {
        return new Selection(Optional.of(new Condition(condition, ZoneOffset.UTC)), List.of(), Set.of());
    }

    Inbox receive(Start start, Selection selection)
    {
        return receive(start, selection, Long.MAX_VALUE);
    }

    /**
     * @param count the run ends at the message with this number, which arrives but is not acknowledged
     */
    Inbox receive(Start start, Selection selection, long count)
    {
        untilFailure = count;
        run(prepare(start, selection));
        return this;
    }

    /**
     * A run that has found its columns in the table as it is now.
     */
    TailRun prepare(Start start, Selection selection)
    {
        Tail tail = new Tail(table, start, Optional.of(consumer), Map.of(), true, OptionalLong.empty(), Long.MAX_VALUE, Conventions.DEFAULT);
        return new TailRun(tail, selection, this);
    }

    static void run(TailRun run)
    {
        run.run(() -> false, Duration.ZERO);
    }

    Map<String, String> bodies()
    {
        return bodies;
    }

    /**
     * Each as its snapshot, its kind and its values: {@code 3 +U [1, 95]}.
     */
    List<String> events()
    {
        return bodies.values().stream()
                .map(body -> Json.object(Json.parse(body.getBytes(UTF_8)), "a body"))
                .map(event -> "%s %s %s".formatted(event.get("snapshot"), event.get("kind"), Json.object(event.get("row"), "its row").values()))
                .toList();
    }

    @Override
    public boolean send(Message message, BooleanSupplier stopped)
    {
        assertThat(bodies.computeIfAbsent(message.id(), _ -> message.body())).isEqualTo(message.body());
        untilFailure--;
        return untilFailure > 0;
    }

    @Override
    public boolean flush(BooleanSupplier stopped)
    {
        return untilFailure > 0;
    }

    @Override
    public void close() {}
}
