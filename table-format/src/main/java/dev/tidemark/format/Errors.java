package dev.tidemark.format;

import com.google.errorprone.annotations.FormatMethod;
import dev.tidemark.Internal;
import io.trino.spi.ErrorCodeSupplier;
import io.trino.spi.TrinoException;
import org.jspecify.annotations.Nullable;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * Makes the errors that users see. A message names the table or file, the cause and the way out.
 */
@Internal
public final class Errors
{
    private Errors() {}

    @FormatMethod
    public static TrinoException error(ErrorCodeSupplier code, String message, @Nullable Object... arguments)
    {
        return new TrinoException(code, message.formatted(arguments));
    }

    @FormatMethod
    public static TrinoException error(ErrorCodeSupplier code, @Nullable Throwable cause, String message, @Nullable Object... arguments)
    {
        return new TrinoException(code, message.formatted(arguments), cause);
    }

    @FormatMethod
    public static TrinoException unsupported(String message, @Nullable Object... arguments)
    {
        return error(NOT_SUPPORTED, message, arguments);
    }
}
