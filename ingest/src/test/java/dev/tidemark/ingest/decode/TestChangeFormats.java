package dev.tidemark.ingest.decode;

import dev.tidemark.format.Table;
import dev.tidemark.ingest.Loads;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.stream.Stream;

import static dev.tidemark.ingest.Loads.rows;
import static dev.tidemark.ingest.decode.Format.CANAL_JSON;
import static dev.tidemark.ingest.decode.Format.DEBEZIUM_JSON;
import static dev.tidemark.ingest.decode.Format.MAXWELL_JSON;
import static dev.tidemark.testing.Change.row;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

final class TestChangeFormats
{
    private Loads loads;

    @BeforeEach
    void createWarehouse(@TempDir Path directory)
    {
        loads = new Loads(directory);
    }

    @Test
    void testTimestampsNear1970WithoutASchema()
            throws IOException
    {
        Table table = loads.warehouse().create("t", "at TIMESTAMP(6)");
        Stream<Long> micros = Stream.of(1_000_000L, 1_774_332_600_000_000L, 2_678_400_000_000L);
        loads.file(table, DEBEZIUM_JSON, micros.map("{\"op\":\"c\",\"after\":{\"at\":%s}}\n"::formatted).collect(joining()));
        assertThat(rows(table)).map(row -> row.getFirst().toString()).containsExactlyInAnyOrder("1970-01-01T00:00:01", "2026-03-24T06:10", "1970-02-01T00:00");
    }

    @Test
    void testLabelsOfCanal()
            throws IOException
    {
        Table table = loads.warehouse().create("t", "size STRING, flags STRING");
        String events =
                """
                {"type":"INSERT","mysqlType":{"size":"enum('S','it''s, big')","flags":"set('x','y','z')"},\
                "data":[{"size":"2","flags":"5"},{"size":"S","flags":"0"}]}""";
        loads.file(table, CANAL_JSON, events);
        assertThat(rows(table)).containsExactlyInAnyOrder(row("it's, big", "x,z"), row("S", ""));
    }

    @Test
    void testDecimalsOfMaxwell()
            throws IOException
    {
        Table table = loads.warehouse().table("t");
        String events =
                """
                {"database":"d","table":"t","type":"table-create","sql":"",\
                "def":{"columns":[{"type":"int","name":"id"},{"type":"decimal","name":"price"}],"primary-key":["id"]}}
                {"database":"d","table":"t","type":"insert","data":{"id":1,"price":1234567890123456.78}}""";
        loads.evolving().file(table, MAXWELL_JSON, events);
        assertThat(rows(table)).containsExactly(row(1, new BigDecimal("1234567890123456.78")));
    }

    @Test
    void testMaxwell()
            throws IOException
    {
        Table table = loads.warehouse().create("t", "id INT, status STRING NOT NULL, at TIMESTAMP(0)", "primary-key=id");
        String events =
                """
                {"database":"d","table":"t","type":"bootstrap-start","data":{}}
                {"database":"d","table":"t","type":"bootstrap-insert","data":{"id":1,"status":"new","at":"2026-03-24 08:00:00"}}
                {"database":"d","table":"t","type":"insert","data":{"id":2,"status":"new"}}
                {"database":"d","table":"t","type":"update","data":{"id":5,"status":"new","at":"2026-03-24 08:00:00"},"old":{"id":1}}
                {"database":"d","table":"t","type":"delete","data":{"id":2}}""";
        loads.file(table, MAXWELL_JSON, events);
        assertThat(rows(table)).containsExactly(row(5, "new", LocalDateTime.parse("2026-03-24T08:00")));
    }
}
