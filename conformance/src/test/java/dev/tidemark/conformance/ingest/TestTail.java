package dev.tidemark.conformance.ingest;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.ingest.Commands.Result;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.changes.KeyLookup;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import dev.tidemark.writer.upkeep.Expiry;
import io.trino.spi.type.Type;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

final class TestTail
{
    @TempDir
    Path directory;

    private int names;

    @Test
    void testFoldingGivesTheTable()
    {
        List<String> summed = List.of("merge-engine=aggregation", "fields.n.aggregate-function=sum");
        for (List<String> options : List.of(
                List.of("changelog-producer=none"),
                List.of("changelog-producer=input"),
                List.of("deletion-vectors.enabled=true"),
                List.of("sequence.field=n"),
                List.of("merge-engine=first-row", "ignore-delete=true"),
                summed,
                Stream.concat(summed.stream(), Stream.of("changelog-producer=lookup", "write-only=true")).toList(),
                Stream.concat(summed.stream(), Stream.of("changelog-producer=full-compaction")).toList())) {
            PaimonTable table = create(options.toArray(String[]::new));
            Random random = Seeds.random();
            Map<Object, List<Object>> fromStart = new HashMap<>();
            Map<Object, List<Object>> fromMiddle = new HashMap<>();
            for (int step = 0; step < 6; step++) {
                Change[] changes = Stream.generate(
                                () -> random.nextInt(5) == 0 ? delete(random.nextInt(12), random.nextInt(9)) : insert(random.nextInt(12), random.nextInt(9)))
                        .limit(8)
                        .toArray(Change[]::new);
                if (step == 3) {
                    table.overwrite(Stream.of(changes).map(change -> insert(change.values().toArray())).toArray(Change[]::new));
                }
                else {
                    table.commit(changes);
                }
                if (step == 1 || step == 5) {
                    table.compact(true);
                }
                // Straight after the overwrite, tail would wait for a compaction
                if (step != 3) {
                    fold(fromStart, tail(table, "--from", 1, "--consumer", "start"));
                }
                if (step == 2 || step == 5) {
                    fold(fromMiddle, tail(table, "--from", "full", "--consumer", "middle"));
                }
            }
            assertThat(fromStart.values()).as("%s", options).containsExactlyInAnyOrderElementsOf(table.rows());
            assertThat(fromMiddle).as("%s", options).isEqualTo(fromStart);
        }
    }

    @Test
    void testOverwriteComesWithTheCompactionThatPublishesIt()
    {
        PaimonTable table = create("changelog-producer=lookup").commit(insert(1, 10), insert(2, 20));
        table.setOptions("write-only=true", "overwrite-upgrade=false").overwrite(insert(1, 11), insert(2, 20)).compact(false);
        assertThat(tail(table, "--from", 3).untimed()).isEqualTo(
                """
                {"kind":"-U","snapshot":4,"row":{"id":1,"n":10}}
                {"kind":"+U","snapshot":4,"row":{"id":1,"n":11}}
                """);
    }

    @Test
    void testStartsAndFilters()
    {
        PaimonTable table = create("changelog-producer=lookup").commit(insert(1, 10)).tag("morning").commit(insert(1, 11), insert(2, 20));
        String afterMorning =
                """
                {"kind":"-U","snapshot":4,"row":{"id":1,"n":10}}
                {"kind":"+U","snapshot":4,"row":{"id":1,"n":11}}
                """;
        Instant morning = Instant.ofEpochMilli(table.load().snapshot(2).timeMillis());
        for (Object start : List.of("morning", 3, morning)) {
            assertThat(tail(table, "--from", start, "--settle-time", "0s", "--where", "ID=1").untimed()).isEqualTo(afterMorning);
        }
        Instant now = Instant.now();
        assertThat(tail(table, "--from", now, "--settle-time", "500ms").out()).isEmpty();
        assertThat(Instant.now()).isAfterOrEqualTo(now.plusMillis(500));
        assertThat(Stream.of(tail(table, "--from", 3).out().split("\n")).map(line -> Json.object(Json.parse(line.getBytes(UTF_8)), "a line").get("time")))
                .isNotEmpty()
                .allMatch(time -> Instant.parse(Json.text(time)).toEpochMilli() == table.load().snapshot(4).timeMillis());
        assertThat(tail(table, "--from", "latest").out()).isEmpty();
        assertThat(tail(table).out().lines()).hasSize(2).allMatch(line -> line.contains("+I"));
        assertThat(Commands.run("tail", table, "--from", 1, "--where", "n=11", "--limit", 1).succeeded().out()).contains("+U").hasLineCount(1);
        Commands.run("tail", table, "--from", "evening").failedWith("'morning'");
        Commands.run("tail", table, "--from", 9).failedWith("Snapshot 9");
        Commands.run("tail", table, "--where", "m=1").failedWith("[id, n]");
    }

    @Test
    void testConsumerWithALimitMovesOn()
    {
        PaimonTable table = create().commit(insert(1, 7), insert(2, 7)).commit(insert(3, 7));
        assertThat(tail(table, "--from", 1, "--consumer", "alerts", "--limit", 1).out()).hasLineCount(2);
        assertThat(tail(table, "--consumer", "alerts", "--limit", 1).out()).contains("\"id\":3").hasLineCount(1);
    }

    @Test
    void testConsumerHoldsBackPaimonsExpiry()
    {
        PaimonTable table = create().commit(insert(1, 1)).commit(insert(2, 2));
        tail(table, "--consumer", "slow");
        table.overwrite(insert(1, 1), insert(3, 3)).commit(insert(4, 4));
        table.load().newExpireSnapshots().config(ExpireConfig.builder().snapshotRetainMin(1).snapshotRetainMax(1).build()).expire();
        assertThat(table.load().consumerManager().consumer("slow").orElseThrow().nextSnapshot()).isEqualTo(3);
        assertThat(tail(table, "--consumer", "slow").untimed().lines()).containsExactlyInAnyOrder(
                "{\"kind\":\"-D\",\"snapshot\":3,\"row\":{\"id\":2,\"n\":2}}",
                "{\"kind\":\"+I\",\"snapshot\":3,\"row\":{\"id\":3,\"n\":3}}",
                "{\"kind\":\"+I\",\"snapshot\":4,\"row\":{\"id\":4,\"n\":4}}");
        Commands.run("tail", table, "--from", 1).failedWith("has expired");
    }

    @Test
    void testWaitsForWatermark()
            throws Exception
    {
        PaimonTable table = new PaimonWarehouse(directory).create("timed", "id INT, at TIMESTAMP(3)", "primary-key=id", "changelog-producer=lookup");
        CompletableFuture<Result> waiting = CompletableFuture.supplyAsync(
                () -> Commands.run("tail", table, "--from", 1, "--until-watermark", "2026-03-24T14:00:00Z"), task -> Thread.ofPlatform().daemon().start(task));
        for (int hour = 13; hour <= 15; hour++) {
            Commands.run(
                            "ingest",
                            table,
                            "--event-time",
                            "at",
                            Files.writeString(directory.resolve("events.csv"), "id,at\n%1$s,2026-03-24 %1$s:00\n"
                                    .formatted(hour)))
                    .succeeded();
        }
        assertThat(waiting.get(1, TimeUnit.MINUTES).succeeded().out()).hasLineCount(2).contains("\"at\":\"2026-03-24T14:00:00\"");
    }

    @Test
    void testLookupByKey()
    {
        PaimonTable table = create().commit(insert(1, 10), insert(2, 20), insert(3, 30)).commit(insert(1, 11), delete(2, 20));
        KeyLookup lookup = new KeyLookup(table.tidemark(), Version.LATEST);
        List<Type> types = lookup.columns().stream().map(column -> column.type().storedType()).toList();
        table.commit(insert(2, 22));
        assertThat(lookup.findAll(Set.of(row(1), row(2), row(4))).values()).flatMap(page -> PlainValues.rows(types, page)).containsExactly(row(1, 11));
        assertThat(PlainValues.rows(types, lookup.refreshed().find(row(2)).orElseThrow())).containsExactly(row(2, 22));
    }

    @Test
    void testStartsAtATagWhoseSnapshotsHaveExpired()
    {
        PaimonTable table = create("changelog-producer=lookup", "snapshot.num-retained.min=1", "snapshot.num-retained.max=1", "changelog.num-retained.max=100");
        table.commit(insert(1, 10)).tag("morning").commit(insert(1, 11)).commit(insert(1, 12));
        assertThat(table.load().snapshotManager().earliestSnapshotId()).isEqualTo(6);
        assertThat(tail(table, "--from", "morning").untimed()).isEqualTo(
                """
                {"kind":"-U","snapshot":4,"row":{"id":1,"n":10}}
                {"kind":"+U","snapshot":4,"row":{"id":1,"n":11}}
                {"kind":"-U","snapshot":6,"row":{"id":1,"n":11}}
                {"kind":"+U","snapshot":6,"row":{"id":1,"n":12}}
                """);
    }

    @Test
    void testFilterFollowsItsColumnAcrossAReplacement()
            throws Exception
    {
        PaimonTable table = new PaimonWarehouse(directory).create("swapped", "a INT, b INT").commit(insert(1, 2), insert(2, 1));
        Schema swapped = Schema.newBuilder().column("b", DataTypes.INT()).column("a", DataTypes.INT()).build();
        table.warehouse().catalog().replaceTable(Identifier.create(table.database(), table.name()), swapped, false);
        table.commit(insert(1, 3), insert(3, 1));
        assertThat(tail(table, "--from", 1, "--where", "a=1").untimed()).isEqualTo(
                """
                {"kind":"+I","snapshot":1,"row":{"a":1,"b":2}}
                {"kind":"-D","snapshot":2,"row":{"a":1,"b":2}}
                {"kind":"+I","snapshot":3,"row":{"b":3,"a":1}}
                """);
    }

    @Test
    void testArchivedCommitsUpToAWatermarkOrAReplacement()
            throws Exception
    {
        PaimonTable table = new PaimonWarehouse(directory).create("kept", "id INT, at TIMESTAMP(3)", "primary-key=id", "tidemark.history.retention=1d");
        for (int hour = 13; hour <= 15; hour++) {
            Path events = Files.writeString(directory.resolve("events.csv"), "id,at\n1,2026-03-24 %s:00\n".formatted(hour));
            Commands.run("ingest", table, "--event-time", "at", events).succeeded();
        }
        Instant first = table.tidemark().snapshots().get(1).time();
        Schema other = Schema.newBuilder().column("n", DataTypes.INT()).option("tidemark.history.retention", "1d").build();
        table.warehouse().catalog().replaceTable(Identifier.create(table.database(), table.name()), other, false);
        table.commit(insert(7)).commit(insert(8));
        new Expiry(table.tidemark(), Clock.offset(Clock.systemUTC(), Duration.ofSeconds(1))).expireOlderThan(Duration.ZERO);

        assertThat(Commands.run("tail", table, "--from", first, "--settle-time", "0s", "--until-watermark", "2026-03-24T14:00:00Z").succeeded().untimed())
                .isEqualTo(
                        """
                        {"kind":"-U","snapshot":2,"row":{"id":1,"at":"2026-03-24T13:00:00"}}
                        {"kind":"+U","snapshot":2,"row":{"id":1,"at":"2026-03-24T14:00:00"}}
                        """);
        Result stopped = Commands.run("tail", table, "--from", 3, "--until-end");
        stopped.failedWith("beyond snapshot 4: it was replaced at");
        assertThat(stopped.out()).hasLineCount(3);
        assertThat(tail(table, "--from", 5, "--where", "n=7").untimed()).isEqualTo("{\"kind\":\"+I\",\"snapshot\":5,\"row\":{\"n\":7}}\n");
        Commands.run("tail", table, "--consumer", "tidemark-history").failedWith("is reserved");
    }

    private static void fold(Map<Object, List<Object>> state, Result result)
    {
        result.out().lines().map(line -> Json.object(Json.parse(line.getBytes(UTF_8)), "a line")).forEach(change -> {
            List<Object> row = new ArrayList<>(Json.object(change.get("row"), "its row").values());
            state.compute(row.getFirst(), (_, _) -> Json.text(change.get("kind")).startsWith("+") ? row : null);
        });
    }

    private static Result tail(PaimonTable table, Object... flags)
    {
        return Commands.run("tail", table, Stream.concat(Stream.of("--until-end"), Stream.of(flags)).toArray()).succeeded();
    }

    private PaimonTable create(String... options)
    {
        return new PaimonWarehouse(directory)
                .create(
                        "t" + names++,
                        "id INT, n INT",
                        Stream.concat(Stream.of("primary-key=id", "bucket=2", "write-buffer-size=4 mb"), Stream.of(options)).toArray(String[]::new));
    }
}
