package dev.tidemark.trino.procedure;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import dev.tidemark.format.Table;
import dev.tidemark.format.catalog.CatalogFolders;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.config.PaimonConfig;
import dev.tidemark.trino.procedure.SourceFiles.Recursion;
import dev.tidemark.trino.procedure.SourceFiles.SourceFile;
import dev.tidemark.trino.write.StatementAttempts;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitRequest.Operation;
import dev.tidemark.writer.commit.WriteSupport;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorAccessControl;

import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.trino.procedure.PaimonExecuteHandle.missing;
import static dev.tidemark.trino.procedure.TableProcedure.FORCE;
import static dev.tidemark.trino.procedure.TableProcedure.FORMAT;
import static dev.tidemark.trino.procedure.TableProcedure.LOCATION;
import static dev.tidemark.trino.procedure.TableProcedure.RECURSIVE_DIRECTORY;
import static dev.tidemark.writer.commit.CommitFailures.mayBeCommitted;
import static io.trino.spi.StandardErrorCode.INVALID_PROCEDURE_ARGUMENT;
import static java.util.Locale.ENGLISH;

/**
 * The steps of {@code add_files}. All rows arrive in one commit, or none does. The files are listed when the statement is analysed,
 * since only then can access be checked, and exactly those files are copied.
 */
final class AddingFiles
{
    private final Storage source;
    private final List<SourceFile> files;
    private final Table table;
    private final TableSchema schema;
    private final boolean force;

    AddingFiles(Tables tables, ConnectorAccessControl access, PaimonExecuteHandle call)
    {
        PaimonConfig.checkEnabled(tables.config().isAddFilesEnabled(), "add_files procedure", PaimonConfig.ADD_FILES_ENABLED);
        this.table = tables.table(call.table());
        this.schema = call.table().schema();
        this.force = call.flag(FORCE);
        WriteSupport.check(table, schema);
        String location = CatalogFolders.parse(INVALID_PROCEDURE_ARGUMENT, call.text(LOCATION).orElseThrow(missing(LOCATION)));
        String format = call.text(FORMAT).orElseThrow(missing(FORMAT)).toUpperCase(ENGLISH);
        if (!Set.of(FileFormat.PARQUET.name(), FileFormat.ORC.name()).contains(format)) {
            throw error(INVALID_PROCEDURE_ARGUMENT, "The procedure does not support storage format: %s. Use PARQUET or ORC", format);
        }
        Recursion recursion = Recursion.named(call.text(RECURSIVE_DIRECTORY).orElseThrow(missing(RECURSIVE_DIRECTORY)));

        CatalogFolders folders = tables.catalog().folders();
        this.source = folders.storage();
        // Before the listing too, whose errors would show the names of a forbidden table's files
        FileCopy.checkAccess(access, folders.around(location));
        this.files = new SourceFiles(source, schema, FileFormat.valueOf(format), recursion).at(location);
        FileCopy.checkAccess(access, folders.ownersOf(Lists.transform(files, SourceFile::path)));
        PaimonSources.check(tables.catalog(), table.name(), files);
    }

    Map<String, Long> execute(StatementAttempts statement, Clock clock)
    {
        return statement.attemptUnlessUndone(() -> {
            AddedSources sources = statement.once("sources", () -> new AddedSources(table, files));
            Consumer<Optional<Snapshot>> checkNew = force ? _ -> {} : sources::checkNew;
            FileCopy copy = statement.once("copy", () -> {
                checkNew.accept(table.snapshots().latest());
                return FileCopy.of(source, files, table, schema, false, () -> {});
            });
            if (!copy.messages().isEmpty()) {
                commit(statement, clock, sources, CommitRequest.of(copy.messages()).as(Operation.WRITE).onlyIf(latest -> checkNew.accept(latest.snapshot())));
            }
            return ImmutableMap.of("added_data_files", (long) files.size(), "added_rows", copy.rows());
        });
    }

    private void commit(StatementAttempts statement, Clock clock, AddedSources sources, CommitRequest request)
    {
        try {
            statement.commit(table, schema, clock, request.withProperties(statement.once("note", sources::record)));
        }
        catch (TrinoException e) {
            if (!mayBeCommitted(e) && !statement.mayHaveCommitted()) {
                sources.forget();
                new TableCommit(table, schema, clock).abort(request.messages());
            }
            throw e;
        }
    }
}
