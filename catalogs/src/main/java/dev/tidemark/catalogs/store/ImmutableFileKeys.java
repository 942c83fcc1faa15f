package dev.tidemark.catalogs.store;

import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoInputFile;
import io.trino.filesystem.cache.CacheKeyProvider;

import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Lets the file cache keep only files that cannot change: those that Paimon names after a random UUID. Snapshots, hints,
 * tags and schemas reuse their names, and neither their length nor a modification time in seconds tells two versions apart.
 */
final class ImmutableFileKeys
        implements CacheKeyProvider
{
    // Users choose the names of tags, consumers and views, and may well choose a UUID
    private static final Pattern RANDOM_NAME = Pattern.compile("(?!tag-|consumer-|view-|\\.).*\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}.*");

    @Override
    public Optional<String> getCacheKey(TrinoInputFile file)
    {
        return Optional.of(file.location()).filter(location -> RANDOM_NAME.matcher(location.fileName()).matches()).map(Location::toString);
    }
}
