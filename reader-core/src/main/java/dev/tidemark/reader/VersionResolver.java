package dev.tidemark.reader;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.schema.OptionKey;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.TableState.OtherBranch;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.lineage.Lineage;
import dev.tidemark.reader.lineage.PastCommits;
import io.trino.spi.TrinoException;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;

/**
 * Pins a version. A past state has the columns and the options of its own time, so that a later ALTER never changes it.
 */
final class VersionResolver
{
    private static final int MAX_RETRIES = 20;

    private final Table table;
    private final Timeline timeline;
    private final Lineage lineage;
    private int retries;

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
            case Version.AtSnapshot(long id) -> at(id);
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

    private TableState at(long id)
    {
        Optional<Snapshot> kept = PastCommits.of(table).findReadable(id);
        boolean staying = kept.isPresent() && (Archive.retention(table, table.schemas().latest()).isEmpty()
                || !ArchivedStates.mayExpireSoon(kept.get(), table.schemas().latest()));
        Optional<TableState> archived = staying ? Optional.empty() : withArchive(archive -> archive.flatMap(states -> states.atSnapshot(id, kept)));
        return archived.or(() -> kept.map(this::at)).orElseThrow(() -> timeline.noSuchSnapshot(id));
    }

    Optional<TableState> at(Instant instant)
    {
        Function<Snapshot, TableState> unarchived = commit -> at(commit, instant);
        return withArchive(archive -> archive.isPresent() ? archive.get().at(instant, unarchived) : timeline.commitAt(instant).map(unarchived));
    }

    // A commit that vanishes during the search has been archived meanwhile
    private Optional<TableState> withArchive(Function<Optional<ArchivedStates>, Optional<TableState>> search)
    {
        while (true) {
            Optional<Seam> seam = Seam.of(table);
            try {
                return search.apply(seam.map(found -> new ArchivedStates(found, timeline)));
            }
            catch (TrinoException e) {
                boolean vanished = Storage.isMissingFile(e) || e.getErrorCode().equals(PAIMON_VERSION_NOT_FOUND.toErrorCode());
                if (!vanished || ++retries > MAX_RETRIES || Archive.isCurrent(table, seam.map(Seam::archive))) {
                    throw e;
                }
            }
        }
    }

    private TableState at(Snapshot commit, Instant instant)
    {
        TableSchema schema = new SchemasInForce(table, lineage).at(commit, instant);
        return new TableState(table, schema, Optional.of(commit), Optional.empty(), RebuildRules.replayOf(timeline, commit, schema, instant), 0);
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
