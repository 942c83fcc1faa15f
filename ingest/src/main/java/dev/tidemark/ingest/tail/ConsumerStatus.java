package dev.tidemark.ingest.tail;

import com.google.common.collect.Comparators;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.snapshot.Consumers;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.archive.Archive;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.ingest.Setting.invalid;
import static io.trino.spi.StandardErrorCode.NOT_FOUND;

/**
 * How far a consumer is behind its table.
 *
 * @param lag the commits that it has not read
 * @param lagTime the age of the first of them; empty if that has expired
 * @param age the time since its position was last saved
 */
@Internal
public record ConsumerStatus(TableName table, String id, long nextSnapshot, long lag, Optional<Duration> lagTime, Duration age)
{
    public static List<ConsumerStatus> list(Table table, Instant now)
    {
        List<Consumers.Position> readers = table.consumers().readers();
        long latest = table.snapshots().latest().map(Snapshot::id).orElse(0L);
        Timeline timeline = new Timeline(table);
        return readers.stream().map(reader -> {
            // The archive's consumer names the last snapshot that it has read
            long unread = reader.nextSnapshot() + (reader.consumerId().equals(Archive.CONSUMER) ? 1 : 0);
            long lag = Math.max(0, latest + 1 - unread);
            Optional<Duration> lagTime = lag == 0 ? Optional.of(Duration.ZERO) : timeline.commit(unread).map(commit -> since(commit.time(), now));
            return new ConsumerStatus(table.name(), reader.consumerId(), reader.nextSnapshot(), lag, lagTime, since(reader.lastModified(), now));
        }).toList();
    }

    public static void release(Table table, String id)
    {
        if (id.equalsIgnoreCase(Archive.CONSUMER)) {
            throw invalid(
                    "Consumer '%1$s' keeps the snapshots of table %2$s until they are in its history archive, and releasing it would leave a gap. "
                            + "To move it on, run ALTER TABLE %2$s EXECUTE archive_history. "
                            + "To stop recording, which removes it, run ALTER TABLE %2$s SET PROPERTIES history_retention = DEFAULT",
                    id,
                    table);
        }
        if (!table.consumers().release(id)) {
            List<String> known = table.consumers().readers().stream().map(Consumers.Position::consumerId).toList();
            throw error(NOT_FOUND, "Table %s has no consumer '%s'. Its consumers are %s", table, id, known);
        }
    }

    // Another machine's clock may be ahead
    private static Duration since(Instant then, Instant now)
    {
        return Comparators.max(Duration.between(then, now), Duration.ZERO);
    }
}
