package dev.tidemark.reader.plan;

import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.Multimaps;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.reader.plan.Stretch.Life;

import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

/**
 * Lets the inputs of a {@link QuietCompactions quiet compaction} stand in for its output, which then need not be read. A table that compacts
 * after most commits writes each record many times, and a stretch would otherwise read every copy.
 */
final class StandIns
{
    // A key that is in every input has all those records merged at each step, so now and then an output is read after all
    private static final int MAX_FILES = 64;
    private static final int MAX_ROWS_PER_OUTPUT_ROW = 2;

    private StandIns() {}

    /**
     * Lives that give the same rows at each step.
     *
     * @param lives of one bucket, in the order in which they begin, as the result is
     */
    static List<Life> replaceOutputs(List<Life> lives, long base, QuietCompactions compactions)
    {
        if (!compactions.groupsFreely(lives.stream().anyMatch(life -> life.file().file().mayHoldRetractions())) || !onlyAddsNewerRecords(lives)) {
            return lives;
        }
        ImmutableListMultimap<Long, Life> byEnd = Multimaps.index(lives, Life::to);
        ImmutableListMultimap<Long, Life> byStart = Multimaps.index(lives, Life::from);
        Map<Life, List<Life>> standIns = new IdentityHashMap<>();
        for (Life life : lives) {
            standIns.put(life, List.of(life));
            if (life.from() > base && !life.startMatters() && byStart.get(life.from()).size() == 1) {
                List<Life> inputs = byEnd.get(life.from());
                List<Life> files = inputs.stream().flatMap(input -> requireNonNull(standIns.get(input)).stream()).toList();
                if (files.size() <= MAX_FILES && files.stream().mapToLong(StandIns::rows).sum() <= MAX_ROWS_PER_OUTPUT_ROW * rows(life)) {
                    inputs.forEach(standIns::remove);
                    standIns.put(life, files);
                }
            }
        }
        return lives.stream()
                .flatMap(life -> standIns.getOrDefault(life, List.of()).stream()
                        .map(own -> new Life(own.file(), 0, own.from(), life.to(), own.startMatters(), false, List.of())))
                .sorted(comparingLong(Life::from))
                .toList();
    }

    // A record that sorts between two that were compacted, or before a delete that was dropped, would tell the inputs from the output
    static boolean onlyAddsNewerRecords(List<Life> lives)
    {
        long greatest = Long.MIN_VALUE;
        for (Life life : lives) {
            DataFile file = life.file().file();
            if (life.endMatters() || life.replayOrder() > 0 || life.file().deletions().isPresent() || !life.masks().isEmpty()
                    || (life.startMatters() && file.minSequenceNumber() <= greatest)) {
                return false;
            }
            greatest = Math.max(greatest, file.maxSequenceNumber());
        }
        return true;
    }

    private static long rows(Life life)
    {
        return life.file().file().rowCount();
    }
}
