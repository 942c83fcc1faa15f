package dev.tidemark.format.manifest;

import dev.tidemark.Internal;

import java.util.List;

/**
 * Encodes one manifest of each kind, for a caller that chooses its name. {@link ManifestWriter} makes those of a commit.
 */
@Internal
public final class ManifestBytes
{
    private ManifestBytes() {}

    public static byte[] ofEntries(List<ManifestEntry> entries)
    {
        return ManifestLayouts.MANIFEST.encode(entries.iterator(), Long.MAX_VALUE);
    }

    public static byte[] ofList(List<ManifestFile> manifests)
    {
        return ManifestLayouts.LIST.encode(manifests.iterator(), Long.MAX_VALUE);
    }

    public static byte[] ofIndexes(List<IndexEntry> entries)
    {
        return ManifestLayouts.INDEX.encode(entries.iterator(), Long.MAX_VALUE);
    }
}
