package dev.tidemark.reader.plan;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Api;
import dev.tidemark.format.row.BinaryRow;

import java.util.List;

import static com.google.common.base.Preconditions.checkArgument;

/**
 * Files of one bucket that one reader takes. A large file or section comes as {@code parts} splits with the same files, and
 * the reader works out the share of {@code part}. Jackson can carry it.
 *
 * @param replayed how many of the files, at the end of the list, were committed after the tag; 0 unless the mode is {@link Mode#REPLAY}
 * @param branch the branch whose schemas the files were written with
 */
@Api
public record Split(String branch, BinaryRow partition, int bucket, Mode mode, List<SplitFile> files, int part, int parts, int replayed)
{
    public Split
    {
        files = ImmutableList.copyOf(files);
        checkArgument(part >= 0 && part < parts, "there is no part %s of %s", part, parts);
    }

    public Split(String branch, BinaryRow partition, int bucket, Mode mode, List<SplitFile> files, int part, int parts)
    {
        this(branch, partition, bucket, mode, files, part, parts, 0);
    }

    /**
     * The size of this part's share of the files.
     */
    public long bytes()
    {
        return files.stream().mapToLong(file -> file.file().fileSize()).sum() / parts;
    }

    public enum Mode
    {
        /**
         * Files that need no merge, in order. Deletion vectors apply and retractions are dropped.
         */
        SCAN,
        /**
         * Exactly one section of files whose key ranges overlap.
         */
        MERGE,
        /**
         * Every stored record as it is: changelog and delta files.
         */
        RAW,
        /**
         * The files of a tag, and the records that were committed after it, in their order.
         */
        REPLAY,
    }
}
