package dev.tidemark.reader.keys;

/**
 * Rows {@code [from, to)} of a batch of keys; never empty.
 */
public record KeySpan(Keys keys, int from, int to)
{
    public int size()
    {
        return to - from;
    }
}
