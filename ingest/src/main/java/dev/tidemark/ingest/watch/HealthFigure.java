package dev.tidemark.ingest.watch;

import dev.tidemark.Internal;
import dev.tidemark.reader.history.HistoryHealth;
import dev.tidemark.reader.history.TableHealth;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.BiFunction;

import static java.util.Locale.ENGLISH;

/**
 * The numbers that say how well a table is kept, as {@code inspect --json} and the metrics of {@code maintain} give them.
 * A figure that the system table {@code $health} has too bears the name of its column.
 */
@Internal
public enum HealthFigure
{
    LAST_COMMIT_AGE_SECONDS("Time since the last commit.", (table, _) -> table.lastCommitAge().map(Duration::toSeconds)),
    WATERMARK_LAG_SECONDS("How far the watermark is behind the present.", (table, _) -> table.watermarkLag().map(Duration::toSeconds)),
    MAX_SORTED_RUNS("The most sorted runs in a bucket.", (table, _) -> Optional.of(table.maxSortedRuns())),
    STORED_ROWS("Records in the data files.", (table, _) -> Optional.of(table.storedRows())),
    LIVE_ROWS("Rows that a query sees.", (table, _) -> Optional.of(table.liveRows())),
    STORED_ROWS_PER_LIVE_ROW("Records stored for each row that a query sees.", (table, _) -> boxed(table.storedRowsPerLiveRow())),
    SIZE_IN_BYTES("Size of the data files.", (table, _) -> Optional.of(table.buckets().stream().mapToLong(TableHealth.Bucket::bytes).sum())),
    BUCKET_SKEW("The largest bucket over the mean of its partition.", (table, _) -> boxed(table.bucketSkew())),
    COMPACTED_BYTES_PER_BYTE_WRITTEN("What compaction has rewritten of late.", (table, _) -> boxed(table.compactedBytesPerByteWritten())),
    ADVICE_ITEMS("How many pieces of advice 'inspect' has for the table.", (table, _) -> Optional.of(table.advice().size())),
    HISTORY_GAP_SPANS("Spans of the past that cannot be read.", (_, history) -> Optional.of(history.gaps().size())),
    ARCHIVE_LAG_COMMITS("Commits that are not archived.", (_, history) -> history.lag().map(HistoryHealth.Lag::commits)),
    ARCHIVE_LAG_SECONDS("Age of the oldest commit that is not archived.", (_, history) -> history.lag().map(lag -> lag.time().toSeconds())),
    ARCHIVE_SIZE_IN_BYTES("Size of the history archive.", (_, history) -> history.size().map(HistoryHealth.Size::bytes));

    private final String help;
    private final BiFunction<TableHealth, HistoryHealth, Optional<Number>> value;

    HealthFigure(String help, BiFunction<TableHealth, HistoryHealth, Optional<Number>> value)
    {
        this.help = help;
        this.value = value;
    }

    public String label()
    {
        return name().toLowerCase(ENGLISH);
    }

    /**
     * Empty if the table has no such figure, as one without commits has no last commit.
     */
    public Optional<Number> of(TableHealth table, HistoryHealth history)
    {
        return value.apply(table, history);
    }

    String help()
    {
        return help;
    }

    private static Optional<Number> boxed(OptionalDouble value)
    {
        return value.isPresent() ? Optional.of(value.orElseThrow()) : Optional.empty();
    }
}
