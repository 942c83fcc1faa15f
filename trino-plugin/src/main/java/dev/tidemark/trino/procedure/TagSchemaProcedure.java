package dev.tidemark.trino.procedure;

import com.google.common.collect.ImmutableList;
import com.google.inject.Inject;
import com.google.inject.Provider;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.catalog.Transactions;
import dev.tidemark.trino.config.InstantParser;
import dev.tidemark.writer.upkeep.Tagging;
import io.trino.spi.TrinoException;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaNotFoundException;
import io.trino.spi.procedure.Procedure;
import org.jspecify.annotations.Nullable;

import java.lang.invoke.MethodHandle;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

import static dev.tidemark.trino.procedure.Arguments.missing;
import static io.trino.spi.StandardErrorCode.INVALID_PROCEDURE_ARGUMENT;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.lang.invoke.MethodHandles.lookup;
import static java.lang.invoke.MethodType.methodType;
import static java.util.Objects.requireNonNull;

/**
 * {@code CALL system.tag_schema}: the same tag on every table of a schema, for one instant, or on none.
 */
@Internal
public final class TagSchemaProcedure
        implements Provider<Procedure>
{
    private final Transactions transactions;

    @Inject
    public TagSchemaProcedure(Transactions transactions)
    {
        this.transactions = requireNonNull(transactions, "transactions is null");
    }

    @Override
    @SuppressWarnings("NullAway")
    public Procedure get()
    {
        MethodHandle method;
        try {
            method = lookup().bind(
                    this, "tagSchema", methodType(void.class, ConnectorSession.class, ConnectorAccessControl.class, String.class, String.class, String.class));
        }
        catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
        return new Procedure(
                "system",
                "tag_schema",
                ImmutableList.of(
                        new Procedure.Argument("SCHEMA_NAME", VARCHAR),
                        new Procedure.Argument("TAG", VARCHAR),
                        new Procedure.Argument("AS_OF", VARCHAR, false, null)),
                method);
    }

    void tagSchema(ConnectorSession session, ConnectorAccessControl accessControl, @Nullable String schemaName, @Nullable String tag, @Nullable String asOf)
    {
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            Tables tables = transactions.outsideTransaction(session);
            tables.checkWritable(session);
            String schema = Optional.ofNullable(schemaName).orElseThrow(missing("schema_name"));
            Optional<Instant> instant = Optional.ofNullable(asOf).map(text -> InstantParser.parse("as_of", text, session.getTimeZoneKey().getZoneId()));
            if (instant.filter(session.getStart()::isBefore).isPresent()) {
                throw new TrinoException(INVALID_PROCEDURE_ARGUMENT, "as_of must be in the past, but is " + asOf);
            }
            List<Table> all = tables.catalog().tables(tables.catalog().findDatabase(schema).orElseThrow(() -> new SchemaNotFoundException(schema)));
            all.forEach(table -> TableProcedure.CREATE_TAG.checkAccess(accessControl, table));
            Tagging.tagAll(all, Optional.ofNullable(tag).orElseThrow(missing("tag")), instant, Clock.systemUTC());
        }
    }
}
