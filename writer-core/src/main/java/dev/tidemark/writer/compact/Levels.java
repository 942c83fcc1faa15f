package dev.tidemark.writer.compact;

import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;

/**
 * The sorted runs of a bucket, newest first: each level-0 file, then each deeper level. A compaction takes a prefix of
 * them, so that newer records always lie in lower levels, and never writes level 0.
 */
final class Levels
{
    private final List<Run> runs = new ArrayList<>();
    private final int topLevel;

    private record Run(int level, List<DataFile> files)
    {
        long bytes()
        {
            return files.stream().mapToLong(DataFile::fileSize).sum();
        }
    }

    record Pick(List<DataFile> files, int outputLevel) {}

    Levels(List<DataFile> files, int configuredTopLevel)
    {
        files.stream()
                .filter(file -> file.level() == 0)
                .sorted(comparingLong(DataFile::maxSequenceNumber).reversed())
                .forEach(file -> runs.add(new Run(0, List.of(file))));
        files.stream()
                .filter(file -> file.level() > 0)
                .collect(groupingBy(DataFile::level, TreeMap::new, Collectors.toList()))
                .forEach((level, members) -> runs.add(new Run(level, members)));
        this.topLevel = Math.max(Math.max(1, configuredTopLevel), deepestLevel());
    }

    int topLevel()
    {
        return topLevel;
    }

    int deepestLevel()
    {
        return runs.isEmpty() ? 0 : runs.getLast().level();
    }

    Optional<Pick> all()
    {
        return runs.isEmpty() ? Optional.empty() : Optional.of(prefix(runs.size()));
    }

    /**
     * Paimon's universal strategy, so that a table keeps its shape whoever writes it.
     */
    Optional<Pick> universal(Options options, long wallClock)
    {
        int trigger = Math.max(1, OptionKeys.NUM_SORTED_RUN_COMPACTION_TRIGGER.get(options));
        if (runs.size() < 2) {
            return Optional.empty();
        }
        if (isFullCompactionDue(options, wallClock)) {
            return all();
        }
        if (runs.size() < trigger) {
            return Optional.empty();
        }
        if (100.0 * bytes(runs.size() - 1) > (double) OptionKeys.COMPACTION_MAX_SIZE_AMPLIFICATION_PERCENT.get(options) * runs.getLast().bytes()) {
            return all();
        }
        int count = extendBySize(1, options);
        if (count == 1 && runs.size() > trigger) {
            count = extendBySize(runs.size() - trigger + 1, options);
        }
        return count > 1 ? Optional.of(prefix(count)) : Optional.empty();
    }

    Optional<Pick> levelZero(Options options)
    {
        if (runs.isEmpty() || runs.getFirst().level() > 0) {
            return Optional.empty();
        }
        return Optional.of(prefix(extendBySize((int) runs.stream().filter(run -> run.level() <= 1).count(), options)));
    }

    private boolean isFullCompactionDue(Options options, long wallClock)
    {
        long aboveTop = runs.stream().filter(run -> run.level() != topLevel).mapToLong(Run::bytes).sum();
        if (bytes(runs.size()) < OptionKeys.COMPACTION_TOTAL_SIZE_THRESHOLD.get(options)
                || aboveTop > OptionKeys.COMPACTION_INCREMENTAL_SIZE_THRESHOLD.get(options).orElse(Long.MAX_VALUE)) {
            return true;
        }
        // A writer may live for one commit only, so the files have to tell when the last full compaction was
        long lastFull = runs.getLast().files().stream().mapToLong(file -> file.creationTime().orElse(0)).max().orElseThrow();
        return OptionKeys.COMPACTION_OPTIMIZATION_INTERVAL.get(options).filter(interval -> wallClock - lastFull > interval.toMillis()).isPresent();
    }

    private int extendBySize(int start, Options options)
    {
        double ratio = 1 + OptionKeys.COMPACTION_SIZE_RATIO.get(options) / 100.0;
        int count = start;
        long picked = bytes(count);
        while (count < runs.size() && runs.get(count).bytes() <= picked * ratio) {
            picked += runs.get(count).bytes();
            count++;
        }
        return count;
    }

    private Pick prefix(int wanted)
    {
        int count = wanted;
        int outputLevel = count == runs.size() ? topLevel : runs.get(count).level() - 1;
        while (outputLevel <= 0 && count < runs.size()) {
            outputLevel = runs.get(count++).level();
        }
        return new Pick(runs.subList(0, count).stream().flatMap(run -> run.files().stream()).toList(), count == runs.size() ? topLevel : outputLevel);
    }

    private long bytes(int count)
    {
        return runs.subList(0, count).stream().mapToLong(Run::bytes).sum();
    }
}
