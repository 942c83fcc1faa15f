package dev.tidemark.writer;

import com.google.common.collect.ObjectArrays;
import com.google.common.collect.Streams;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.backup.Backup;
import dev.tidemark.writer.backup.Run;
import dev.tidemark.writer.backup.TableCheck;
import dev.tidemark.writer.upkeep.ListedFiles;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.TupleDomain;

import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A table and the place of its copy, each in a store that can fail.
 */
record BackupScene(ArchiveScene source, FaultyFileSystem targetFiles)
{
    static final String REFUSED = "refused";

    private static final String PLAIN = "primary-key=k bucket=1 snapshot.num-retained.min=1 snapshot.time-retained=30d";

    /**
     * With a history archive.
     */
    static BackupScene recorded(String options, int archivedWrites, int laterWrites)
    {
        return new BackupScene(ArchiveScene.of(options, archivedWrites, laterWrites), new FaultyFileSystem());
    }

    static BackupScene plain(int writes, String... options)
    {
        FaultyFileSystem files = new FaultyFileSystem();
        ManualClock clock = new ManualClock();
        NumberTable table = NumberTable.inMemory(files, clock).create("k,v", ObjectArrays.concat(PLAIN.split(" "), options, String.class));
        BackupScene scene = new BackupScene(new ArchiveScene(files, clock, table, new RecordedHistory(table)), new FaultyFileSystem());
        scene.write(writes);
        return scene;
    }

    /**
     * Throws the first failure.
     */
    static Backup.Copied backUp(Catalog from, Catalog to, Clock clock)
    {
        Outcomes outcomes = new Outcomes();
        boolean whole = new Backup(from, to, run(clock), outcomes).table(NumberTable.NAME);
        assertThat(outcomes.failures.isEmpty()).isEqualTo(whole);
        if (!whole) {
            throw outcomes.failures.getFirst();
        }
        return outcomes.tables.getFirst();
    }

    static Run run(Clock clock)
    {
        return new Run(clock, Duration.ZERO, () -> false);
    }

    static List<TableCheck.Fault> faults(NumberTable table)
    {
        return TableCheck.check(table.table(), run(table.clock())).faults();
    }

    /**
     * The paths below the table.
     */
    static List<String> files(NumberTable table)
    {
        String root = table.table().location();
        return table.storage().listFiles(root).stream().map(file -> file.location().toString().substring(root.length() + 1)).sorted().toList();
    }

    static String path(NumberTable table, String file)
    {
        return table.table().location() + "/" + file;
    }

    static String answer(Table branch, Version version)
    {
        try {
            return NumberTable.rows(TableState.resolve(branch, version), TupleDomain.all()).toString();
        }
        catch (TrinoException e) {
            if (!e.getErrorCode().equals(PAIMON_VERSION_NOT_FOUND.toErrorCode())) {
                throw e;
            }
            return REFUSED;
        }
    }

    BackupScene duplicate()
    {
        return new BackupScene(source.copy(), targetFiles.copy());
    }

    NumberTable table()
    {
        return source.table();
    }

    NumberTable copy()
    {
        return new NumberTable(new Warehouse(Warehouse.uncached(targetFiles), "memory:///copies"), source.clock());
    }

    void write(int writes)
    {
        IntStream.range(0, writes).forEach(_ -> source.write());
    }

    Backup.Copied backUp()
    {
        return backUp(table().catalog(), copy().catalog(), source.clock());
    }

    /**
     * Backs the copy up to a third warehouse.
     */
    NumberTable restore()
    {
        NumberTable restored = NumberTable.inMemory(new FaultyFileSystem(), source.clock());
        backUp(copy().catalog(), restored.catalog(), source.clock());
        return restored;
    }

    void checkSame()
    {
        checkSame(copy());
    }

    /**
     * The other table is sound, has no file too many, and gives or refuses every version as the source does.
     */
    void checkSame(NumberTable other)
    {
        assertThat(faults(other)).isEmpty();
        assertThat(answers(other)).containsExactlyEntriesOf(answers(table()));
        for (Table folder : List.of(other.table(), Archive.folderOf(other.table()))) {
            ListedFiles listed = new ListedFiles(folder);
            assertThat(listed.unused(listed.all())).isEmpty();
        }
    }

    SortedMap<String, String> answers(NumberTable asked)
    {
        SortedMap<String, String> answers = new TreeMap<>();
        Table main = asked.table();
        for (Table branch : Stream.concat(Stream.of(main), main.branches().names().stream().map(main::onBranch)).toList()) {
            Streams.concat(
                            Stream.of(Version.LATEST),
                            branch.tags().names().stream().map(Version.AtTag::new),
                            LongStream.rangeClosed(1, asked.latestId() + 1).mapToObj(Version.AtSnapshot::new),
                            source.history().instants().stream().map(Version.AtInstant::new))
                    .forEach(version -> answers.put(branch + " " + version, answer(branch, version)));
            branch.consumers().all().forEach(consumer -> answers.put(branch + " " + consumer.consumerId(), String.valueOf(consumer.nextSnapshot())));
            answers.put(branch + " records", branch.changelogs().ids().toString());
        }
        return answers;
    }

    static final class Outcomes
            implements Backup.Listener
    {
        final List<Backup.Copied> tables = new ArrayList<>();
        final List<String> notes = new ArrayList<>();
        final List<TrinoException> failures = new ArrayList<>();

        @Override
        public void starting(TableName table) {}

        @Override
        public void copied(Backup.Copied table)
        {
            tables.add(table);
        }

        @Override
        public void note(String text)
        {
            notes.add(text);
        }

        @Override
        public void failed(TrinoException failure)
        {
            failures.add(failure);
        }
    }
}
