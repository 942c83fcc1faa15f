package dev.tidemark.format.snapshot;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import dev.tidemark.Internal;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

import static com.google.common.math.LongMath.saturatedSubtract;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

/**
 * What a snapshot says, in a property, about the times of the commits before it. The ids are cut into blocks. Commits whose times are in order form one
 * block, however many they are, so most tables have only one. Others are joined into blocks that double in size towards the past.
 * <p>
 * Say commits 1 to 6 have the times 10, 20, 30, 25, 40 and 50. Snapshot 7 then has one block, from 1 to 6, with the least time 10, the greatest 50, and
 * a lateness of 5: no commit is more than 5 earlier than one with a lower id.
 * <p>
 * Properties get copied: Paimon gives those of an old snapshot to a new one, and a branch starts and ends with copies of snapshots. So a checksum binds
 * a summary to its branch, its snapshot and the commit before that. Anywhere else it counts as absent, and so does one that is damaged.
 *
 * @param blocks of consecutive ids, oldest first, up to the commit before the snapshot
 * @param unfinished whether the writer stopped reading at the first block, though there may be earlier commits
 */
@Internal
public record TimeSummary(List<Block> blocks, boolean unfinished)
{
    private static final String PROPERTY = "tidemark.commit-times";
    private static final String UNFINISHED = "more";
    private static final String FINISHED = "all";
    // A long run that is in order can be bisected, which is worth a block of its own while there are few
    private static final int LONG_RUN = 16;
    private static final int FEW_BLOCKS = 16;

    public TimeSummary
    {
        blocks = ImmutableList.copyOf(blocks);
    }

    /**
     * Times are in epoch milliseconds.
     *
     * @param lateness the most by which a commit's time is before that of an earlier commit of the block
     */
    public record Block(long firstId, long lastId, long least, long greatest, long lateness)
    {
        public static Block of(Snapshot commit)
        {
            return new Block(commit.id(), commit.id(), commit.timeMillis(), commit.timeMillis(), 0);
        }

        long size()
        {
            return lastId - firstId + 1;
        }

        Block join(Block next)
        {
            long joined = Longs.max(lateness, next.lateness, saturatedSubtract(greatest, next.least));
            return new Block(firstId, next.lastId, Math.min(least, next.least), Math.max(greatest, next.greatest), joined);
        }
    }

    public static boolean isIn(Snapshot snapshot)
    {
        return snapshot.properties().containsKey(PROPERTY);
    }

    public static Snapshot removeFrom(Snapshot snapshot)
    {
        return snapshot.withProperties(Maps.filterKeys(snapshot.properties(), key -> !PROPERTY.equals(key)));
    }

    /**
     * @param previous the commit that the branch has before the snapshot
     */
    public static Optional<TimeSummary> read(String branch, Snapshot snapshot, Snapshot previous)
    {
        String stored = snapshot.properties().getOrDefault(PROPERTY, "");
        String text = stored.substring(0, Math.max(stored.lastIndexOf(' '), 0));
        if (!stored.equals(sealed(text, branch, snapshot, previous))) {
            return Optional.empty();
        }
        List<String> words = Splitter.on(' ').splitToList(text);
        List<Block> blocks = words.stream().skip(1)
                .map(word -> Splitter.on(',').splitToStream(word).mapToLong(Long::parseLong).toArray())
                .map(numbers -> new Block(numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]))
                .toList();
        return Optional.of(new TimeSummary(blocks, words.getFirst().equals(UNFINISHED)));
    }

    /**
     * Names the place where a summary counts. The snapshot's own time is no part of it, since that is set last.
     */
    public static String binding(String branch, Snapshot snapshot, Snapshot previous)
    {
        return Joiner.on('/').join(branch, snapshot.id(), snapshot.commitUser(), snapshot.deltaListName(), previous.deltaListName(), previous.timeMillis());
    }

    public Snapshot storeIn(String branch, Snapshot snapshot, Snapshot previous)
    {
        String text = blocks.stream()
                .map(block -> Longs.join(",", block.firstId, block.lastId, block.least, block.greatest, block.lateness))
                .collect(joining(" ", (unfinished ? UNFINISHED : FINISHED) + " ", ""));
        return snapshot.withProperties(ImmutableMap.<String, String>builder()
                .putAll(snapshot.properties())
                .put(PROPERTY, sealed(text, branch, snapshot, previous))
                .buildKeepingLast());
    }

    /**
     * @param later blocks that follow on from the last one
     */
    public TimeSummary plus(List<Block> later)
    {
        List<Block> all = new ArrayList<>(blocks);
        for (Block block : later) {
            Block last = block;
            while (!all.isEmpty() && joins(all.getLast(), last, all.size() < FEW_BLOCKS)) {
                last = all.removeLast().join(last);
            }
            all.add(last);
        }
        return new TimeSummary(all, unfinished);
    }

    private static boolean joins(Block older, Block newer, boolean few)
    {
        boolean isLongRun = older.lateness == 0 && older.size() >= LONG_RUN;
        return older.join(newer).lateness == 0 || (older.size() < 2 * newer.size() && !(few && isLongRun));
    }

    private static String sealed(String text, String branch, Snapshot snapshot, Snapshot previous)
    {
        int checksum = Hashing.crc32().hashString(binding(branch, snapshot, previous) + "/" + text, UTF_8).asInt();
        return text + " " + HexFormat.of().toHexDigits(checksum);
    }
}
