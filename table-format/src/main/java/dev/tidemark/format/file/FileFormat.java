package dev.tidemark.format.file;

import dev.tidemark.Internal;
import io.trino.spi.TrinoException;

import java.util.Arrays;
import java.util.Optional;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.util.Locale.ENGLISH;

@Internal
public enum FileFormat
{
    PARQUET,
    ORC,
    AVRO;

    /**
     * The format that an option such as {@code file.format} names.
     */
    public static FileFormat named(String name)
    {
        return find(name).orElseThrow(() -> new TrinoException(NOT_SUPPORTED, "File format '%s' is not supported; use parquet, orc or avro".formatted(name)));
    }

    /**
     * The format of a data file, which only its suffix tells.
     */
    public static FileFormat ofFile(String path)
    {
        String name = path.substring(path.lastIndexOf('/') + 1);
        return find(name.substring(name.lastIndexOf('.') + 1)).orElseThrow(() -> new TrinoException(
                NOT_SUPPORTED,
                "File format '%s' of %s is not supported; rewrite the table as parquet, orc or avro".formatted(name.substring(name.indexOf('.') + 1), path)));
    }

    public String suffix()
    {
        return name().toLowerCase(ENGLISH);
    }

    private static Optional<FileFormat> find(String name)
    {
        return Arrays.stream(values()).filter(format -> format.name().equalsIgnoreCase(name)).findFirst();
    }
}
