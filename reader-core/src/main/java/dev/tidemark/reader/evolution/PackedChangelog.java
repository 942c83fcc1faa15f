package dev.tidemark.reader.evolution;

import dev.tidemark.Internal;
import dev.tidemark.format.file.FileErrors;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.io.Storage;
import io.trino.filesystem.TrinoInput;
import io.trino.filesystem.TrinoInputFile;
import io.trino.filesystem.memory.MemoryInputFile;

import java.io.IOException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static com.google.common.base.Preconditions.checkArgument;

/**
 * Flink can pack the small changelog files of several buckets into one. The name in the manifest then tells which file
 * holds the bytes, and where.
 */
@Internal
public record PackedChangelog(String container, long offset, int length, FileFormat format)
{
    private static final Pattern NAME = Pattern.compile(
            "(.*/)bucket-[^/]+/(compacted-changelog-[^/$]+\\$(\\d+)-(\\d{1,9}))(?:-(\\d{1,18})-(\\d{1,9}))?\\.cc-(\\w+)");

    public static Optional<PackedChangelog> of(String path)
    {
        if (!path.contains("/compacted-changelog-")) {
            return Optional.empty();
        }
        Matcher name = NAME.matcher(path);
        if (!name.matches()) {
            return Optional.empty();
        }
        String container = "%sbucket-%s/%s.cc-%s".formatted(name.group(1), name.group(3), name.group(2), name.group(7));
        boolean first = name.group(5) == null;
        return Optional.of(new PackedChangelog(
                container, first ? 0 : Long.parseLong(name.group(5)), Integer.parseInt(name.group(first ? 4 : 6)), FileFormat.named(name.group(7))));
    }

    TrinoInputFile read(Storage storage)
    {
        TrinoInputFile file = storage.inputFile(container);
        try (TrinoInput input = file.newInput()) {
            checkArgument(offset + length <= file.length(), "it is shorter than the changelog that it should hold");
            return new MemoryInputFile(file.location(), input.readFully(offset, length));
        }
        catch (IOException | RuntimeException e) {
            throw FileErrors.reading(file.location(), e);
        }
    }
}
