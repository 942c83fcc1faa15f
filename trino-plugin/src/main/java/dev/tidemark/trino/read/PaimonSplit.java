package dev.tidemark.trino.read;

import dev.tidemark.Internal;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.reader.plan.Split;
import dev.tidemark.reader.plan.SplitFile;
import dev.tidemark.trino.config.PaimonSessionProperties;
import io.trino.spi.SplitWeight;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;

import java.util.Optional;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

/**
 * @param weight of this split against one of the target size
 */
@Internal
public record PaimonSplit(Split split, SplitWeight weight)
        implements ConnectorSplit
{
    // Names, paths and the objects around them
    private static final int FILE_OVERHEAD_BYTES = 1024;

    public PaimonSplit
    {
        requireNonNull(split, "split is null");
        requireNonNull(weight, "weight is null");
    }

    public static SplitWeight weight(ConnectorSession session, long bytes)
    {
        double share = (double) bytes / PaimonSessionProperties.targetSplitSize(session).toBytes();
        return SplitWeight.fromProportion(Math.clamp(share, PaimonSessionProperties.minimumSplitWeight(session), 1));
    }

    /**
     * Sends a section to the worker whose merge cache holds it. The key is the section's largest file, which stays while commits add small ones.
     */
    @Override
    public Optional<String> getAffinityKey()
    {
        if (split.mode() != Split.Mode.MERGE) {
            return Optional.empty();
        }
        return split.files().stream().map(SplitFile::file).max(comparingLong(DataFile::fileSize)).map(file -> file.fileName() + "#" + split.part());
    }

    @Override
    public SplitWeight getSplitWeight()
    {
        return weight;
    }

    @Override
    public long getRetainedSizeInBytes()
    {
        long bytes = 0;
        for (SplitFile entry : split.files()) {
            DataFile file = entry.file();
            bytes += FILE_OVERHEAD_BYTES + file.minKey().sizeInBytes() + file.maxKey().sizeInBytes();
            bytes += file.valueStats().minValues().sizeInBytes() + file.valueStats().maxValues().sizeInBytes();
        }
        return bytes;
    }

    @Override
    public String toString()
    {
        return "%s of %s files in bucket %s, part %s of %s".formatted(split.mode(), split.files().size(), split.bucket(), split.part() + 1, split.parts());
    }
}
