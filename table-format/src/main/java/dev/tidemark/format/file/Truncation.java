package dev.tidemark.format.file;

import dev.tidemark.Internal;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;

import java.util.Optional;

import static io.airlift.slice.SliceUtf8.offsetOfCodePoint;
import static io.airlift.slice.Slices.utf8Slice;
import static java.lang.Character.MAX_CODE_POINT;
import static java.lang.Character.MAX_SURROGATE;
import static java.lang.Character.MIN_SURROGATE;

/**
 * Shortens the bounds of text and bytes so that they still enclose the same values. Text counts in code points.
 */
@Internal
public final class Truncation
{
    private Truncation() {}

    public static Slice lowerBound(Slice value, int length, boolean text)
    {
        return value.slice(0, prefixBytes(value, length, text));
    }

    /**
     * Empty if every unit of the prefix is already the greatest.
     */
    public static Optional<Slice> upperBound(Slice value, int length, boolean text)
    {
        int prefixBytes = prefixBytes(value, length, text);
        if (prefixBytes == value.length()) {
            return Optional.of(value);
        }
        Slice prefix = value.slice(0, prefixBytes);
        return text ? raiseText(prefix) : raiseBytes(prefix);
    }

    private static int prefixBytes(Slice value, int length, boolean text)
    {
        if (value.length() <= length) {
            return value.length();
        }
        int end = text ? offsetOfCodePoint(value, length) : length;
        return end < 0 ? value.length() : Math.min(end, value.length());
    }

    private static Optional<Slice> raiseBytes(Slice prefix)
    {
        byte[] bytes = prefix.getBytes();
        for (int last = bytes.length - 1; last >= 0; last--) {
            bytes[last]++;
            if (bytes[last] != 0) {
                return Optional.of(Slices.wrappedBuffer(bytes, 0, last + 1));
            }
        }
        return Optional.empty();
    }

    private static Optional<Slice> raiseText(Slice prefix)
    {
        String decoded = prefix.toStringUtf8();
        if (!utf8Slice(decoded).equals(prefix)) {
            return raiseBytes(prefix);
        }
        int[] codePoints = decoded.codePoints().toArray();
        for (int last = codePoints.length - 1; last >= 0; last--) {
            if (codePoints[last] < MAX_CODE_POINT) {
                codePoints[last] = codePoints[last] + 1 == MIN_SURROGATE ? MAX_SURROGATE + 1 : codePoints[last] + 1;
                return Optional.of(utf8Slice(new String(codePoints, 0, last + 1)));
            }
        }
        return Optional.empty();
    }
}
