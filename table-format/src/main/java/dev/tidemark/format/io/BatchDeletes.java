package dev.tidemark.format.io;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import io.airlift.log.Logger;
import io.trino.spi.TrinoException;

import java.util.Collection;
import java.util.List;

import static java.util.stream.Collectors.groupingBy;

/**
 * Deletes unused files in as few requests as their store can be trusted with.
 */
record BatchDeletes(Storage storage)
{
    private static final Logger log = Logger.get(Storage.class);
    private static final int BATCH_SIZE = 1000;

    /**
     * @return how many are gone
     */
    int delete(Collection<String> paths)
    {
        int deleted = 0;
        for (List<String> ofScheme : paths.stream().collect(groupingBy(path -> path.substring(0, path.indexOf(':') + 1))).values()) {
            for (List<String> batch : Lists.partition(ofScheme, BATCH_SIZE)) {
                deleted += batch.size() > 1 && deleteTogether(batch) ? batch.size() : deleteSingly(batch);
            }
        }
        return deleted;
    }

    private boolean deleteTogether(List<String> paths)
    {
        // Trino's client for Google Cloud Storage reports success even if every delete of a batch is refused
        if (Ascii.toLowerCase(paths.getFirst()).startsWith("gs:")) {
            return false;
        }
        try {
            storage.deleteInOneRequest(paths);
            return true;
        }
        catch (TrinoException _) {
            // It does not say which files are left, and not every store that resembles S3 takes such a request
            return false;
        }
    }

    private int deleteSingly(List<String> paths)
    {
        int deleted = 0;
        for (String path : paths) {
            try {
                storage.delete(path);
                deleted++;
            }
            catch (TrinoException e) {
                log.warn("Left an unused file behind: %s", e.getMessage());
            }
        }
        return deleted;
    }
}
