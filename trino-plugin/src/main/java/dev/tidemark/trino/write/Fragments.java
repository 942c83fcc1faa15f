package dev.tidemark.trino.write;

import dev.tidemark.Internal;
import dev.tidemark.writer.commit.CommitMessage;
import io.airlift.slice.Slice;

import java.util.Collection;
import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.airlift.slice.Slices.wrappedBuffer;

/**
 * Carries what workers have prepared to the coordinator.
 */
@Internal
public final class Fragments
{
    private Fragments() {}

    public static Collection<Slice> encode(List<CommitMessage> messages)
    {
        return messages.stream().map(message -> wrappedBuffer(CommitMessage.toBytes(List.of(message)))).collect(toImmutableList());
    }

    public static List<CommitMessage> decode(Collection<Slice> fragments)
    {
        return fragments.stream().flatMap(fragment -> CommitMessage.fromBytes(fragment.getBytes()).stream()).collect(toImmutableList());
    }
}
