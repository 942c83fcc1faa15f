package dev.tidemark.format.io;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.tidemark.Api;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;

/**
 * Opaque bytes that compare by content.
 */
@Api
public final class Bytes
{
    private final byte[] bytes;

    private Bytes(byte[] bytes)
    {
        this.bytes = bytes;
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static Bytes copyOf(byte[] bytes)
    {
        return new Bytes(bytes.clone());
    }

    @JsonValue
    public byte[] toByteArray()
    {
        return bytes.clone();
    }

    public int length()
    {
        return bytes.length;
    }

    @Override
    public boolean equals(@Nullable Object other)
    {
        return other instanceof Bytes that && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode()
    {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString()
    {
        return bytes.length + " bytes";
    }
}
