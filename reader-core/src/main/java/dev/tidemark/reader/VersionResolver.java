package dev.tidemark.reader;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.schema.OptionKey;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.TableState.OtherBranch;
import dev.tidemark.reader.lineage.Lineage;
import dev.tidemark.reader.lineage.PastCommits;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;

/**
 * Pins a version. A past state has the columns and the options of its own time, so that a later ALTER never changes it.
 */
final class VersionResolver
{
    private final Table table;
    private final Timeline timeline;
    private final Lineage lineage;

    VersionResolver(Table table)
    {
        this.table = table;
        this.timeline = new Timeline(table);
        this.lineage = new Lineage(table);
    }

    TableState resolve(Version version)
    {
        TableState state = switch (version) {
            case Version.Latest _ -> latest();
            case Version.AtSnapshot(long id) -> at(PastCommits.of(table).findReadable(id).orElseThrow(() -> timeline.noSuchSnapshot(id)));
            case Version.AtTag(String name) -> at(table.tags().find(name).orElseThrow(() -> timeline.noSuchTag(name)).snapshot());
            case Version.AtInstant(Instant instant) -> at(instant).orElseThrow(() -> timeline.beforeFirstCommit(instant));
        };
        ReadSupport.check(table, state.schema());
        if (!(version instanceof Version.Latest)) {
            ReadSupport.checkPastIsReadable(table, table.schemas().latest());
        }
        return new TableState(table, ReadSupport.withUnreadableColumnsMarked(state.schema()), state.snapshot(), otherBranch(state, version), state.replay(), 0);
    }

    private TableState latest()
    {
        // In this order the schema is at least as new as any file of the snapshot
        Optional<Snapshot> snapshot = table.snapshots().latest();
        TableSchema schema = table.schemas().latestFor(snapshot);
        if (snapshot.isPresent() && snapshot.get().schemaId() > schema.id()) {
            throw Storage.missing(table.schemas().path(snapshot.get().schemaId()), null);
        }
        return new TableState(table, snapshot.map(latest -> lineage.schemaFor(latest, schema)).orElse(schema), snapshot);
    }

    private TableState at(Snapshot snapshot)
    {
        return new TableState(table, table.schemas().get(snapshot.schemaId()), Optional.of(snapshot));
    }

    private Optional<TableState> at(Instant instant)
    {
        return timeline.commitAt(instant).map(commit -> {
            TableSchema schema = schemaAt(commit, instant);
            if (timeline.isReadable(commit)) {
                return new TableState(table, schema, Optional.of(commit));
            }
            RebuildRules.obstacle(schema).ifPresent(reason -> {
                throw timeline.unknownInstant(instant, "snapshot %s has expired, and %s".formatted(commit.id(), reason));
            });
            TableState.Replay replay = RebuildRules.start(timeline, commit.id())
                    .orElseThrow(() -> timeline.unknownInstant(instant, "snapshot %s has expired, and the changelog does not reach back to a tag"
                            .formatted(commit.id())));
            return new TableState(table, schema, Optional.of(commit), Optional.empty(), Optional.of(replay), 0);
        });
    }

    // An ALTER makes no snapshot. Whatever the clocks say, it came between the commits whose schema ids enclose it.
    private TableSchema schemaAt(Snapshot commit, Instant instant)
    {
        long newest = timeline.commit(commit.id() + 1).map(Snapshot::schemaId).orElseGet(() -> table.schemas().latest().id());
        for (long id = newest; id > commit.schemaId(); id--) {
            TableSchema schema = table.schemas().get(id);
            if (schema.timeMillis() > 0 && !Instant.ofEpochMilli(schema.timeMillis()).isAfter(instant) && lineage.appliesTo(schema, commit)) {
                return schema;
            }
        }
        return table.schemas().get(commit.schemaId());
    }

    private Optional<OtherBranch> otherBranch(TableState state, Version version)
    {
        boolean preferred = OptionKeys.SCAN_PRIMARY_BRANCH.get(state.schema()).filter(name -> !name.isBlank()).isPresent();
        OptionKey<Optional<String>> key = preferred ? OptionKeys.SCAN_PRIMARY_BRANCH : OptionKeys.SCAN_FALLBACK_BRANCH;
        String option = key.key();
        return key.get(state.schema()).filter(name -> !name.isBlank() && !name.equals(table.branch())).map(name -> {
            Table branch = table.onBranch(name);
            if (!branch.schemas().exist()) {
                throw error(
                        PAIMON_VERSION_NOT_FOUND, "Table %s has '%s' = '%s', but there is no such branch. Create it or remove the option", table, option, name);
            }
            VersionResolver resolver = new VersionResolver(branch);
            TableState other = (switch (version) {
                case Version.Latest _ -> Optional.of(resolver.latest());
                case Version.AtInstant(Instant instant) -> resolver.at(instant);
                case Version.AtSnapshot _, Version.AtTag _ -> resolver.at(state.snapshot().orElseThrow().time());
            }).orElseGet(() -> new TableState(branch, state.schema(), Optional.empty()));
            ReadSupport.check(branch, other.schema());
            if (other.replay().isPresent()) {
                throw resolver.timeline.noSuchSnapshot(other.snapshot().orElseThrow().id());
            }
            if (!columns(other.schema()).equals(columns(state.schema())) || !other.schema().partitionKeys().equals(state.schema().partitionKeys())) {
                throw unsupported(
                        "Cannot read table %s: branch '%s', which '%s' names, has other columns or partition keys. Alter both alike", table, name, option);
            }
            return new OtherBranch(name, preferred, ReadSupport.withUnreadableColumnsMarked(other.schema()), other.snapshot());
        });
    }

    private static List<Field> columns(TableSchema schema)
    {
        return schema.fields().stream().map(field -> new Field(field.id(), field.name(), field.type().withNullable(true))).toList();
    }
}
