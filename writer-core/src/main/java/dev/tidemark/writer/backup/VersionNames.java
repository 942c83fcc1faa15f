package dev.tidemark.writer.backup;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.Streams;
import com.google.common.collect.TreeRangeSet;

import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Puts some versions of one part into words, such as "snapshots 3 to 7" and "tag 'audit'".
 */
final class VersionNames
{
    private final RangeSet<Long> snapshots = TreeRangeSet.create();
    private final RangeSet<Long> records = TreeRangeSet.create();
    private final SortedSet<String> tags = new TreeSet<>();

    void add(Section section, String file)
    {
        if (section == Section.TAGS) {
            tags.add(Section.nameOf(file));
        }
        else {
            (section == Section.RECORDS ? records : snapshots).add(Range.closedOpen(Section.idOf(file), Section.idOf(file) + 1));
        }
    }

    List<String> describe(Part part)
    {
        List<String> names = Streams.concat(describe("snapshot", snapshots), tags.stream().map("tag '%s'"::formatted), describe("changelog record", records))
                .map(name -> name + part.suffix())
                .toList();
        // The ids of the archive's own snapshots mean nothing to a user
        return part.isArchive() && !names.isEmpty() ? List.of("the history archive") : names;
    }

    private static Stream<String> describe(String kind, RangeSet<Long> ids)
    {
        return ids.asRanges().stream().map(range -> range.upperEndpoint() - range.lowerEndpoint() == 1
                ? "%s %s".formatted(kind, range.lowerEndpoint())
                : "%ss %s to %s".formatted(kind, range.lowerEndpoint(), range.upperEndpoint() - 1));
    }
}
