package dev.tidemark.writer;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.snapshot.AnalyzedStatistics;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.history.KeyVersions;
import dev.tidemark.reader.history.TableChanges;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.MetadataCommits;
import dev.tidemark.writer.erase.Eraser;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import io.trino.spi.predicate.TupleDomain;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static dev.tidemark.writer.ErasedPeople.PEOPLE;
import static dev.tidemark.writer.ErasedPeople.SITES;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A table of {@link ErasedPeople people} in a store that can fail, with what its readers saw at each instant and snapshot id.
 */
record ErasureScene(FaultyFileSystem files, ManualClock clock, NumberTable store, Map<Version, List<List<Object>>> seen)
{
    static final Authorship AUTHOR = new Authorship("dana", Optional.of("query-1"));
    static final String COLUMNS = "id BIGINT, site STRING, note STRING, amount INT, seq BIGINT";
    static final String HISTORY = "tidemark.history.retention=30d snapshot.time-retained=1d";

    static ErasureScene of(String options)
    {
        FaultyFileSystem files = new FaultyFileSystem();
        ManualClock clock = new ManualClock();
        NumberTable store = new NumberTable(Warehouse.inMemory(files).withCache(new MetadataCache(16 << 20)), clock).create(COLUMNS, options.split(" "));
        return new ErasureScene(files, clock, store, new LinkedHashMap<>());
    }

    ErasureScene copy()
    {
        FaultyFileSystem copied = files.copy();
        ManualClock own = new ManualClock();
        own.advance(Duration.between(own.instant(), clock.instant()));
        NumberTable copy = new NumberTable(Warehouse.inMemory(copied).withCache(new MetadataCache(16 << 20)), own);
        return new ErasureScene(copied, own, copy, new LinkedHashMap<>(seen));
    }

    /**
     * The same files, as a process without a warm cache sees them.
     */
    ErasureScene elsewhere()
    {
        return new ErasureScene(files, clock, new NumberTable(store.warehouse().withCache(new MetadataCache(16 << 20)), clock), seen);
    }

    Table table()
    {
        return store.table();
    }

    WrittenTable written()
    {
        return new WrittenTable(table(), WriteOptions.DEFAULT.withClock(clock));
    }

    Change record(RowKind kind, int person, int site, int version)
    {
        List<Object> values = new ArrayList<>(
                Change.row(ErasedPeople.id(person), ErasedPeople.site(site), ErasedPeople.note(person, site, version), version % 7, version % 5));
        values.addAll(Collections.nCopies(store.schema().fields().size() - values.size(), (long) version));
        return new Change(kind, values);
    }

    List<Change> rowsOf(int version, int... people)
    {
        return IntStream.of(people).mapToObj(person -> record(RowKind.INSERT, person, person % SITES, version)).toList();
    }

    List<Change> randomRecords(Random random, boolean deletes)
    {
        return IntStream.range(0, 1 + random.nextInt(14))
                .mapToObj(_ -> record(
                        deletes && random.nextInt(5) == 0 ? RowKind.DELETE : RowKind.INSERT,
                        random.nextInt(PEOPLE),
                        random.nextInt(SITES),
                        random.nextInt(100)))
                .toList();
    }

    /**
     * Commits the records, with the upkeep that follows.
     */
    void write(List<Change> records)
    {
        act(() -> store.committer().commit(CommitRequest.of(written().prepare(records))));
    }

    void write(int version, int... people)
    {
        write(rowsOf(version, people));
    }

    /**
     * Changes the table, and notes what readers then see.
     */
    void act(Runnable change)
    {
        long before = store.latestId();
        clock.advance(Duration.ofMinutes(1));
        ArchiveScene.LIMITS.apply(change);
        TableRows reader = TableRows.uncached(table());
        if (store.latestId() > 0) {
            seen.put(new Version.AtInstant(clock.instant()), reader.rows());
        }
        LongStream.rangeClosed(before + 1, store.latestId()).mapToObj(Version.AtSnapshot::new).forEach(id -> seen.put(id, reader.rows(id)));
        clock.advance(Duration.ofMinutes(1));
    }

    void archive()
    {
        ArchiveScene.LIMITS.apply(() -> WrittenTable.withMemory(new HistoryUpkeep(table(), clock)::archive));
    }

    void expire()
    {
        ArchiveScene.LIMITS.apply(() -> written().expire());
    }

    /**
     * Stores statistics whose bounds are the notes of all rows.
     */
    void analyze()
    {
        Optional<String> notes = Optional.of(written().rows().toString());
        OptionalLong none = OptionalLong.empty();
        Map<String, AnalyzedStatistics.Column> columns = Map.of("note", new AnalyzedStatistics.Column(2, none, notes, notes, none, none, none));
        act(() -> new MetadataCommits(table(), clock).recordStatistics(new AnalyzedStatistics(store.latestId(), store.schema().id(), none, none, columns)));
    }

    Eraser eraser()
    {
        return new Eraser(table(), clock, AUTHOR, Duration.ofDays(1), Duration.ZERO);
    }

    Eraser.Result erase(ErasedPeople keys)
    {
        AtomicReference<Eraser.Result> result = new AtomicReference<>();
        ArchiveScene.LIMITS.apply(() -> result.set(eraser().erase(keys.filter(store.schema()))));
        seen.replaceAll((_, rows) -> without(keys, rows));
        return result.get();
    }

    Set<String> filesHolding(ErasedPeople keys)
    {
        return FileContents.holding(table(), keys.values(store.schema()));
    }

    void checkErased(ErasedPeople keys)
    {
        assertThat(filesHolding(keys)).as("files that hold %s", keys).isEmpty();
        elsewhere().checkHistory(_ -> true);
    }

    /**
     * Some rows are as readers saw them, at every instant and snapshot id.
     */
    void checkHistory(Predicate<List<Object>> compared)
    {
        TableRows reader = new TableRows(table());
        seen.forEach((version, rows) ->
                TableRows.assertSameRows(version.toString(), reader.rows(version).stream().filter(compared).toList(), rows.stream().filter(compared).toList()));
    }

    /**
     * The rows of {@code $versions} and then those of {@code $changes}.
     */
    List<List<Object>> historyTables()
    {
        TableState latest = TableState.resolve(table(), Version.LATEST);
        KeyVersions versions = new KeyVersions(latest);
        TableChanges changes = new TableChanges(latest, false);
        return WrittenTable.withMemory(memory -> Stream.concat(
                versions.plan(TupleDomain.all()).stream()
                        .flatMap(task -> TableRows.rows(versions.columns(), versions.read(NumberTable.reader(), task, TupleDomain.all(), memory)).stream()),
                TableRows.rows(changes.columns(), changes.read(TupleDomain.all(), memory)).stream()).toList());
    }

    static List<List<Object>> without(ErasedPeople keys, List<List<Object>> rows)
    {
        return rows.stream().filter(row -> !keys.include(row)).toList();
    }
}
