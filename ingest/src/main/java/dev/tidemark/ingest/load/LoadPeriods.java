package dev.tidemark.ingest.load;

import dev.tidemark.Internal;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.schema.Options;
import dev.tidemark.ingest.Setting;
import dev.tidemark.writer.upkeep.PeriodEnds;

import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.function.Supplier;

/**
 * What a source can do when an event lies past the {@link OpenPeriod} of its table's tags.
 */
@Internal
public final class LoadPeriods
{
    private final TableName table;
    private final long delayMillis;
    private final Supplier<Optional<TableSink>> sink;
    private final BooleanSupplier hasUncommitted;
    private final Consumer<String> notices;
    private boolean reportedLate;
    private boolean reportedSpan;

    LoadPeriods(TableName table, Duration watermarkDelay, Supplier<Optional<TableSink>> sink, BooleanSupplier hasUncommitted, Consumer<String> notices)
    {
        this.table = table;
        this.delayMillis = watermarkDelay.toMillis();
        this.sink = sink;
        this.hasUncommitted = hasUncommitted;
        this.notices = notices;
    }

    /**
     * Whether a load with these options moves a watermark that the tags of its table follow.
     */
    public static boolean exist(Catalog catalog, TableName table, LoadOptions options)
    {
        return options.eventTime().isPresent() && catalog.findTable(table)
                .map(found -> found.schemas().latest().options())
                .or(() -> options.evolution().map(evolution -> Options.of(evolution.options())))
                .flatMap(PeriodEnds::of)
                .isPresent();
    }

    public boolean isPastEnd(long eventTime)
    {
        return eventTime != TableLoad.NO_TIME && open().filter(period -> period.isEndedBy(eventTime - delayMillis)).isPresent();
    }

    /**
     * Commits the rows so far, and ends each period that an event time lies past.
     */
    public void end(long eventTime, Runnable commit)
    {
        commit.run();
        sink.get().ifPresent(target -> target.period().ifPresent(period -> period.moveTo(eventTime - delayMillis, target::commitWatermark)));
    }

    /**
     * For a source that can commit before any message.
     */
    public LongPredicate ending(Runnable commit)
    {
        return eventTime -> {
            end(eventTime, commit);
            return true;
        };
    }

    /**
     * For an input that has to be one commit. Only the periods before its first event get their own tags.
     */
    public LongPredicate inOneCommit()
    {
        return eventTime -> {
            if (!hasUncommitted.getAsBoolean()) {
                end(eventTime, () -> {});
            }
            else if (!reportedSpan) {
                reportedSpan = true;
                notices.accept("The input is one commit but spans several periods of the tags of table %s, so only the last gets a tag, ".formatted(table)
                        + "and that has later rows too. To get a tag at each period's end, load it from a regular file");
            }
            return true;
        };
    }

    /**
     * Whether an event is the first to come after its period has ended.
     */
    boolean isLate(long eventTime)
    {
        return eventTime != TableLoad.NO_TIME && !reportedLate && open().filter(period -> period.startsAfter(eventTime)).isPresent();
    }

    void reportLate()
    {
        reportedLate = true;
        notices.accept("An event came after the watermark of table %s had ended its period, so that period's tag lacks it. ".formatted(table)
                + "Give the events in the order of their times, or pass a longer " + Setting.WATERMARK_DELAY);
    }

    private Optional<OpenPeriod> open()
    {
        return sink.get().flatMap(TableSink::period);
    }
}
