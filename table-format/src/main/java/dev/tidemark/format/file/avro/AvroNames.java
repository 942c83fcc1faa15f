package dev.tidemark.format.file.avro;

import dev.tidemark.Internal;

import java.util.regex.Pattern;

/**
 * The names that Paimon's Avro library accepts for a field.
 */
@Internal
public final class AvroNames
{
    private static final Pattern VALID = Pattern.compile("[\\p{L}_][\\p{L}\\p{Nd}_]*");

    private AvroNames() {}

    public static boolean isValid(String name)
    {
        return VALID.matcher(name).matches();
    }
}
