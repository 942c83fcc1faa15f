package dev.tidemark.writer;

import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.history.HistoryHealth;
import dev.tidemark.reader.history.HistoryHealth.Gap;
import dev.tidemark.reader.history.HistoryHealth.Lag;
import dev.tidemark.reader.history.TableHealth;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import io.trino.filesystem.FileEntry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestHistoryHealth
{
    private static final Duration STEP = Duration.ofHours(1);

    private final ManualClock clock = new ManualClock();
    private final Instant start = clock.instant();
    private final NumberTable orders = new NumberTable(Warehouse.inMemory(), clock);

    @Test
    void testLagAndWhatThreatensTheConsumer()
    {
        orders.create("k", "write-only=true", "snapshot.num-retained.min=1", "tidemark.history.retention=400d");
        write(2);
        assertThat(history()).isEqualTo(new HistoryHealth(List.of(), Optional.of(new Lag(2, STEP.multipliedBy(2))), Optional.empty()));
        assertThat(advice()).isEmpty();
        write(2);
        assertThat(advice()).contains("4 commits are waiting", "bin/tidemark maintain", "ALTER TABLE plant.orders EXECUTE archive_history");

        archive();
        assertThat(history().lag()).contains(new Lag(0, Duration.ZERO));
        assertThat(history().size().orElseThrow().bytes()).isEqualTo(orders.storage().listFiles(orders.table().location() + "/history/bucket-0").stream()
                .mapToLong(FileEntry::length)
                .sum());
        assertThat(advice()).isEmpty();

        // As another engine would
        TableSchema schema = orders.schema();
        Options options = schema.options().with("consumer.changelog-only", "true").with("consumer.expiration-time", "1 d");
        orders.table().schemas().create(schema.withOptions(options).withVersion(schema.id() + 1, clock.millis()));
        orders.table().consumers().delete(Archive.CONSUMER);
        assertThat(advice()).contains("'tidemark-history' is missing", "'consumer.expiration-time'", "'consumer.changelog-only'");
    }

    @Test
    void testGapAndEarliestInstant()
    {
        orders.create("k", "snapshot.num-retained.min=1", "snapshot.num-retained.max=1", "tidemark.history.retention=400d");
        write(2);
        retain(Optional.empty());
        write(3);
        Gap gap = new Gap(start.plus(STEP.multipliedBy(2)).plusMillis(1), start.plus(STEP.multipliedBy(4)));
        assertThat(history().gaps()).containsExactly(gap);
        assertThat(history().lag()).isEmpty();
        assertThat(advice()).contains("not being recorded", "EXECUTE drop_history");

        retain(Optional.of("400 d"));
        write(1);
        assertThat(history().gaps()).containsExactly(gap);
        assertThat(health(Version.LATEST).earliestInstant()).contains(start);
        assertThatThrownBy(() -> orders.rows(new Version.AtInstant(gap.from()))).hasMessageContainingAll("is kept is " + start, "$health lists its gaps");
        assertThat(health(new Version.AtInstant(start))).isEqualTo(health(Version.LATEST));

        // The retention ends in the gap
        retain(Optional.of("3 h"));
        archive();
        assertThat(history().gaps()).isEmpty();
        assertThat(health(Version.LATEST).earliestInstant()).contains(gap.until());
        assertThatThrownBy(() -> orders.rows(new Version.AtInstant(start))).hasMessageContainingAll("is kept is " + gap.until(), "or raise it");
        assertThatThrownBy(() -> orders.rows(new Version.AtSnapshot(1)))
                .hasMessageMatching(".*archive starts at snapshot \\d+ \\(%s\\).*".formatted(gap.until()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                                            changelog-producer=lookup                                     | does not tell when a row became visible
                                            merge-engine=partial-update sequence.field=v                  | depends on its compactions
                                            tag.automatic-creation=none                                   | no automatic tags
                                            """)
    void testTagsAndChangelogThatCannotWork(String options, String reason)
    {
        orders.create("k,v", ("primary-key=k bucket=1 changelog.time-retained=30d " + options).split(" "));
        assertThat(advice()).contains(reason, "SET PROPERTIES history_retention");
    }

    @Test
    void testOverwriteBreaksTagsAndChangelog()
    {
        orders.create("k", "changelog.time-retained=30d", "tag.automatic-creation=process-time");
        write(1);
        assertThat(advice()).isEmpty();
        orders.overwrite("2");
        assertThat(advice()).contains("snapshot 2 is an overwrite", "SET PROPERTIES history_retention");
    }

    private void write(int commits)
    {
        for (int commit = 0; commit < commits; commit++) {
            orders.write("1");
            clock.advance(STEP);
        }
    }

    private void retain(Optional<String> retention)
    {
        orders.alter(new SchemaChange.SetOption(OptionKeys.HISTORY_RETENTION.key(), retention));
    }

    private void archive()
    {
        new HistoryUpkeep(orders.table(), clock).archive(newSimpleAggregatedMemoryContext());
    }

    private HistoryHealth history()
    {
        return HistoryHealth.of(orders.table(), clock.instant());
    }

    private TableHealth health(Version version)
    {
        return TableHealth.of(TableState.resolve(orders.table(), version), clock.instant());
    }

    private String advice()
    {
        return String.join(" ", health(Version.LATEST).advice());
    }
}
