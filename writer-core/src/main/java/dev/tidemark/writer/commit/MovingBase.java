package dev.tidemark.writer.commit;

import dev.tidemark.Internal;
import dev.tidemark.format.io.Storage;
import io.trino.spi.TrinoException;

import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The snapshot that a writer consults. If that expires under it, as all do at an erasure, a later one takes its place. The write
 * still counts as based on the first, so its commit checks all that has changed since. For use by one thread.
 */
@Internal
public final class MovingBase
{
    private final Supplier<TableFiles> latest;

    private TableFiles files;

    public MovingBase(TableFiles first, Supplier<TableFiles> latest)
    {
        this.files = first;
        this.latest = latest;
    }

    /**
     * @param step is run again on the later snapshot
     */
    public <T> T read(Function<TableFiles, T> step)
    {
        while (true) {
            try {
                return step.apply(files);
            }
            catch (TrinoException e) {
                if (!Storage.isMissingFile(e) || files.snapshot().isEmpty() || files.table().snapshots().exists(files.snapshotId())) {
                    throw e;
                }
                TableFiles later = latest.get();
                if (later.snapshotId() <= files.snapshotId()) {
                    throw e;
                }
                files = later;
            }
        }
    }
}
