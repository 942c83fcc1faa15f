package dev.tidemark.trino.catalog;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.trino.config.PaimonConfig;
import dev.tidemark.trino.config.PaimonSessionProperties;
import dev.tidemark.trino.config.PaimonSessionProperties.Pin;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.trino.handle.TableReference;
import dev.tidemark.trino.handle.UnreadableTableHandle;
import io.airlift.slice.Slice;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.TableNotFoundException;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

import static dev.tidemark.trino.catalog.RelationName.toTableName;
import static io.trino.spi.StandardErrorCode.AMBIGUOUS_NAME;
import static io.trino.spi.StandardErrorCode.BRANCH_NOT_FOUND;
import static io.trino.spi.StandardErrorCode.INVALID_ARGUMENTS;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.StandardErrorCode.PERMISSION_DENIED;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

/**
 * The tables of one transaction. A version of a table is resolved once, so every mention of it sees the same snapshot.
 */
@Internal
public final class Tables
{
    private static final String READ_OPTIMIZED_SUFFIX = "ro";

    private final Catalog catalog;
    private final PaimonConfig config;
    private final Map<SchemaTableName, Table> tables = new ConcurrentHashMap<>();
    private final Map<StateKey, TableState> states = new ConcurrentHashMap<>();
    private final Map<String, ConnectorSession> querySessions = new ConcurrentHashMap<>();

    Tables(Catalog catalog, PaimonConfig config)
    {
        this.catalog = requireNonNull(catalog, "catalog is null");
        this.config = requireNonNull(config, "config is null");
    }

    public Catalog catalog()
    {
        return catalog;
    }

    /**
     * The table or branch that a name refers to, whatever its suffix.
     */
    public Optional<Table> find(RelationName name)
    {
        return Optional.ofNullable(tables.computeIfAbsent(name.table(), table -> catalog.findTable(toTableName(table)).orElse(null)))
                .map(table -> name.branch().map(branch -> branch(table, branch)).orElse(table));
    }

    public Table get(SchemaTableName name)
    {
        return RelationName.parse(name)
                .filter(relation -> relation.suffix().isEmpty())
                .flatMap(this::find)
                .orElseThrow(() -> new TableNotFoundException(name));
    }

    public void beginQuery(ConnectorSession session)
    {
        querySessions.put(session.getQueryId(), session);
    }

    /**
     * The version that the query reads wherever it names none.
     */
    public Optional<Version> pin(ConnectorSession session)
    {
        return PaimonSessionProperties.pin(querySession(session)).map(Pin::version);
    }

    /**
     * The state to which the session is pinned, or else the latest.
     */
    public TableState state(ConnectorSession session, Table table)
    {
        return state(session, table, pin(session).orElse(Version.LATEST));
    }

    public TableState state(ConnectorSession session, Table table, Version version)
    {
        // A later commit could still change the answer. Trino checks this for AS OF, but not for session properties and functions.
        if (version instanceof Version.AtInstant(Instant instant) && instant.isAfter(session.getStart())) {
            throw new TrinoException(INVALID_ARGUMENTS, "Cannot read table '%s' as of %s: that time is not in the past".formatted(table.name(), instant));
        }
        return states.computeIfAbsent(new StateKey(table.location(), table.branch(), version), _ -> TableState.resolve(table, version));
    }

    public TableState state(TableReference reference)
    {
        return reference.state().on(table(reference));
    }

    public Optional<ConnectorTableHandle> handle(ConnectorSession session, SchemaTableName name, Optional<ConnectorTableVersion> version)
    {
        Optional<RelationName> parsed = RelationName.parse(name).filter(relation -> relation.suffix().stream().allMatch(READ_OPTIMIZED_SUFFIX::equals));
        if (parsed.isEmpty()) {
            return Optional.empty();
        }
        RelationName relation = parsed.orElseThrow();
        if (!relation.table().equals(name) && !config.isSuffixedTablesEnabled()) {
            throw new TrinoException(
                    PERMISSION_DENIED,
                    "The name '%s' is turned off by paimon.suffixed-tables.enabled. Use FOR VERSION AS OF 'branch', or the session property read_optimized."
                            .formatted(name));
        }
        boolean readOptimized = relation.suffix().isPresent() || PaimonSessionProperties.isReadOptimized(querySession(session));
        return find(relation).map(table -> {
            try {
                return PaimonTableHandle.of(
                        name, version.map(explicit -> state(session, table, explicit)).orElseGet(() -> state(session, table)), new Scan.Rows(readOptimized));
            }
            catch (TrinoException e) {
                if (version.isPresent() || pin(session).isPresent()) {
                    throw e;
                }
                return new UnreadableTableHandle(name, e);
            }
        });
    }

    /**
     * Refuses a change to the warehouse where the catalog or the session does not allow one.
     */
    public void checkWritable(ConnectorSession session)
    {
        if (config.isReadOnly()) {
            throw new TrinoException(PERMISSION_DENIED, "Cannot write: the catalog is read-only (paimon.read-only)");
        }
        PaimonSessionProperties.pin(session).ifPresent(pin -> {
            throw new TrinoException(NOT_SUPPORTED, "Cannot write while the session is pinned to the past by %s. Reset that property first."
                    .formatted(pin.property()));
        });
    }

    /**
     * The table behind a handle, for a statement that changes it.
     */
    public Table forWrite(ConnectorSession session, PaimonTableHandle handle)
    {
        return forWrite(session, handle.name()).onBranch(handle.table().branch());
    }

    public Table forWrite(ConnectorSession session, SchemaTableName name)
    {
        checkWritable(session);
        if (RelationName.parse(name).flatMap(RelationName::suffix).isPresent()) {
            throw new TrinoException(NOT_SUPPORTED, "Cannot change '%s': it is a system table".formatted(name));
        }
        return get(name);
    }

    /**
     * The name to drop or rename, which a branch must not stand in for.
     */
    public TableName wholeTable(ConnectorSession session, SchemaTableName name)
    {
        if (RelationName.parse(name).flatMap(RelationName::branch).isPresent()) {
            throw new TrinoException(NOT_SUPPORTED, "'%s' is a branch, not a table. Use DROP BRANCH or CREATE BRANCH.".formatted(name));
        }
        return forWrite(session, name).name();
    }

    /**
     * The table as the catalog gave it, which may take part in its commits.
     */
    public Table table(TableReference reference)
    {
        return get(RelationName.toSchemaTableName(reference.name())).onBranch(reference.branch());
    }

    /**
     * Lets the rest of the transaction see what it has changed.
     */
    public void forget()
    {
        tables.clear();
        states.clear();
    }

    /**
     * Trino analyzes the body of a view in a session that has lost its properties, so a pin would stop at each view.
     */
    private ConnectorSession querySession(ConnectorSession session)
    {
        return querySessions.getOrDefault(session.getQueryId(), session);
    }

    private TableState state(ConnectorSession session, Table table, ConnectorTableVersion version)
    {
        Type type = version.getVersionType();
        return switch (version.getPointerType()) {
            case TEMPORAL -> state(session, table, new Version.AtInstant(TableVersions.instant(session, type, version.getVersion())));
            case TARGET_ID -> type instanceof VarcharType
                    ? tagOrBranch(session, table, ((Slice) version.getVersion()).toStringUtf8())
                    : state(session, table, new Version.AtSnapshot(TableVersions.snapshotId(type, version.getVersion())));
        };
    }

    private TableState tagOrBranch(ConnectorSession session, Table table, String name)
    {
        Optional<String> branch = table.branches().resolve(name);
        if (branch.isEmpty()) {
            return state(session, table, new Version.AtTag(name));
        }
        if (table.tags().find(name).isPresent()) {
            throw new TrinoException(
                    AMBIGUOUS_NAME,
                    "'%s' is both a tag and a branch of table '%s'. Use \"%s$branch_%s\" for the branch, or the session property as_of_tag for the tag."
                            .formatted(name, table.name(), table.name().table(), name));
        }
        return state(session, table.onBranch(branch.orElseThrow()), Version.LATEST);
    }

    public static Table branch(Table table, String name)
    {
        return table.onBranch(table.branches().resolve(name).orElseThrow(() -> new TrinoException(
                BRANCH_NOT_FOUND,
                "Branch '%s' of table '%s' does not exist. Its branches are: %s".formatted(
                        name, table.name(), Stream.concat(Stream.of(Table.MAIN_BRANCH), table.branches().names().stream()).collect(joining(", "))))));
    }

    private record StateKey(String location, String branch, Version version) {}
}
