package dev.tidemark.reader.archive;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.manifest.BucketId;

import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;

import static java.util.stream.Collectors.groupingBy;

/**
 * The versions that one bucket had from step {@code start} up to step {@code end}. A period answers its steps alone: it begins with a copy of the
 * versions that were open, which keep the steps at which they began.
 * <pre>
 * period 1     key 7, from 1 to 4     key 7, from 4, open     key 8, from 2 to 9
 * period 9     key 7, from 4 to 12    key 7, from 12, open
 * </pre>
 * With a primary key, the files of a run are sorted by key and then by start, and a version is open unless that run has its end. Only the
 * newest period of an era gains runs. Without a primary key an era has one period, and an open version is one that has not ended.
 *
 * @param end the start of the next period or of the next era, or {@link Validity#OPEN}
 * @param continued whether the next period is of the same era, and so repeats the open versions
 */
@Internal
public record Period(BucketId bucket, long start, long end, boolean continued, List<ArchiveFile> files)
{
    public Period
    {
        files = ImmutableList.copyOf(files);
    }

    static List<Period> of(BucketId bucket, List<ArchiveFile> files, ArchiveState state)
    {
        TreeMap<Long, List<ArchiveFile>> byStart = files.stream().collect(groupingBy(ArchiveFile::period, TreeMap::new, Collectors.toList()));
        return byStart.entrySet().stream()
                .map(period -> {
                    long next = Objects.requireNonNullElse(byStart.higherKey(period.getKey()), Validity.OPEN);
                    long endOfEra = state.endOfEra(period.getKey());
                    return new Period(bucket, period.getKey(), Math.min(next, endOfEra), next < endOfEra, period.getValue());
                })
                .toList();
    }

    /**
     * Files by their run, oldest first.
     */
    public static List<List<ArchiveFile>> runs(List<ArchiveFile> files)
    {
        return List.copyOf(files.stream().collect(groupingBy(ArchiveFile::run, TreeMap::new, Collectors.toList())).values());
    }

    public boolean holds(long step)
    {
        return start <= step && step < end;
    }
}
