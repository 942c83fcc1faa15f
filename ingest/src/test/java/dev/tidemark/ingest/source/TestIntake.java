package dev.tidemark.ingest.source;

import dev.tidemark.format.Table;
import dev.tidemark.ingest.Loads;
import dev.tidemark.ingest.decode.Format;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

import static dev.tidemark.ingest.Loads.rows;
import static dev.tidemark.testing.Change.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestIntake
{
    private static final String SECOND_IS_BAD = "{\"id\":1}\n{\"id\":\"x\"}\n{\"id\":3}\n";

    private Loads loads;
    private Table table;

    @BeforeEach
    void createTable(@TempDir Path directory)
    {
        loads = new Loads(directory);
        table = loads.warehouse().create("t", "id INT");
    }

    @Test
    void testFileIsAllOrNothing()
    {
        assertThatThrownBy(() -> loads.file(table, Format.JSON, SECOND_IS_BAD)).hasMessageEndingWith(", line 2: field 'id': 'x' is not a number");
        assertThat(table.snapshots().latest()).isEmpty();
    }

    @Test
    void testStreamCommitsWhatCameBeforeABadRecord()
    {
        assertThatThrownBy(() -> loads.run(stream())).hasMessage("input, line 2: field 'id': 'x' is not a number");
        assertThat(rows(table)).containsExactly(row(1));
    }

    @Test
    void testStreamUntilItsEndIsAllOrNothing()
    {
        assertThatThrownBy(() -> loads.untilEnd().run(stream())).hasMessageStartingWith("input, line 2");
        assertThat(table.snapshots().latest()).isEmpty();
    }

    @Test
    void testDeadLetters()
            throws IOException
    {
        loads.keepingDeadLetters().run(stream());
        assertThat(loads.deadLetters())
                .containsExactly("{\"source\":\"input, line 2\",\"error\":\"field 'id': 'x' is not a number\",\"value\":\"{\\\"id\\\":\\\"x\\\"}\"}");
        loads.file(table, Format.JSON, SECOND_IS_BAD);
        assertThat(loads.deadLetters()).hasSize(2);
        assertThat(rows(table)).containsExactlyInAnyOrder(row(1), row(3), row(1), row(3));
    }

    private StreamSource stream()
    {
        InputFormat json = new InputFormat(Optional.of(Format.JSON), Optional.empty());
        return new StreamSource(table.name(), "input", new ByteArrayInputStream(SECOND_IS_BAD.getBytes(UTF_8)), json);
    }
}
