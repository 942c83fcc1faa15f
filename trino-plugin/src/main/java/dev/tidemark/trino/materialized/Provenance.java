package dev.tidemark.trino.materialized;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.UpkeepChain;
import dev.tidemark.reader.TableState;
import dev.tidemark.trino.catalog.RelationName;
import io.airlift.json.JsonCodec;
import io.airlift.json.JsonCodecFactory;
import io.trino.spi.connector.SchemaTableName;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static java.util.Objects.requireNonNull;

/**
 * What the rows of a refresh were made from. It is a property of the snapshot that has those rows, so the two are committed together.
 * The sources of a materialized view beneath are among this one's.
 *
 * @param definition the id of the {@link StoredDefinition}
 * @param started no source was read before this
 * @param complete whether the rows depend on nothing but these tables and views
 */
@Internal
public record Provenance(String definition, Instant started, boolean complete, List<SourceTable> tables, List<SourceView> views)
{
    private static final String PROPERTY = "tidemark.refresh";
    private static final JsonCodec<Provenance> CODEC = new JsonCodecFactory().jsonCodec(Provenance.class);

    public Provenance
    {
        requireNonNull(definition, "definition is null");
        requireNonNull(started, "started is null");
        tables = ImmutableList.copyOf(tables);
        views = ImmutableList.copyOf(views);
    }

    /**
     * Empty unless the rows of this state are those of a refresh under its own definition.
     */
    static Optional<Provenance> of(TableState storage)
    {
        Table table = storage.table();
        Optional<Snapshot> commit = storage.snapshot();
        while (commit.filter(UpkeepChain::isUpkeep).isPresent()) {
            commit = table.snapshots().find(commit.orElseThrow().id() - 1);
        }
        String definition = StoredDefinition.read(RelationName.toSchemaTableName(table.name()), storage.schema()).id();
        return commit.filter(last -> last.commitKind() == CommitKind.OVERWRITE && last.properties().containsKey(PROPERTY))
                .map(last -> Storage.decode(table.snapshots().path(last.id()), () -> CODEC.fromJson(last.properties().get(PROPERTY))))
                .filter(found -> found.definition().equals(definition));
    }

    Map<String, String> toProperties()
    {
        return Map.of(PROPERTY, CODEC.toJson(this));
    }

    /**
     * @param name as the query has it, with any suffix
     * @param branches the one that was read, and then any that supplies some of its partitions. Empty for a version that no commit moves.
     */
    public record SourceTable(SchemaTableName name, Optional<AsOf> asOf, String receipt, boolean readOptimized, List<SourceBranch> branches) {}

    public record SourceView(SchemaTableName name, String fingerprint) {}
}
