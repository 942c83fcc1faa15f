package dev.tidemark.reader.aggregate;

import org.jspecify.annotations.Nullable;

/**
 * The state of a function whose result grows, in a form that is changed in place. A native value would have to be copied for each record.
 */
interface OpenState
{
    /**
     * The state that adding this one's value to the input would give. It takes time by the size of the input, and uses this state up.
     */
    @Nullable
    Object addBefore(@Nullable Object input);

    Object toValue();

    /**
     * An estimate, which takes no time to make.
     */
    long retainedBytes();
}
