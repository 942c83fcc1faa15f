package dev.tidemark.format.io;

import io.trino.filesystem.FileEntry;
import io.trino.filesystem.Location;
import org.junit.jupiter.api.Test;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;

import static org.assertj.core.api.Assertions.assertThat;

final class TestFolderListing
{
    private static final Instant NOON = Instant.parse("2026-03-01T12:00:00Z");

    private final Storage storage = Storage.local();
    private final Map<String, Stored> folder = new TreeMap<>();
    private final AtomicInteger reads = new AtomicInteger();

    @Test
    void testOnlyChangedFilesAreReadAgain()
    {
        folder.put("a", new Stored("a1", NOON));
        folder.put("b", new Stored("b1", NOON.plusSeconds(10)));
        folder.put("c", new Stored("c1", NOON.plusSeconds(20)));
        assertThat(contents()).containsExactly("a1", "b1", "c1");
        folder.put("b", new Stored("b2", NOON.plusSeconds(30)));
        assertThat(contents()).containsExactly("a1", "b2", "c1");
        reads.set(0);
        assertThat(contents()).containsExactly("a1", "b2", "c1");
        assertThat(reads).hasValueLessThanOrEqualTo(1);
    }

    @Test
    void testFileIsReplacedWithinATickOfTheClock()
    {
        folder.put("a", new Stored("a1", NOON));
        folder.put("b", new Stored("b1", NOON.plusSeconds(1)));
        assertThat(contents()).containsExactly("a1", "b1");
        folder.put("a", new Stored("a2", NOON));
        folder.put("b", new Stored("b2", NOON.plusSeconds(1)));
        assertThat(contents()).containsExactly("a2", "b2");
    }

    @Test
    void testTwinIsRenamed()
    {
        folder.put("a", new Stored("a1", NOON));
        folder.put("b", new Stored("b1", NOON));
        folder.put("c", new Stored("c1", NOON.plusSeconds(20)));
        assertThat(contents()).containsExactly("a1", "b1", "c1");
        folder.put("a", folder.remove("b"));
        assertThat(contents()).containsExactly("b1", "c1");
    }

    @Test
    void testStoreKeepsNoTimes()
    {
        folder.put("a", new Stored("a1", Instant.EPOCH));
        folder.put("b", new Stored("b1", NOON));
        assertThat(contents()).containsExactly("a1", "b1");
        folder.put("a", new Stored("a2", Instant.EPOCH));
        assertThat(contents()).containsExactly("a2", "b1");
    }

    private List<String> contents()
    {
        List<FileEntry> files = folder.entrySet().stream()
                .map(file -> new FileEntry(Location.of("memory:///" + file.getKey()), 2, file.getValue().modified(), Optional.empty()))
                .toList();
        return new FolderListing(storage, files).read(files, file -> {
            reads.incrementAndGet();
            return Optional.ofNullable(folder.get(file.location().fileName())).map(Stored::content);
        }).stream().map(Optional::orElseThrow).toList();
    }

    private record Stored(String content, Instant modified) {}
}
