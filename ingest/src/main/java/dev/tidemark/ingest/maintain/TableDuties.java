package dev.tidemark.ingest.maintain;

import dev.tidemark.format.Table;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.writer.option.WriterDuties;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What one schema of a table asks of {@code maintain}.
 *
 * @param retention of its history; empty if that is not recorded
 * @param maintains whether to compact, tag and expire
 */
record TableDuties(String location, TableSchema schema, Optional<Duration> retention, boolean maintains)
{
    private static final Duration LONGEST_REST = Duration.ofMinutes(1);

    static TableDuties of(Table table, MaintainOptions options)
    {
        TableSchema schema = table.schemas().latest();
        boolean maintains = !options.archiveOnly() && !new WriterDuties(schema).maintainsTable();
        return new TableDuties(table.location(), schema, Archive.retention(table, schema), maintains);
    }

    boolean records()
    {
        return retention.isPresent();
    }

    boolean isEmpty()
    {
        return !records() && !maintains;
    }

    /**
     * How long a table without new commits may be left alone. Trimming is due a twentieth of the retention late, and has to be done within a tenth.
     */
    Duration rest()
    {
        return Stream.of(
                        retention.map(time -> time.dividedBy(40)),
                        consumerLifetime().map(time -> time.dividedBy(4)),
                        Optional.of(OptionKeys.SNAPSHOT_TIME_RETAINED.get(schema)).filter(_ -> maintains),
                        Optional.of(LONGEST_REST))
                .flatMap(Optional::stream)
                .min(Comparator.naturalOrder())
                .orElseThrow();
    }

    String describe()
    {
        if (!records()) {
            return maintains ? "compacting, tagging and expiring it" : "leaving it to its writers";
        }
        return maintains ? "archiving its history, and compacting, tagging and expiring it" : "archiving its history";
    }

    /**
     * The options under which other engines can expire what is not archived. Tidemark refuses the first, but other engines can set it.
     */
    List<String> dangers(Duration interval)
    {
        List<String> dangers = new ArrayList<>();
        if (records() && OptionKeys.CONSUMER_CHANGELOG_ONLY.get(schema)) {
            dangers.add("Unset 'consumer.changelog-only'");
        }
        if (consumerLifetime().filter(time -> time.compareTo(interval.multipliedBy(4)) < 0).isPresent()) {
            dangers.add("Make 'consumer.expiration-time' at least four times --interval");
        }
        return dangers;
    }

    private Optional<Duration> consumerLifetime()
    {
        return OptionKeys.CONSUMER_EXPIRATION_TIME.get(schema).filter(_ -> records());
    }
}
