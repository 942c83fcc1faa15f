package dev.tidemark.writer.upkeep;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Consumers;

import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * The consumers by which a backup keeps expiry from overtaking it. A running backup rewrites its own, so one that is old was left by a killed backup.
 */
@Internal
public final class BackupHolds
{
    public static final Duration LIFE = Duration.ofMinutes(10);

    private static final Pattern NAME = Pattern.compile("tidemark-backup-\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private BackupHolds() {}

    public static String newName()
    {
        return "tidemark-backup-" + UUID.randomUUID();
    }

    public static boolean isHold(String consumerId)
    {
        return NAME.matcher(consumerId).matches();
    }

    /**
     * Deletes the holds that have lapsed.
     *
     * @return all other consumers
     */
    public static List<Consumers.Position> withoutLapsed(Table branch, Clock clock)
    {
        List<Consumers.Position> kept = new ArrayList<>();
        for (Consumers.Position consumer : branch.consumers().all()) {
            if (isHold(consumer.consumerId()) && Duration.between(consumer.lastModified(), clock.instant()).compareTo(LIFE) > 0) {
                branch.consumers().delete(consumer.consumerId());
            }
            else {
                kept.add(consumer);
            }
        }
        return kept;
    }
}
