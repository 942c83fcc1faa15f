package dev.tidemark.format.io;

import java.io.IOException;

import static java.util.Objects.requireNonNullElse;

/**
 * An exclusive create failed before the file could exist, and no request that could still create it is under way.
 */
final class NotCreatedException
        extends IOException
{
    NotCreatedException(Exception cause)
    {
        super(requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName()), cause);
    }
}
