package dev.tidemark.format.snapshot;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.io.Storage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestSnapshots
{
    @TempDir
    Path directory;

    @Test
    void testHintsAreBelievedOnlyIfTheFilesAgree()
            throws IOException
    {
        Snapshots snapshots = table().snapshots();
        assertThat(snapshots.latest()).isEmpty();
        LongStream.rangeClosed(8, 11).forEach(id -> snapshots.create(snapshot(id)));
        Files.writeString(directory.resolve("snapshot/.snapshot-12.tmp"), "");
        for (String hint : List.of("", "x", "-1", "2", "9", "11\n", "999")) {
            Files.writeString(directory.resolve("snapshot/LATEST"), hint);
            Files.writeString(directory.resolve("snapshot/EARLIEST"), hint);
            assertThat(snapshots.latest()).as(hint).hasValue(snapshot(11));
            assertThat(snapshots.earliest()).as(hint).hasValue(snapshot(8));
        }
    }

    @Test
    void testLostLatestSnapshotIsNotPassedOver()
    {
        Snapshots snapshots = table().snapshots();
        snapshots.create(snapshot(1));
        snapshots.writeLatestHint(2);
        assertThatThrownBy(snapshots::latest).hasMessageContaining("snapshot-2 is missing");
    }

    @Test
    void testStaleHintBeforeALostSnapshotIsNotBelieved()
    {
        Snapshots snapshots = table().snapshots();
        LongStream.of(1, 3, 4).forEach(id -> snapshots.create(snapshot(id)));
        snapshots.writeLatestHint(1);
        assertThat(snapshots.latest()).hasValue(snapshot(4));
    }

    @Test
    void testTagKeepsItsRetentionAndItsName()
    {
        Tags tags = table().tags();
        Tag tag = new Tag("2026-03-01 14", snapshot(3), Optional.of(LocalDateTime.parse("2026-03-01T14:00")), Optional.of(Duration.ofMillis(86_400_250)));
        assertThat(tags.create(tag)).isTrue();
        assertThat(tags.create(new Tag(tag.name(), snapshot(4)))).isFalse();
        assertThat(tags.all()).containsExactly(tag);
        assertThat(tags.find("../snapshot/snapshot-3")).isEmpty();
        assertThatThrownBy(() -> tags.create(new Tag("a/b", snapshot(3)))).hasMessageContaining("Invalid tag name");
    }

    private Table table()
    {
        return new Table(Storage.local(), new TableName("plant", "orders"), directory.toString());
    }

    private static Snapshot snapshot(long id)
    {
        return Snapshot.fromJson(
                """
                {"id": %s, "schemaId": 0, "baseManifestList": "base", "deltaManifestList": "delta", "changelogManifestList": null,
                 "commitUser": "user", "commitIdentifier": 9223372036854775807, "commitKind": "APPEND", "timeMillis": 1, "watermark": -9223372036854775808}
                """.formatted(id));
    }
}
