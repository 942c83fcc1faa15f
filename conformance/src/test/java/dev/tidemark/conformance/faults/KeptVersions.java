package dev.tidemark.conformance.faults;

import com.google.common.base.Joiner;
import com.google.common.collect.Maps;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.writer.NumberTable;
import io.trino.filesystem.FileIterator;
import io.trino.filesystem.Location;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.TupleDomain;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * What every kept version of every table of a warehouse reads as: its columns, then its rows.
 *
 * @param rows by a name such as {@code orders}, {@code orders@3}, {@code orders#tag} or {@code orders$branch_b@3}
 * @param definitions the option {@code bucket} of each table, and its numbers of tags and branches
 */
record KeptVersions(SortedMap<String, List<String>> rows, List<String> definitions)
{
    /**
     * @param unfinishedBranch one that may be unreadable, because it is being created or dropped
     */
    static KeptVersions read(FaultyFileSystem files, Optional<String> unfinishedBranch)
    {
        SortedMap<String, List<String>> rows = new TreeMap<>();
        List<String> definitions = new ArrayList<>();
        for (Table table : FaultyTrino.catalog(files).tables(PaimonWarehouse.DATABASE)) {
            definitions.add("%s %s %s %s".formatted(table, table.schemas().latest().bucketCount(), table.tags().names(), table.branches().names()));
            rows.putAll(read(table));
            for (String branch : table.branches().names()) {
                try {
                    rows.putAll(read(table.onBranch(branch)));
                }
                catch (TrinoException e) {
                    unfinishedBranch.filter(branch::equals).orElseThrow(() -> e);
                }
            }
        }
        return new KeptVersions(rows, definitions);
    }

    /**
     * The present state of each table and branch.
     */
    Map<String, List<String>> latest()
    {
        return Maps.filterKeys(rows, name -> !name.contains("@") && !name.contains("#"));
    }

    /**
     * Has Paimon read the same versions from a copy of the files.
     */
    void checkInPaimon(FaultyFileSystem files, Path folder)
            throws IOException
    {
        MoreFiles.deleteDirectoryContents(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        for (FileIterator listed = files.listFiles(Location.of(FaultyTrino.WAREHOUSE)); listed.hasNext(); ) {
            Location location = listed.next().location();
            Path file = folder.resolve(location.path());
            Files.createDirectories(file.getParent());
            try (InputStream input = files.newInputFile(location).newStream()) {
                Files.copy(input, file);
            }
        }
        PaimonWarehouse paimon = new PaimonWarehouse(folder.resolve("warehouse"));
        Catalog catalog = FaultyTrino.catalog(files);
        rows.forEach((name, expected) -> {
            String[] parts = name.split("[@#]");
            Table table = catalog.findTable(new TableName(PaimonWarehouse.DATABASE, parts[0].split("\\$")[0])).orElseThrow();
            TableSchema newest = table.schemas().get(table.schemas().ids().getLast());
            // Paimon takes the newest schema file at once, so it cannot change columns and files in one step
            if (parts.length == 1 && !newest.fields().equals(table.schemas().latest().fields())) {
                return;
            }
            // Paimon 2.0.0 looks for the tags of a branch in the main branch
            if (name.contains("$") && name.contains("#")) {
                return;
            }
            String[] options = parts.length == 1 ? new String[0] : new String[] {(name.contains("@") ? "scan.snapshot-id=" : "scan.tag-name=") + parts[1]};
            List<String> found = paimon.table(parts[0]).rows(options).stream().map(row -> Joiner.on(',').useForNull("null").join(row)).sorted().toList();
            assertThat(found).as("%s in Paimon", name).isEqualTo(expected.subList(1, expected.size()));
        });
    }

    private static Map<String, List<String>> read(Table branch)
    {
        String name = branch.toString().substring(PaimonWarehouse.DATABASE.length() + 1);
        Map<String, List<String>> rows = new HashMap<>();
        rows.put(name, read(branch, Version.LATEST));
        branch.snapshots().ids().forEach(id -> rows.put(name + "@" + id, read(branch, new Version.AtSnapshot(id))));
        branch.tags().names().forEach(tag -> rows.put(name + "#" + tag, read(branch, new Version.AtTag(tag))));
        return rows;
    }

    private static List<String> read(Table branch, Version version)
    {
        TableState state = TableState.resolve(branch, version);
        return Stream.concat(
                Stream.of(state.schema().fields().stream().map(Field::name).toList().toString()), NumberTable.rows(state, TupleDomain.all()).stream()).toList();
    }
}
