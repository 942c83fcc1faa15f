package dev.tidemark.reader.history;

import com.google.common.primitives.Longs;
import dev.tidemark.Api;
import dev.tidemark.format.Table;
import dev.tidemark.reader.Version;
import io.trino.spi.TrinoException;

import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;

/**
 * Reads a version that is given as text: a snapshot id, a tag, an instant or {@code latest}.
 */
@Api
public final class VersionNames
{
    private static final String SNAPSHOT = "snapshot:";
    private static final String TAG = "tag:";
    private static final String TIME = "time:";
    private static final String LATEST = "latest";

    private VersionNames() {}

    /**
     * The prefix {@code snapshot:}, {@code tag:} or {@code time:} is needed only where a tag's name is also a number or a time.
     * A tag named {@code latest} wins over the latest state, which is then {@code snapshot:latest}.
     *
     * @param instants parses a time, and throws a {@code TrinoException} for text that is not one
     */
    public static Version parse(Table table, String text, Function<String, Instant> instants)
    {
        if (text.startsWith(TAG)) {
            return new Version.AtTag(text.substring(TAG.length()));
        }
        if (text.startsWith(TIME)) {
            return new Version.AtInstant(instants.apply(text.substring(TIME.length())));
        }
        if (text.equals(SNAPSHOT + LATEST) || (text.equals(LATEST) && table.tags().find(LATEST).isEmpty())) {
            return Version.LATEST;
        }
        if (text.startsWith(SNAPSHOT)) {
            return snapshot(text.substring(SNAPSHOT.length()))
                    .orElseThrow(() -> error(INVALID_FUNCTION_ARGUMENT, "Version '%s' is not a snapshot id", text));
        }
        boolean isTag = table.tags().find(text).isPresent();
        Optional<Version> other = snapshot(text);
        if (other.isEmpty()) {
            try {
                other = Optional.of(new Version.AtInstant(instants.apply(text)));
            }
            catch (TrinoException e) {
                // Text that starts like a date is meant as a time, and the reason why it is not one is the better error
                if (!isTag && text.matches("\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:.*")) {
                    throw e;
                }
            }
        }
        if (other.isEmpty()) {
            return new Version.AtTag(text);
        }
        if (!isTag) {
            return other.get();
        }
        if (other.get() instanceof Version.AtSnapshot(long id) && !table.snapshots().exists(id)) {
            return new Version.AtTag(text);
        }
        throw new TrinoException(INVALID_FUNCTION_ARGUMENT, "Version '%1$s' of table %2$s is ambiguous: write 'tag:%1$s' or '%3$s%1$s'"
                .formatted(text, table, other.get() instanceof Version.AtSnapshot ? SNAPSHOT : TIME));
    }

    private static Optional<Version> snapshot(String text)
    {
        return Optional.ofNullable(Longs.tryParse(text.strip())).map(Version.AtSnapshot::new);
    }
}
