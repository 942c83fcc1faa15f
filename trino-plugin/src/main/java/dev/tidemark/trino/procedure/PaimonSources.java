package dev.tidemark.trino.procedure;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.trino.procedure.SourceFiles.SourceFile;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.format.Errors.unsupported;
import static java.util.stream.Collectors.groupingBy;

/**
 * Refuses files that lie in a Paimon table but are not simply its rows: those that it has replaced or never committed, those with masked rows,
 * and those from before a change of its columns.
 */
final class PaimonSources
{
    private static final Pattern IN_BUCKET = Pattern.compile("(?s)(.*?)(?:/[^/]+=[^/]*)*/bucket-\\d+/[^/]+");

    private PaimonSources() {}

    static void check(Catalog catalog, TableName target, List<SourceFile> files)
    {
        Map<Optional<String>, List<SourceFile>> byTable = files.stream()
                .collect(groupingBy(file -> Optional.of(IN_BUCKET.matcher(file.path())).filter(Matcher::matches).map(match -> match.group(1))));
        byTable.forEach((folder, own) -> folder.map(location -> catalog.tableAt(target, location))
                .filter(table -> table.schemas().exist())
                .ifPresent(table -> check(table, target, own)));
    }

    private static void check(Table source, TableName target, List<SourceFile> files)
    {
        Set<String> plain = source.snapshots().latest().map(snapshot -> plainFiles(source, snapshot)).orElse(Set.of());
        for (SourceFile file : files) {
            if (!plain.contains(file.path().substring(file.path().lastIndexOf('/') + 1))) {
                throw unsupported(
                        "Cannot add %s to table %s: it lies in the Paimon table at %s, whose files also hold old versions and deletes. "
                                + "Name that folder in register_table, and copy the rows with a query",
                        file.path(),
                        target,
                        source.location());
            }
        }
    }

    private static Set<String> plainFiles(Table source, Snapshot snapshot)
    {
        TableSchema schema = source.schemas().latest();
        if (schema.hasPrimaryKey() || snapshot.indexManifest().isPresent()) {
            return Set.of();
        }
        Set<Long> sameColumns = source.schemas().all().stream().filter(old -> old.fields().equals(schema.fields())).map(TableSchema::id)
                .collect(toImmutableSet());
        return source.manifests().liveFiles(snapshot).stream()
                .map(ManifestEntry::file)
                .filter(file -> sameColumns.contains(file.schemaId()))
                .map(DataFile::fileName)
                .collect(toImmutableSet());
    }
}
