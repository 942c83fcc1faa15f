package dev.tidemark.reader.history;

import io.trino.spi.Page;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;

/**
 * Turns the stored versions of one key, in the order of their starts, into the versions that a reader of some columns can tell apart.
 * <p>
 * A <em>lane</em> is a bucket. Within a lane a version ends where the next begins. A row that ends at a step and one that begins at it are the
 * same version if they are equal, which is so when a key moves to another bucket, a new era copies it, or only a dropped column had changed.
 */
final class VersionSweep
{
    private final RowShape shape;
    private final Listener listener;
    private final List<Held> open = new ArrayList<>();
    private final List<Held> arriving = new ArrayList<>();
    private long step;

    interface Listener
    {
        /**
         * At a step, one version gave way to another. The first is null for an insert, and the second for a delete.
         * At the step {@link Validity#OPEN}, the first is still current.
         */
        void changed(long step, @Nullable Held before, @Nullable Held after);
    }

    /**
     * A version, and where its values are.
     */
    static final class Held
    {
        final Page page;
        final int position;
        private final int lane;
        private long from;
        private long to;

        Held(Page page, int position, int lane, long from, long to)
        {
            this.page = page;
            this.position = position;
            this.lane = lane;
            this.from = from;
            this.to = to;
        }

        long from()
        {
            return from;
        }
    }

    VersionSweep(RowShape shape, Listener listener)
    {
        this.shape = shape;
        this.listener = listener;
    }

    void add(Held version)
    {
        if (version.from != step) {
            settle();
            step = version.from;
        }
        arriving.add(version);
    }

    void endKey()
    {
        settle();
        for (Held version : open) {
            listener.changed(version.to, version, null);
        }
        open.clear();
    }

    private void settle()
    {
        for (Held next : arriving) {
            for (Held version : open) {
                version.to = version.lane == next.lane ? Math.min(version.to, step) : version.to;
            }
        }
        // The first pass finds the rows that merely go on, so that no other row is taken for their successor
        for (int index = arriving.size() - 1; index >= 0; index--) {
            Held next = arriving.get(index);
            Held same = next.to == step ? null : takeEnding(next, true);
            if (same != null) {
                next.from = same.from;
                open.add(next);
            }
            if (same != null || next.to == step) {
                arriving.remove(index);
            }
        }
        for (Held next : arriving) {
            listener.changed(step, takeEnding(next, false), next);
            open.add(next);
        }
        arriving.clear();
        for (int index = open.size() - 1; index >= 0; index--) {
            if (open.get(index).to <= step) {
                Held version = open.remove(index);
                listener.changed(version.to, version, null);
            }
        }
    }

    private @Nullable Held takeEnding(Held next, boolean equal)
    {
        for (int index = 0; index < open.size(); index++) {
            Held version = open.get(index);
            // Versions are sorted by the key without its partition columns
            if (version.to == step
                    && (version.lane == next.lane || shape.sameKey(version.page, version.position, next.page, next.position))
                    && (!equal || shape.sameValues(version.page, version.position, next.page, next.position))) {
                return open.remove(index);
            }
        }
        return null;
    }
}
