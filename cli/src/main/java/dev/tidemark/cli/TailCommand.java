package dev.tidemark.cli;

import com.google.common.io.Closer;
import dev.tidemark.format.Table;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.ingest.condition.Condition;
import dev.tidemark.ingest.delivery.Destination;
import dev.tidemark.ingest.tail.Selection;
import dev.tidemark.ingest.tail.Tail;
import dev.tidemark.ingest.tail.TailRun;
import dev.tidemark.ingest.value.Conventions;
import dev.tidemark.reader.Settling;
import dev.tidemark.reader.archive.Archive;
import io.trino.spi.TrinoException;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

import java.io.IOException;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

@SuppressWarnings("NullAway.Init")
@Command(name = "tail", sortOptions = false, description = "Print a table's changes as JSON lines, or send them to a webhook or to Kafka.")
final class TailCommand
        extends Subcommand
{
    private static final Duration NAME_CHECK_INTERVAL = Duration.ofSeconds(10);

    @Mixin
    CatalogOptions catalog;

    @Option(names = "--table", paramLabel = "DB.TABLE", required = true, description = "The table to follow.")
    String tableName;

    @Option(names = "--from", paramLabel = "START", description = "latest, full (the rows now, then changes), a snapshot id, a tag or an instant. "
            + "Default: ${DEFAULT-VALUE}.")
    String from = "full";

    @Option(names = "--settle-time", paramLabel = "TIME", description = "With --from an instant, wait until it is this old. Default: 2s.")
    Optional<String> settleTime = Optional.empty();

    @Option(names = "--consumer", paramLabel = "ID", description = "Resume where this consumer stopped, and hold back expiry until it has read on.")
    Optional<String> consumer = Optional.empty();

    @Option(names = "--where", paramLabel = "COLUMN=VALUE", description = "Print only rows with this value. Repeat it for more columns.")
    Map<String, String> where = new LinkedHashMap<>();

    @Option(names = "--becomes", paramLabel = "CONDITION", description = "Print a row once, when it comes to match this SQL condition. "
            + "Put it in double quotes: \"heat > 92 AND status = 'up'\".")
    Optional<String> becomes = Optional.empty();

    @Option(names = "--changed", paramLabel = "COLUMN", description = "Print only changes to this column. Repeat it for any of several.")
    List<String> changed = new ArrayList<>();

    @Option(names = "--kind", paramLabel = "KIND", split = ",", description = "Print only lines of these kinds: +I, -U, +U, -D.")
    List<String> kinds = new ArrayList<>();

    @Mixin
    DeliveryOptions delivery;

    @Option(names = "--until-end", description = "Stop at the commit that is the latest now.")
    boolean untilEnd;

    @Option(names = "--until-watermark", paramLabel = "TIME", description = "Stop once the watermark reaches this instant, or these epoch milliseconds.")
    Optional<String> untilWatermark = Optional.empty();

    @Option(names = "--limit", paramLabel = "N", description = "Stop after this many lines; with --consumer, at the end of their commit.")
    long limit = Long.MAX_VALUE;

    @Option(names = "--time-zone", paramLabel = "ZONE", description = "The zone of times that name none. Default: UTC.")
    ZoneId zone = ZoneOffset.UTC;

    @Override
    public Integer call()
            throws IOException
    {
        Conventions conventions = new Conventions(Optional.empty(), Optional.of(Conventions.DecimalMark.POINT), Optional.empty(), Optional.empty(), zone);
        OptionalLong watermark = untilWatermark.stream().mapToLong(text -> Tail.parseWatermark(text, conventions)).findAny();
        Duration settle = settleTime.map(text -> IngestOptions.duration("--settle-time", text)).orElse(Settling.DEFAULT_TIME);
        Selection selection = new Selection(
                becomes.map(text -> new Condition(text, zone)), changed, kinds.stream().map(Selection::parseKind).collect(toImmutableSet()));
        try (Closer closer = Closer.create(); StopSignal signal = new StopSignal(); Destination destination = delivery.open(out(), untilEnd, this::warn)) {
            Catalog tables = catalog.open(closer);
            Table table = catalog.table(tables, tableName);
            Tail tail = new Tail(table, Tail.parseStart(table, from, conventions), consumer, where, untilEnd, watermark, limit, conventions);
            TailRun run = new TailRun(tail, selection, destination);
            if (delivery.isRemote() && consumer.isEmpty()) {
                warn("Without --consumer, what is committed while this is not running is never delivered");
            }
            consumer.filter(id -> !id.equals(Archive.CONSUMER)).flatMap(table.consumers()::nextSnapshot)
                    .ifPresent(next -> log().println("Consumer '%s' resumes at snapshot %s".formatted(consumer.orElseThrow(), next)));
            if (watermark.isPresent() && table.snapshots().latest().filter(latest -> latest.watermark().orElse(Long.MIN_VALUE) > Long.MIN_VALUE).isEmpty()) {
                warn("Table %s has no watermark yet. It gets one from a load with --event-time".formatted(table));
            }
            FollowedName name = new FollowedName(tables, table, NAME_CHECK_INTERVAL, this::warn);
            try {
                run.run(() -> {
                    name.checkWhenDue();
                    return signal.getAsBoolean();
                }, settle);
            }
            catch (TrinoException e) {
                throw name.explain(e);
            }
        }
        return ExitCode.OK;
    }

    private void warn(String message)
    {
        log().println("warning: " + message);
    }
}
