package dev.tidemark.trino.sql;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.scan.StoredFile;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import dev.tidemark.writer.upkeep.Tagging;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.trino.sql.Sql.SQL;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * What Tidemark stores beside Paimon's files, spelled out as the first release wrote it. Every later release has to read these
 * very bytes, so a change of format adds a case here and alters none.
 */
final class TestStoredFormats
{
    @Test
    void testView()
            throws IOException
    {
        write(Sql.ROOT.resolve("test.db/.views/view-stored_view"),
                """
                {"sql": "SELECT 7 n", "properties": {"trino.definition":
                 "{\\"originalSql\\": \\"SELECT 7 n\\", \\"columns\\": [{\\"name\\": \\"n\\", \\"type\\": \\"integer\\"}], \
                \\"runAsInvoker\\": true, \\"path\\": []}"}}
                """);
        assertThat(SQL.value("TABLE stored_view")).isEqualTo(7L);
        SQL.run("DROP VIEW stored_view");
    }

    @Test
    void testNoteOfARollback()
            throws IOException
    {
        WrittenTable table = writtenAMinuteAgo("stored_rollback");
        long committed = table.table().snapshots().get(1).timeMillis();
        String query = "SELECT n FROM stored_rollback FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')".formatted(Instant.ofEpochMilli(committed + 1));
        assertThat(SQL.value(query)).isEqualTo(1L);
        write(Warehouse.folder(table.table()).resolve("rollback/erased-%s_%s".formatted(committed + 1, committed + 2)), "");
        SQL.fails(query).hasMessageContaining("rolled back");
    }

    @Test
    void testReplacementThatWasNeverCommitted()
            throws IOException
    {
        WrittenTable table = Sql.create("stored_replacement", "n INT").with(insert(1));
        write(Warehouse.folder(table.table()).resolve("schema/schema-1"),
                """
                {"version": 3, "id": 1, "fields": [{"id": 1, "name": "other", "type": "STRING"}], "highestFieldId": 1,
                 "partitionKeys": [], "primaryKeys": [], "options": {}, "timeMillis": 1, "replacesTable": true}
                """);
        assertThat(SQL.value("SELECT n FROM stored_replacement")).isEqualTo(1L);
    }

    @Test
    void testSchemasThatWaitForARescaleOrARollback()
            throws IOException
    {
        WrittenTable table = Sql.create("stored_marks", "n INT")
                .with(insert(1))
                .alter(new SchemaChange.SetOption("owner.team", Optional.of("a")))
                .with(insert(2));
        String schema =
                """
                {"version": 3, "id": 2, "fields": [{"id": 0, "name": "n", "type": "INT"}], "highestFieldId": 0,
                 "partitionKeys": [], "primaryKeys": [], "options": {"owner.team": "b"}, "timeMillis": 1, %s}
                """;
        String team = "SELECT value FROM \"stored_marks$options\" WHERE key = 'owner.team'";
        for (String mark : List.of("\"awaitsCommit\": true", "\"restoresSchema\": 0")) {
            write(Warehouse.folder(table.table()).resolve("schema/schema-2"), schema.formatted(mark));
            assertThat(SQL.value(team)).isEqualTo("a");
        }
        Files.delete(Warehouse.folder(table.table()).resolve("snapshot/LATEST"));
        Files.delete(Warehouse.folder(table.table()).resolve("snapshot/snapshot-2"));
        assertThat(SQL.value(team)).isEqualTo("b");
    }

    @Test
    void testNotesOfUnfinishedWork()
            throws IOException
    {
        WrittenTable table = writtenAMinuteAgo("stored_notes.first").tag("shift");
        WrittenTable second = writtenAMinuteAgo("stored_notes.second");
        Instant then = second.table().snapshots().get(1).time();
        second.with(insert(2));
        write(Warehouse.folder(table.table()).resolve("tag/.for-shift"), then.toString());
        SQL.run("CALL system.tag_schema('stored_notes', 'shift')");
        assertThat(SQL.rows("SELECT n FROM stored_notes.second FOR VERSION AS OF 'shift'")).hasSize(1);

        Path note = Warehouse.folder(table.table()).resolve("rollback/unfinished-1_%s_false".formatted(then.toEpochMilli()));
        write(note, "");
        SQL.run("ALTER TABLE stored_notes.first EXECUTE rollback_to_snapshot(1)");
        assertThat(note).doesNotExist();
        SQL.fails("SELECT n FROM stored_notes.first FOR TIMESTAMP AS OF from_iso8601_timestamp('%s')".formatted(then)).hasMessageContaining("rolled back");

        SQL.run("CREATE BRANCH b IN TABLE stored_notes.first");
        write(Warehouse.folder(table.table()).resolve("branch/branch-b/.unfinished"), "");
        SQL.run("CREATE BRANCH b IN TABLE stored_notes.first");
        SQL.fails("CREATE BRANCH b IN TABLE stored_notes.first").hasMessageContaining("already exists");
    }

    @Test
    void testAuthor()
    {
        Table table = Sql.create("stored_author", "n INT").table();
        String queryId = SQL.queryId("INSERT INTO stored_author VALUES 1");
        Snapshot snapshot = table.snapshots().get(1);
        assertThat(snapshot.properties())
                .isEqualTo(Map.of("tidemark.author", "admin", "tidemark.query-id", queryId, "tidemark.commit-user", snapshot.commitUser()));
    }

    @Test
    void testOriginOfUpkeep()
    {
        Table table = Sql.create("stored_upkeep", "n INT", "primary-key=n", "bucket=1").with(insert(1)).with(insert(2)).compact().table();
        SQL.run("ANALYZE stored_upkeep");
        List<String> names = table.snapshots().all().stream().map(snapshot -> snapshot.deltaManifestList().fileName()).toList();
        assertThat(table.snapshots().all()).extracting(snapshot -> snapshot.properties().get("tidemark.upkeep-since"))
                .containsExactly(null, null, names.get(1) + " " + names.get(2), names.get(1) + " " + names.get(3));
    }

    @Test
    void testMaterializedView()
    {
        Table source = Sql.create("stored_source", "n INT").with(insert(1)).table();
        String definition =
                """
                {"id": "first", "sql": "SELECT n FROM stored_source", "catalog": "paimon", "schema": "test", "columns": [{"name": "n", "type": "integer"}],
                 "gracePeriodMillis": 0, "whenStale": "FAIL", "owner": "admin", "path": [],
                 "named": [{"catalog": "paimon", "schemaTable": {"schema": "test", "table": "stored_source"}}]}
                """;
        WrittenTable storage = Sql.create("stored_materialized", "n INT", "tidemark.materialized-view=" + definition);
        String file = source.manifests().liveFiles(source.snapshots().get(1)).getFirst().file().fileName();
        String refresh =
                """
                {"definition": "first", "started": "2026-03-01T00:00:00Z", "complete": true, "views": [],
                 "tables": [{"name": {"schema": "test", "table": "stored_source"}, "receipt": "main/1/0/00000000", "readOptimized": false,
                  "branches": [{"branch": "main", "schemaId": 0, "schemaMillis": %s, "snapshotId": 1, "commit": "%s", "origin": "none",
                   "files": {"digest": %s, "hidden": 0, "retracting": 0}}]}]}
                """.formatted(
                        source.schemas().get(0).timeMillis(),
                        source.snapshots().get(1).deltaManifestList().fileName(),
                        Hashing.murmur3_128().newHasher().putString(file, UTF_8).putInt(0).putInt(0).hash().asLong());
        storage.commit(CommitRequest.of(storage.prepare(List.of(insert(7)))).overwriting(_ -> true).withProperties(Map.of("tidemark.refresh", refresh)));
        assertThat(SQL.value("TABLE stored_materialized")).isEqualTo(7L);
        // Only the digest is left to show that the source has the same rows
        new WrittenTable(source).commit(CommitRequest.of(List.of()).alsoIfEmpty());
        SQL.expire("stored_source");
        assertThat(SQL.value("TABLE stored_materialized")).isEqualTo(7L);
        new WrittenTable(source).with(insert(2));
        SQL.fails("TABLE stored_materialized").hasMessageContaining("is stale");
        assertThat(SQL.run("REFRESH MATERIALIZED VIEW stored_materialized")).isEqualTo(2);
    }

    @Test
    void testSummaryOfCommitTimes()
    {
        ManualClock clock = new ManualClock();
        Table table = Sql.WAREHOUSE.create("stored_times", "n INT");
        for (int seconds : List.of(0, 2, 2, -1, 5)) {
            clock.advance(Duration.ofSeconds(seconds));
            new WrittenTable(table, WriteOptions.DEFAULT.withClock(clock)).write(insert(1));
        }
        Snapshot last = table.snapshots().get(5);
        String text = "all 1,3,1772323200000,1772323204000,0 4,4,1772323203000,1772323203000,0";
        String sealed = "main/5/%s/%s/%s/1772323203000/%s"
                .formatted(last.commitUser(), last.deltaManifestList().fileName(), table.snapshots().get(4).deltaManifestList().fileName(), text);
        assertThat(last.properties()).isEqualTo(Map.of("tidemark.commit-times", "%s %08x".formatted(text, Hashing.crc32().hashString(sealed, UTF_8).asInt())));
        assertThat(SQL.value("SELECT count(*) FROM stored_times FOR TIMESTAMP AS OF TIMESTAMP '2026-03-01 00:00:03 UTC'")).isEqualTo(4L);
    }

    @Test
    void testRecordOfAnErasure()
            throws IOException
    {
        Table table = Sql.create("stored_erasure", "n INT", "primary-key=n").table();
        write(Warehouse.folder(table).resolve("erase/log/erasure-1"),
                """
                {"author": "dana", "queryId": "q", "keyCount": 2, "started": "2026-03-01T10:00:00Z", "snapshotId": 7,
                 "finished": "2026-03-01T10:00:05Z", "unreadFiles": 3}
                """);
        assertThat(SQL.rows("SELECT erased_by, query_id, key_count, snapshot_id, second(start_time), second(end_time) FROM \"stored_erasure$erasures\""))
                .containsExactly(Change.row("dana", "q", 2, 7, 0, 5));
        assertThat(SQL.value("SELECT unread_file_count FROM \"stored_erasure$erasures\"")).isEqualTo(3L);
    }

    @Test
    void testHistoryArchive()
    {
        ManualClock clock = new ManualClock();
        Table table = Sql.WAREHOUSE.create("stored_archive", "k INT, v STRING", "primary-key=k", "bucket=1", "tidemark.history.retention=400 d");
        for (Change change : List.of(insert(7, "due"), insert(7, "late"), Change.delete(7, null), insert(8, "due"))) {
            new WrittenTable(table, WriteOptions.DEFAULT.withClock(clock)).write(change);
            clock.advance(Duration.ofSeconds(1));
        }
        new HistoryUpkeep(table, clock).archive(newSimpleAggregatedMemoryContext());

        assertThat(table.consumers().nextSnapshot("tidemark-history")).contains(4L);
        Table folder = new Table(table.storage(), table.name(), table.location() + "/history");
        Snapshot version = folder.snapshots().get(1);
        assertThat(Maps.filterKeys(version.properties(), key -> !key.equals("id"))).isEqualTo(Map.of(
                "version", "1", "first", "1", "last", "4", "eras", "1", "origins", "1", "gaps", "", "known-until", "1772323204000", "erasures", ""));
        assertThat(TableSchema.fromJson(folder.schemas().get(1).options().get("tidemark.history.source-schema").orElseThrow()))
                .isEqualTo(table.schemas().get(0));
        Map<Long, DataFile> files = folder.manifests().liveFiles(version).stream().map(ManifestEntry::file)
                .collect(toImmutableMap(DataFile::schemaId, file -> file));
        assertThat(files.get(1L).maxSequenceNumber()).isEqualTo(4);
        assertThat(files.get(1L).maxKey().value(0, DataType.of(TypeKind.INT))).isEqualTo(8L);

        assertThat(columns(folder, 1)).isEqualTo("1000000000 $partition, 1000000001 $period, 1000000002 $from, 1000000003 $to, 0 k, 1 v");
        assertThat(Lists.transform(rows(folder, files.get(1L)), row -> row.subList(1, 6).toString()))
                .containsExactly("[1, 1, 2, 7, due]", "[1, 2, 3, 7, late]", "[1, 4, null, 8, due]");
        assertThat(columns(folder, 0)).isEqualTo("0 step, 1 time_millis, 2 snapshot_id, 3 event, 4 schema_id, 5 author, 6 query_id, 7 snapshot_time_millis, "
                + "8 commit_kind, 9 delta_manifest_list, 10 total_record_count, 11 watermark");
        Snapshot last = table.snapshots().get(4);
        assertThat(rows(folder, files.get(0L))).hasSize(4).last().isEqualTo(Arrays.asList(
                4L, 1772323203000L, 4L, "COMMIT", 1L, last.commitUser(), null, 1772323203000L, "APPEND", last.deltaManifestList().fileName(), 4L, null));

        new Expiry(table, clock).expireOlderThan(Duration.ZERO);
        assertThat(new Tagging(table, clock).create("copy", Optional.of(2L), Optional.empty()).snapshot().properties()).isEqualTo(Map.of(
                "tidemark.copy.snapshot-id", "2", "tidemark.copy.archive", version.properties().get("id"), "tidemark.copy.step", "2"));
    }

    private static String columns(Table folder, long schemaId)
    {
        return folder.schemas().get(schemaId).fields().stream().map(field -> field.id() + " " + field.name()).collect(Collectors.joining(", "));
    }

    // As a file of an ordinary append table
    private static List<List<Object>> rows(Table folder, DataFile file)
    {
        TableSchema schema = folder.schemas().get(file.schemaId());
        List<List<Object>> rows = new ArrayList<>();
        try (FileStore store = new FileStore(folder, schema, Clock.systemUTC(), newSimpleAggregatedMemoryContext())) {
            StoredFile stored = store.open(new BucketId(BinaryRow.EMPTY, 0), List.of(file)).getFirst();
            store.scan(stored, schema.fields(), page -> rows.addAll(PlainValues.rows(PlainValues.types(schema.fields()), page)));
        }
        return rows;
    }

    private static WrittenTable writtenAMinuteAgo(String name)
    {
        Table table = Sql.WAREHOUSE.create(name, "n INT");
        new WrittenTable(table, WriteOptions.DEFAULT.withClock(Clock.offset(Clock.systemUTC(), Duration.ofMinutes(-1)))).write(insert(1));
        return new WrittenTable(table);
    }

    private static void write(Path file, String content)
            throws IOException
    {
        Files.createDirectories(file.getParent());
        Files.writeString(file, content);
    }
}
