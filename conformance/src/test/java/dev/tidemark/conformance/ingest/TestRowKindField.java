package dev.tidemark.conformance.ingest;

import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.WrittenTable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * The writer and ingest find the same column in {@code rowkind.field}, also in spellings that a new definition would be refused for.
 */
final class TestRowKindField
{
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"op", " op", "op,"})
    void testWriterAndIngestAgree(String spelling)
            throws IOException
    {
        Table table = Warehouse.inFolder(directory).create("t", "k INT, op STRING", "primary-key=k");
        TableSchema plain = table.schemas().latest();
        table.schemas().create(plain.withOptions(plain.options().with("rowkind.field", spelling)).withVersion(1, plain.timeMillis()));

        WrittenTable written = new WrittenTable(table).with(insert(1, "+I"), insert(2, "+I"), insert(1, "-D"));
        written.assertRows(List.of(row(2, "+I")));
        assertThatThrownBy(() -> written.write(insert(3, "gone"))).hasMessageContaining("must be +I, -U, +U or -D, but is gone");

        Path file = Files.writeString(directory.resolve("rows.csv"), "k,op\n3,gone\n");
        Commands.run(List.of("ingest", "--warehouse", directory.toString(), "--table", table.name().toString(), file.toString()))
                .failedWith("line 2", "field 'op'");
    }
}
