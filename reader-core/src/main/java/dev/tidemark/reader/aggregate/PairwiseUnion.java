package dev.tidemark.reader.aggregate;

import io.airlift.slice.Slice;
import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.Deque;

import static java.util.Objects.requireNonNull;

/**
 * Unites many serialised sets as a merge sort would, so that a small input is not united with a large state each time.
 * <p>
 * The members of the result do not depend on the order of the unions, but a bitmap's choice between two equally short forms does. So a key's
 * first records are united one by one, as Paimon does it. Those are all that a read finds, and the two then show the same bytes.
 *
 * @param union of two native values
 */
record PairwiseUnion(Fold union)
        implements Fold
{
    private static final int STEPS_IN_ORDER = 64;

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state == null ? input : state;
        }
        Sets sets = state instanceof Sets open ? open : new Sets((Slice) state);
        sets.add((Slice) input, false);
        return sets;
    }

    private Slice unite(Slice left, Slice right)
    {
        return (Slice) requireNonNull(union.add(left, right));
    }

    private final class Sets
            implements OpenState
    {
        // After the first, each is the union of a power of two of inputs: one for each bit of their count
        private final Deque<Slice> unions = new ArrayDeque<>(4);
        private int steps;

        Sets(Slice first)
        {
            unions.add(first);
        }

        void add(Slice input, boolean before)
        {
            steps++;
            if (steps <= STEPS_IN_ORDER) {
                Slice state = unions.removeLast();
                unions.addLast(before ? unite(input, state) : unite(state, input));
                return;
            }
            Slice newest = input;
            for (int carries = Integer.numberOfTrailingZeros(steps - STEPS_IN_ORDER); carries > 0; carries--) {
                newest = unite(unions.removeLast(), newest);
            }
            unions.addLast(newest);
        }

        @Override
        public Object addBefore(@Nullable Object input)
        {
            if (input != null) {
                add((Slice) input, true);
            }
            return this;
        }

        @Override
        public Object toValue()
        {
            return unions.stream().reduce(PairwiseUnion.this::unite).orElseThrow();
        }

        @Override
        public long retainedBytes()
        {
            long bytes = 0;
            for (Slice set : unions) {
                bytes += set.length();
            }
            return bytes;
        }
    }
}
