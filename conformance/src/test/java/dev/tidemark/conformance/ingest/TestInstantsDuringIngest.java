package dev.tidemark.conformance.ingest;

import com.google.common.collect.Iterators;
import com.google.common.reflect.Reflection;
import com.google.common.util.concurrent.Futures;
import dev.tidemark.format.Table;
import dev.tidemark.ingest.decode.Format;
import dev.tidemark.ingest.load.LoadOptions;
import dev.tidemark.ingest.source.Context;
import dev.tidemark.ingest.source.InputFormat;
import dev.tidemark.ingest.source.StreamSource;
import dev.tidemark.ingest.watch.DeadLetters;
import dev.tidemark.ingest.watch.Monitor;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.trino.PluginOnCatalog;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoOutputFile;
import io.trino.filesystem.memory.MemoryFileSystem;
import io.trino.testing.QueryRunner;
import io.trino.testing.StandaloneQueryRunner;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.lang.reflect.InvocationTargetException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static dev.tidemark.conformance.ingest.Commands.eventually;
import static io.trino.testing.TestingSession.testSessionBuilder;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.temporal.ChronoUnit.MILLIS;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A load streams into a store that is slow to create snapshots, while clients ask for the present instant.
 * Each instant is asked for again once the load has archived it and its snapshot has expired.
 */
@Tag("long")
final class TestInstantsDuringIngest
{
    private static final Duration CREATE_DELAY = Duration.ofMillis(400);

    private final Warehouse warehouse = Warehouse.inMemory(new SlowCommits());
    private volatile boolean finished;

    private record Answer(Instant instant, Object row) {}

    @Test
    void testSameInstantGivesSameAnswer()
            throws Exception
    {
        Table table = warehouse.create(
                "counters",
                "id INT, n BIGINT",
                "primary-key=id",
                "bucket=1",
                "tidemark.history.retention=400 d",
                "snapshot.time-retained=10 s",
                "snapshot.num-retained.min=1");
        try (QueryRunner runner = new StandaloneQueryRunner(testSessionBuilder().setSystemProperty("task_concurrency", "1").build());
                ExecutorService loader = Executors.newSingleThreadExecutor()) {
            runner.installPlugin(new PluginOnCatalog(_ -> warehouse.catalog()));
            runner.createCatalog("settled", "paimon", Map.of());
            runner.createCatalog("hasty", "paimon", Map.of("paimon.as-of.settle-time", "0s"));
            List<Answer> settled;
            List<Answer> hasty;
            Future<?> load = loader.submit(() -> load(table));
            try {
                eventually(() -> assertThat(table.snapshots().latest()).isPresent());
                hasty = askAtOnce(runner, "hasty", 100, 1);
                settled = askAtOnce(runner, "settled", 1_000, 64);
                Instant lastAsked = Instant.now();
                eventually(() -> assertThat(table.snapshots().earliest().orElseThrow().time()).isAfter(lastAsked));
            }
            finally {
                finished = true;
            }
            load.get();

            List<Answer> changedOfHasty = changed(runner, hasty);
            List<Answer> changedOfSettled = changed(runner, settled);
            long states = settled.stream().map(Answer::row).distinct().count();
            System.out.println("Changed answers: %s of %s with the wait, over %s states; %s of %s without"
                    .formatted(changedOfSettled.size(), settled.size(), states, changedOfHasty.size(), hasty.size()));
            assertThat(changedOfSettled).isEmpty();
            assertThat(states).as("states that the instants met").isGreaterThan(20);
            assertThat(changedOfHasty).as("answers that change without the wait").isNotEmpty();
        }
    }

    private static List<Answer> askAtOnce(QueryRunner runner, String catalog, int instants, int clients)
            throws InterruptedException
    {
        // Trino takes only instants before the start of the query
        Callable<Answer> question = () -> ask(runner, catalog, Instant.now().truncatedTo(MILLIS).minusMillis(1));
        try (ExecutorService executor = Executors.newFixedThreadPool(clients)) {
            return executor.invokeAll(Collections.nCopies(instants, question)).stream().map(Futures::getUnchecked).toList();
        }
    }

    private static List<Answer> changed(QueryRunner runner, List<Answer> answers)
    {
        return answers.stream().filter(first -> !ask(runner, "settled", first.instant()).equals(first)).toList();
    }

    private static Answer ask(QueryRunner runner, String catalog, Instant instant)
    {
        String sql = "SELECT sum(n) FROM %s.test.counters FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')".formatted(catalog, instant);
        return new Answer(instant, runner.execute(sql).getOnlyValue());
    }

    private void load(Table table)
    {
        Enumeration<InputStream> lines = Iterators.asEnumeration(Stream.iterate(0L, _ -> !finished, n -> n + 1).<InputStream>map(n -> {
            sleepUninterruptibly(Duration.ofMillis(5));
            return new ByteArrayInputStream("{\"id\":%s,\"n\":%s}\n".formatted(n % 100, n).getBytes(UTF_8));
        }).iterator());
        try (Monitor monitor = new Monitor(new PrintWriter(Writer.nullWriter()), false); DeadLetters none = new DeadLetters(Optional.empty(), monitor)) {
            new StreamSource(table.name(), "events", new SequenceInputStream(lines), new InputFormat(Optional.of(Format.JSON), Optional.empty()))
                    .run(new Context(warehouse.catalog(), LoadOptions.DEFAULT, Optional.empty(), Duration.ofMillis(100), false, monitor, none, () -> false));
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static final class SlowCommits
            extends MemoryFileSystem
    {
        @Override
        public TrinoOutputFile newOutputFile(Location location)
        {
            TrinoOutputFile file = super.newOutputFile(location);
            return Reflection.newProxy(TrinoOutputFile.class, (_, method, arguments) -> {
                if (method.getName().equals("createExclusive")) {
                    sleepUninterruptibly(CREATE_DELAY);
                }
                try {
                    return method.invoke(file, arguments);
                }
                catch (InvocationTargetException e) {
                    throw e.getCause();
                }
            });
        }
    }
}
