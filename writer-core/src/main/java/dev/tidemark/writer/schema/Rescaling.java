package dev.tidemark.writer.schema;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitResult;

import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Changes the option {@code bucket} in the same step as the files that were rewritten for it. The new schema is written first, and
 * takes effect with the snapshot that holds those files. If the process dies in between, Tidemark goes on with the old number.
 * One instance serves all attempts at one rescale.
 */
@Internal
public final class Rescaling
{
    private final Table table;
    private final Clock clock;
    private final TableSchema current;
    private final TableSchema rescaled;
    private final List<SchemaChange> change;
    private final boolean staged;

    public Rescaling(Table table, int bucketCount, Clock clock)
    {
        this.table = table;
        this.clock = clock;
        this.change = List.of(new SchemaChange.SetOption(OptionKeys.BUCKET.key(), Optional.of(String.valueOf(bucketCount))));
        TableSchema newest = table.schemas().get(table.schemas().ids().getLast());
        this.current = table.schemas().latest();
        this.staged = current.bucketCount() != bucketCount;
        this.rescaled = staged ? SchemaChanges.apply(current, change, true).restoredAfter(newest, clock.millis()) : current;
    }

    /**
     * @param committers gives the committer for a schema, and the same one on every attempt
     */
    public CommitResult commit(CommitRequest request, Function<TableSchema, Function<CommitRequest, CommitResult>> committers)
    {
        if (!staged) {
            return committers.apply(current).apply(request);
        }
        // Without files there is only the option to change. A catalog that writes the schema files itself cannot hold one back.
        if (request.overwrite().isEmpty() || table.authority().versionKeeper().isPresent()) {
            SchemaChanges schemas = new SchemaChanges(table, clock);
            TableSchema altered = schemas.alter(change);
            SchemaChange undo = new SchemaChange.SetOption(OptionKeys.BUCKET.key(), current.options().get(OptionKeys.BUCKET.key()));
            return StagedSchemas.commitOrUndo(() -> committers.apply(altered).apply(request), () -> schemas.alter(List.of(undo)));
        }
        return StagedSchemas.commit(table, current, rescaled, table.schemas()::createStaged, request.alsoIfEmpty(), committers.apply(rescaled), clock);
    }
}
