package dev.tidemark.writer.upkeep;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import io.trino.spi.TrinoException;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static java.util.Comparator.comparingInt;

/**
 * The options that say how long snapshots, changelog, tags and the history archive are kept. {@code CREATE OR REPLACE} carries them over to the new definition.
 * Otherwise a table that kept 30 days would fall back to the default of 1 hour, and the replacement's own commit would expire its history.
 */
@Internal
public final class HistoryOptions
{
    private static final List<String> PREFIXES = List.of(
            "snapshot.num-retained.",
            "snapshot.time-retained",
            "snapshot.expire.",
            "changelog.num-retained.",
            "changelog.time-retained",
            "consumer.expiration-time",
            "consumer.changelog-only",
            "tidemark.history.",
            "tag.",
            "sink.process-time-zone",
            "sink.watermark-time-zone");

    private HistoryOptions() {}

    /**
     * The options of a new definition, with the history options of the old one that it does not set. Where it sets a limit that
     * contradicts an inherited one, as a maximum of 5 snapshots does a minimum of 20, the inherited limit is left out.
     */
    public static Options inherit(Options previous, Options next)
    {
        Map<String, String> inherited = Maps.filterKeys(previous.asMap(), key -> isInherited(key, next) && !next.contains(key));
        List<String> limits = inherited.keySet().stream().filter(key -> key.contains(".num-retained.")).toList();
        return Sets.powerSet(new LinkedHashSet<>(limits)).stream()
                .sorted(comparingInt(Set::size))
                .map(dropped -> join(next, Maps.filterKeys(inherited, key -> !dropped.contains(key))))
                .filter(HistoryOptions::limitsAgree)
                .findFirst()
                .orElseGet(() -> join(next, inherited));
    }

    /**
     * The history options of {@code source}, with all other options from {@code options}.
     */
    static Options takenFrom(Options source, Options options)
    {
        return join(Options.of(Maps.filterKeys(options.asMap(), key -> !isOne(key))), Maps.filterKeys(source.asMap(), HistoryOptions::isOne));
    }

    private static boolean isInherited(String key, Options next)
    {
        return switch (key) {
            // Paimon looks for the old files in today's folder. The owner tells that Spark pads the table's CHAR keys.
            case "data-file.path-directory", "owner" -> true;
            // write-only stops all expiry, so it is kept, unless the new table needs compactions to show its rows
            case "write-only", "write.compaction-skip" -> !OptionKeys.WRITE_ONLY.isSet(next)
                    && !OptionKeys.DELETION_VECTORS_ENABLED.get(next)
                    && OptionKeys.MERGE_ENGINE.get(next) != MergeEngine.FIRST_ROW;
            // It would override the new period
            case "tag.creation-period-duration" -> !OptionKeys.TAG_CREATION_PERIOD.isSet(next);
            default -> isOne(key);
        };
    }

    private static boolean isOne(String key)
    {
        return PREFIXES.stream().anyMatch(key::startsWith);
    }

    private static Options join(Options options, Map<String, String> more)
    {
        return Options.of(ImmutableMap.<String, String>builder().putAll(options.asMap()).putAll(more).buildOrThrow());
    }

    private static boolean limitsAgree(Options options)
    {
        try {
            RetentionRules.ofChangelog(options);
            return true;
        }
        catch (TrinoException _) {
            return false;
        }
    }
}
