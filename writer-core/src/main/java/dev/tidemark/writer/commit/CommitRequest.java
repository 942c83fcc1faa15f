package dev.tidemark.writer.commit;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.snapshot.Authorship;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * The messages to commit together, and how. It becomes one snapshot of data, and perhaps further snapshots of compactions.
 *
 * @param identifier must grow from one commit of a user to the next. If the user has committed this identifier or a higher one, the request is skipped.
 * @param overwrite picks the partitions whose present files are all removed, whoever wrote them
 * @param properties stored in the first snapshot of the commit
 * @param precondition sees the snapshot that each attempt builds on, and throws to stop the commit
 * @param evenIfEmpty whether to make a snapshot when no file changes
 */
@Api
public record CommitRequest(
        long identifier,
        List<CommitMessage> messages,
        Optional<Predicate<BinaryRow>> overwrite,
        OptionalLong watermark,
        Map<String, String> properties,
        Optional<Operation> operation,
        Consumer<TableFiles> precondition,
        boolean evenIfEmpty)
{
    /**
     * The identifier of a user's only commit.
     */
    public static final long BATCH = Long.MAX_VALUE;

    public CommitRequest
    {
        messages = ImmutableList.copyOf(messages);
        properties = ImmutableMap.copyOf(properties);
    }

    public static CommitRequest of(List<CommitMessage> messages)
    {
        return of(BATCH, messages);
    }

    public static CommitRequest of(long identifier, List<CommitMessage> messages)
    {
        return new CommitRequest(identifier, messages, Optional.empty(), OptionalLong.empty(), Map.of(), Optional.empty(), _ -> {}, false);
    }

    public static CommitRequest truncate()
    {
        return of(List.of()).overwriting(_ -> true).as(Operation.TRUNCATE);
    }

    public CommitRequest overwriting(Predicate<BinaryRow> partitions)
    {
        return new CommitRequest(identifier, messages, Optional.of(partitions), watermark, properties, operation, precondition, evenIfEmpty);
    }

    /**
     * Overwrites the partitions that get rows, or the whole of a table that has none.
     */
    public CommitRequest overwritingWrittenPartitions()
    {
        Set<BinaryRow> written = messages.stream().filter(message -> !message.data().added().isEmpty()).map(message -> message.bucket().partition())
                .collect(toImmutableSet());
        return overwriting(partition -> partition.arity() == 0 || written.contains(partition));
    }

    public CommitRequest withWatermark(OptionalLong newWatermark)
    {
        return new CommitRequest(identifier, messages, overwrite, newWatermark, properties, operation, precondition, evenIfEmpty);
    }

    public CommitRequest withProperties(Map<String, String> newProperties)
    {
        return new CommitRequest(identifier, messages, overwrite, watermark, newProperties, operation, precondition, evenIfEmpty);
    }

    /**
     * Adds the author to the properties. Unlike the others, it is stored in every snapshot of the commit.
     */
    @Internal
    public CommitRequest by(Authorship author)
    {
        return withProperties(ImmutableMap.<String, String>builder().putAll(properties).putAll(author.toProperties()).buildKeepingLast());
    }

    public CommitRequest as(Operation newOperation)
    {
        return new CommitRequest(identifier, messages, overwrite, watermark, properties, Optional.of(newOperation), precondition, evenIfEmpty);
    }

    public CommitRequest onlyIf(Consumer<TableFiles> check)
    {
        return new CommitRequest(identifier, messages, overwrite, watermark, properties, operation, precondition.andThen(check), evenIfEmpty);
    }

    public CommitRequest alsoIfEmpty()
    {
        return new CommitRequest(identifier, messages, overwrite, watermark, properties, operation, precondition, true);
    }

    /**
     * The statement behind a commit. Paimon cannot read a snapshot with any other value.
     */
    public enum Operation
    {
        WRITE,
        OVERWRITE,
        DELETE,
        TRUNCATE,
        UPDATE,
        MERGE,
        CREATE_TABLE_AS_SELECT,
        REPLACE_TABLE_AS_SELECT,
        CREATE_OR_REPLACE_TABLE_AS_SELECT,
    }
}
