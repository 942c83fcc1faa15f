package dev.tidemark.ingest.event;

import com.google.common.base.CharMatcher;
import com.google.errorprone.annotations.FormatMethod;
import dev.tidemark.Api;
import dev.tidemark.Internal;
import io.trino.spi.TrinoException;
import org.jspecify.annotations.Nullable;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_RECORD;

/**
 * One event is at fault, and the load could go on without it.
 */
@Api
public final class BadEventException
        extends TrinoException
{
    private static final int MAX_QUOTED_LENGTH = 80;

    public BadEventException(String message)
    {
        this(message, null);
    }

    public BadEventException(String message, @Nullable Throwable cause)
    {
        super(PAIMON_INVALID_RECORD, message, cause);
    }

    @Internal
    @FormatMethod
    public static BadEventException badEvent(String message, @Nullable Object... arguments)
    {
        return new BadEventException(message.formatted(arguments));
    }

    /**
     * Text from an event, made short and safe for a terminal.
     */
    public static String quote(Object value)
    {
        String text = value instanceof byte[] bytes ? bytes.length + " bytes" : value.toString();
        String shown = text.length() > MAX_QUOTED_LENGTH ? text.substring(0, MAX_QUOTED_LENGTH) + "..." : text;
        return "'" + CharMatcher.javaIsoControl().replaceFrom(shown, '?') + "'";
    }

    /**
     * The same fault, seen from further out: in a field, or at a line of a file.
     */
    public BadEventException at(String place)
    {
        return new BadEventException(place + ": " + getRawMessage(), this);
    }
}
