package dev.tidemark.trino.read;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.reader.plan.Split;
import dev.tidemark.reader.plan.SplitFile;
import dev.tidemark.trino.config.PaimonSessionProperties;
import io.trino.spi.SplitWeight;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;

import java.util.List;
import java.util.Optional;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

/**
 * @param splits read one after the other
 * @param weight of this split against one of the target size
 */
@Internal
public record PaimonSplit(List<Split> splits, SplitWeight weight)
        implements ConnectorSplit
{
    // Names, paths and the objects around them
    private static final int FILE_OVERHEAD_BYTES = 1024;

    public PaimonSplit
    {
        splits = ImmutableList.copyOf(splits);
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
        return splits.stream().filter(split -> split.mode() == Split.Mode.MERGE).findFirst().flatMap(split ->
                split.files().stream().map(SplitFile::file).max(comparingLong(DataFile::fileSize)).map(file -> file.fileName() + "#" + split.part()));
    }

    @Override
    public SplitWeight getSplitWeight()
    {
        return weight;
    }

    @Override
    public long getRetainedSizeInBytes()
    {
        return splits.stream().flatMap(split -> split.files().stream()).map(SplitFile::file).mapToLong(PaimonSplit::retainedBytes).sum();
    }

    static long retainedBytes(DataFile file)
    {
        return (long) FILE_OVERHEAD_BYTES + file.minKey().sizeInBytes() + file.maxKey().sizeInBytes()
                + file.valueStats().minValues().sizeInBytes() + file.valueStats().maxValues().sizeInBytes();
    }

    @Override
    public String toString()
    {
        Split split = splits.getFirst();
        return "%s of %s files in bucket %s, part %s of %s".formatted(split.mode(), split.files().size(), split.bucket(), split.part() + 1, split.parts())
                + (splits.size() == 1 ? "" : ", and %s more".formatted(splits.size() - 1));
    }
}
