package dev.tidemark.reader.plan;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.collect.PeekingIterator;
import dev.tidemark.Internal;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.ToIntFunction;

import static java.util.Objects.requireNonNull;

/**
 * Bundles splits that one reader takes one after the other, because handing out a tiny split costs more than reading it.
 * <p>
 * A bundle has at most an eighth as many files as came before it. So a small table keeps a split for each bucket, and its waits for the store overlap.
 */
@Internal
public final class SplitBundles
        extends AbstractIterator<List<Split>>
{
    private static final int GROWTH = 8;

    private final Iterator<List<Split>> units;
    private final ToIntFunction<Split> lane;
    private final long maxFiles;
    private final SequencedMap<Integer, Bundle> open = new LinkedHashMap<>();
    private long filesSeen;

    /**
     * @param units splits that must stay together
     * @param lane only splits of the same lane share a bundle
     */
    public SplitBundles(Iterator<List<Split>> units, ToIntFunction<Split> lane, long splitBytes)
    {
        this.units = units;
        this.lane = lane;
        this.maxFiles = splitBytes / SplitPacker.OPEN_COST;
    }

    /**
     * All splits of each bucket of each partition, which the planner gives one after the other.
     */
    public static Iterator<List<Split>> byBucket(Iterator<Split> splits)
    {
        PeekingIterator<Split> remaining = Iterators.peekingIterator(splits);
        return new AbstractIterator<>()
        {
            @Override
            protected @Nullable List<Split> computeNext()
            {
                if (!remaining.hasNext()) {
                    return endOfData();
                }
                Split first = requireNonNull(remaining.next());
                List<Split> bucket = new ArrayList<>(List.of(first));
                while (remaining.hasNext() && sameBucket(requireNonNull(remaining.peek()), first)) {
                    bucket.add(remaining.next());
                }
                return bucket;
            }
        };
    }

    private static boolean sameBucket(Split left, Split right)
    {
        return left.bucket() == right.bucket() && left.partition().equals(right.partition());
    }

    @Override
    protected @Nullable List<Split> computeNext()
    {
        while (units.hasNext()) {
            Bundle unit = new Bundle(units.next());
            long allowedFiles = Math.min(maxFiles, filesSeen / GROWTH);
            filesSeen += unit.files;
            if (unit.files >= allowedFiles || unit.bytes >= SplitPacker.OPEN_COST) {
                return unit.splits;
            }
            int number = lane.applyAsInt(unit.splits.getFirst());
            Bundle bundle = open.putIfAbsent(number, unit);
            if (bundle == null) {
                continue;
            }
            if (bundle.files + unit.files > allowedFiles || bundle.bytes + unit.bytes > SplitPacker.OPEN_COST) {
                open.put(number, unit);
                return bundle.splits;
            }
            bundle.add(unit.splits);
        }
        Map.Entry<Integer, Bundle> rest = open.pollFirstEntry();
        return rest == null ? endOfData() : rest.getValue().splits;
    }

    private static final class Bundle
    {
        private final List<Split> splits = new ArrayList<>();
        private long files;
        private long bytes;

        Bundle(List<Split> first)
        {
            add(first);
        }

        void add(List<Split> more)
        {
            for (Split split : more) {
                splits.add(split);
                files += split.files().size();
                bytes += split.bytes();
            }
        }
    }
}
