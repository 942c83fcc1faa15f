package dev.tidemark.format.file;

import dev.tidemark.Internal;
import io.trino.spi.TrinoException;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.util.Locale.ENGLISH;

/**
 * How a new file is compressed.
 *
 * @param name as the table spells it
 */
@Internal
public record Compression(String name, int zstdLevel)
{
    public Compression
    {
        name = name.strip().toLowerCase(ENGLISH);
    }

    public TrinoException unsupported(FileFormat format, String supported)
    {
        return error(NOT_SUPPORTED, "Writing %s with compression '%s' is not supported; set 'file.compression' to %s", format.suffix(), name, supported);
    }
}
