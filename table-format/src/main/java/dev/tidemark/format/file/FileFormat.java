package dev.tidemark.format.file;

import dev.tidemark.Internal;

import java.util.Arrays;
import java.util.Optional;

import static dev.tidemark.format.Errors.unsupported;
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
        return find(name).orElseThrow(() -> unsupported("File format '%s' is not supported; use parquet, orc or avro", name));
    }

    /**
     * The format of a data file, which only its suffix tells.
     */
    public static FileFormat ofFile(String path)
    {
        String name = path.substring(path.lastIndexOf('/') + 1);
        return find(name.substring(name.lastIndexOf('.') + 1)).orElseThrow(() -> unsupported(
                "File format '%s' of %s is not supported; rewrite the table as parquet, orc or avro", name.substring(name.indexOf('.') + 1), path));
    }

    public static boolean isKnown(String path)
    {
        return find(path.substring(path.lastIndexOf('.') + 1)).isPresent();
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
