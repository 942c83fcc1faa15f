package dev.tidemark.ingest.source;

import com.google.common.collect.ObjectArrays;
import dev.tidemark.format.Table;
import dev.tidemark.ingest.Loads;
import dev.tidemark.ingest.decode.Format;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Shifts end at 06:00, 14:00 and 22:00. A tag has the name that Paimon gives it, which leaves out that offset of 6 hours.
 */
final class TestShiftTags
{
    private static final InputFormat LINES = new InputFormat(Optional.of(Format.JSON), Optional.empty());
    // No event falls into the night
    private static final String BACKLOG = events("24 06:10", "24 13:59", "24 14:00", "24 21:00", "25 07:00");
    private static final Map<String, Integer> TAGS = Map.of("202603231600", 0, "202603240000", 2, "202603240800", 4, "202603241600", 4);

    private Loads loads;

    @BeforeEach
    void createWarehouse(@TempDir Path directory)
    {
        loads = new Loads(directory).withEventTime("at");
    }

    @Test
    void testFileIntoATableWhoseRowsAwaitCompaction()
            throws IOException
    {
        Table table = create("primary-key=id", "bucket=1", "deletion-vectors.enabled=true");
        loads.file(table, Format.JSON, BACKLOG);
        assertThat(Loads.tagSizes(table)).isEqualTo(TAGS);
        assertThat(Loads.rows(table)).hasSize(5);
        assertThat(loads.log()).doesNotContain("warning");
        assertThat(table.storage().listDirectories(table.location() + "/ingest")).isEmpty();
    }

    @Test
    void testFileWithABadRecordCommitsNothing()
    {
        Table table = create();
        assertThatThrownBy(() -> loads.file(table, Format.JSON, BACKLOG + "{\"id\":\"x\"}")).hasMessageContaining("line 6");
        assertThat(table.snapshots().latest()).isEmpty();
    }

    @Test
    void testFileThatIsCutShortGoesOn()
            throws IOException
    {
        Table table = create();
        loads.stoppedWhen(() -> table.tags().names().size() == 2);
        assertThatThrownBy(() -> loads.file(table, Format.JSON, BACKLOG)).hasMessageStartingWith("Stopped after 2 records");
        loads.stoppedWhen(() -> false).file(table, Format.JSON, BACKLOG);
        assertThat(Loads.tagSizes(table)).isEqualTo(TAGS);
        assertThat(Loads.rows(table)).hasSize(5);

        // Without a name nothing remembers a whole file
        loads.file(table, Format.JSON, BACKLOG);
        assertThat(Loads.rows(table)).hasSize(10);
        assertThat(loads.log()).containsOnlyOnce("that period's tag lacks it");
    }

    @Test
    void testStream()
            throws IOException
    {
        Table table = create();
        loads.run(new StreamSource(table.name(), "input", new ByteArrayInputStream(BACKLOG.getBytes(UTF_8)), LINES));
        assertThat(Loads.tagSizes(table)).isEqualTo(TAGS);
    }

    @Test
    void testStreamThatHasToBeOneCommit()
            throws IOException
    {
        Table table = create();
        loads.untilEnd().run(new StreamSource(table.name(), "input", new ByteArrayInputStream(BACKLOG.getBytes(UTF_8)), LINES));
        assertThat(Loads.tagSizes(table)).isEqualTo(Map.of("202603231600", 0, "202603241600", 5));
        assertThat(loads.log()).containsOnlyOnce("load it from a regular file");
    }

    @Test
    void testClockChange()
            throws IOException
    {
        // Paris goes from UTC+1 to UTC+2 on the 29th, so its shifts end at 21:00 and then at 04:00 in UTC, the zone of the events
        Table table = create("sink.watermark-time-zone=Europe/Paris");
        loads.file(table, Format.JSON, events("28 20:59", "28 21:00", "29 03:59", "29 04:00"));
        assertThat(Loads.tagSizes(table)).isEqualTo(Map.of("202603280000", 0, "202603280800", 1, "202603281600", 3));
    }

    @Test
    @Tag("long")
    void testEventFarAheadMakesABoundedNumberOfTags()
            throws IOException
    {
        Table table = create();
        loads.file(table, Format.JSON, events("24 06:10") + "{\"id\":2,\"at\":\"2126-03-24 07:00:00\"}");
        assertThat(table.tags().names()).hasSize(102).contains("202603240000", "212603231600");
    }

    private Table create(String... options)
    {
        String[] shifts = {"tag.automatic-creation=watermark", "tag.creation-period-duration=8 h", "tag.creation-delay=6 h"};
        return loads.warehouse().create("t", "id INT, at TIMESTAMP(3)", ObjectArrays.concat(shifts, options, String.class));
    }

    private static String events(String... times)
    {
        return IntStream.range(0, times.length).mapToObj(id -> "{\"id\":%s,\"at\":\"2026-03-%s:00\"}\n".formatted(id, times[id])).collect(joining());
    }
}
