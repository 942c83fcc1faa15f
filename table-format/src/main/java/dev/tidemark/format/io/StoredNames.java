package dev.tidemark.format.io;

import dev.tidemark.Internal;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.AMBIGUOUS_NAME;

/**
 * Matches a name from SQL, which has lost its case, with the names in a store, which have not.
 */
@Internal
public final class StoredNames
{
    private StoredNames() {}

    /**
     * The exact name if it is stored, else the only one that differs by case.
     */
    public static Optional<String> resolve(String kind, String name, Collection<String> stored)
    {
        if (stored.contains(name)) {
            return Optional.of(name);
        }
        String folded = name.toLowerCase(Locale.ENGLISH);
        List<String> matches = stored.stream().filter(candidate -> candidate.toLowerCase(Locale.ENGLISH).equals(folded)).toList();
        if (matches.size() > 1) {
            throw error(AMBIGUOUS_NAME, "The %s name '%s' is ambiguous: %s differ only by case. Rename all but one", kind, name, matches);
        }
        return matches.stream().findFirst();
    }
}
