package dev.tidemark.trino.procedure;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.RateLimiter;
import dev.tidemark.format.Table;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.HiveSource;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.trino.catalog.BaseTableAccess;
import dev.tidemark.trino.catalog.Transactions;
import dev.tidemark.trino.procedure.SourceFiles.Recursion;
import dev.tidemark.trino.procedure.SourceFiles.SourceFile;
import dev.tidemark.trino.write.StatementAttempts;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitRequest.Operation;
import dev.tidemark.writer.schema.TableCreation;
import io.airlift.log.Logger;
import io.trino.spi.TrinoException;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.procedure.Procedure;
import io.trino.spi.procedure.Procedure.Argument;
import org.jspecify.annotations.Nullable;

import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.trino.catalog.RelationName.toTableName;
import static dev.tidemark.writer.commit.CommitFailures.mayBeCommitted;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * {@code CALL system.migrate}: copies a Hive table into a Paimon table, which then takes its name. The Hive table's files are only read.
 * The name changes last, so after a failure or a kill it means either the whole Hive table or the whole copy, or else a second call enters the copy.
 */
@SuppressWarnings("NullAway") // The access control that Trino hands to a connector demands a null context
record MigrateProcedure(Transactions transactions)
{
    private static final Logger log = Logger.get(MigrateProcedure.class);

    Procedure procedure()
    {
        List<Argument> arguments = List.of(
                new Argument("SCHEMA_NAME", VARCHAR),
                new Argument("TABLE_NAME", VARCHAR),
                new Argument("RECURSIVE_DIRECTORY", VARCHAR, false, utf8Slice("fail")));
        return Calls.procedure("migrate", arguments, this, "migrate");
    }

    void migrate(ConnectorSession session, ConnectorAccessControl access, @Nullable String schema, @Nullable String table, @Nullable String recursive)
    {
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            SchemaTableName name = Calls.tableName(schema, table);
            Recursion recursion = Recursion.named(Calls.required(TableProcedure.RECURSIVE_DIRECTORY, recursive));
            // Trino does not interrupt a procedure. But once the call is cancelled its checks of access fail.
            Runnable checkWanted = () -> access.checkCanDropTable(null, name);
            checkWanted.run();
            access.checkCanCreateTable(null, name, Map.of());
            Catalog catalog = transactions.outsideTransaction(session).writableCatalog(session);
            catalog.beginMigration(toTableName(name), copy -> BaseTableAccess.check(access, copy, Optional.empty())).ifPresent(source -> {
                TableSchema definition = TableCreation.firstSchema(source.definition(), Clock.systemUTC());
                BaseTableAccess.check(access, source.target(), Optional.of(definition));
                List<SourceFile> files = list(source, definition, recursion);
                FileCopy.checkAccess(access, catalog.folders().ownersOf(Lists.transform(files, SourceFile::path)));
                try {
                    copy(session, source.target(), definition, files, checkWanted);
                    if (!list(source, definition, recursion).equals(files)) {
                        throw error(TRANSACTION_CONFLICT, "Cannot migrate '%s': its files changed during the copy. Stop its writers and try again", name);
                    }
                    checkWanted.run();
                }
                catch (RuntimeException e) {
                    discard(source.target());
                    throw e;
                }
                switchOver(source);
            });
        }
    }

    private static List<SourceFile> list(HiveSource source, TableSchema schema, Recursion recursion)
    {
        Storage storage = source.target().storage();
        return source.parts().stream().flatMap(part -> new SourceFiles(storage, schema, part.format(), recursion).of(part).stream()).toList();
    }

    private static void copy(ConnectorSession session, Table target, TableSchema schema, List<SourceFile> files, Runnable checkWanted)
    {
        RateLimiter everySecond = RateLimiter.create(1);
        target.schemas().create(schema);
        FileCopy copy = FileCopy.of(target.storage(), files, target, schema, true, () -> {
            if (everySecond.tryAcquire()) {
                checkWanted.run();
            }
        });
        CommitRequest request = CommitRequest.of(copy.messages()).as(Operation.WRITE).withProperties(new AddedSources(target, files).record());
        new TableCommit(target, schema, Clock.systemUTC()).commit(request.by(StatementAttempts.authorOf(session)));
    }

    private static void switchOver(HiveSource source)
    {
        try {
            source.switchOver().run();
        }
        catch (TrinoException e) {
            if (!mayBeCommitted(e)) {
                discard(source.target());
            }
            throw e;
        }
    }

    private static void discard(Table copy)
    {
        try {
            copy.storage().deleteDirectory(copy.location());
        }
        catch (TrinoException e) {
            log.warn("The migration of %s failed, and has left %s behind: %s", copy, copy.location(), e.getMessage());
        }
    }
}
