package dev.tidemark.writer.backup;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import dev.tidemark.format.TablePaths;
import dev.tidemark.format.io.Bytes;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.manifest.ManifestFile;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.SchemaJson;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.archive.ArchiveSchemas;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;

/**
 * Takes out of metadata whatever points outside the table's folder, so that a copy does not depend on the files of its source: the external paths
 * of manifest entries, and a {@code data-file.path-directory} that lies elsewhere. Such files get their usual place in the copy.
 */
final class Relocation
{
    private static final String DIRECTORY = OptionKeys.DATA_FILE_PATH_DIRECTORY.key();

    private Relocation() {}

    static TableSchema inside(TableSchema schema)
    {
        boolean outside = schema.options().get(DIRECTORY)
                .filter(folder -> !TablePaths.resolve(".", folder).startsWith("./") || Splitter.on('/').splitToList(folder).contains(".."))
                .isPresent();
        return outside ? schema.withOptions(schema.options().without(DIRECTORY)) : schema;
    }

    /**
     * The same for the file of a schema, which may be a layout of the archive.
     */
    static Bytes schemaInside(Bytes content)
    {
        JsonObject json = JsonObject.parse(content.toByteArray());
        TableSchema schema = SchemaJson.read(json);
        Optional<TableSchema> archived = schema.options().get(ArchiveSchemas.SOURCE).map(TableSchema::fromJson).filter(own -> !inside(own).equals(own));
        if (inside(schema).equals(schema) && archived.isEmpty()) {
            return content;
        }
        ObjectNode options = (ObjectNode) json.get("options");
        options.remove(DIRECTORY);
        archived.ifPresent(own -> options.put(ArchiveSchemas.SOURCE, inside(own).toJson()));
        return Bytes.copyOf(JsonObject.toBytes(json.node()));
    }

    /**
     * The file of a snapshot, tag or record, for lists that may have other sizes now.
     */
    static Bytes withListSizes(Bytes content, Function<String, OptionalLong> sizeOfList)
    {
        JsonObject json = JsonObject.parse(content.toByteArray());
        boolean changed = false;
        for (String key : List.of("baseManifestList", "deltaManifestList", "changelogManifestList")) {
            OptionalLong recorded = json.findLong(key + "Size");
            OptionalLong actual = json.findText(key).map(sizeOfList).orElse(recorded);
            if (recorded.isPresent() && actual.isPresent() && !actual.equals(recorded)) {
                ((ObjectNode) json.node()).put(key + "Size", actual.getAsLong());
                changed = true;
            }
        }
        return changed ? Bytes.copyOf(JsonObject.toBytes(json.node())) : content;
    }

    static ManifestEntry inside(ManifestEntry entry)
    {
        DataFile file = entry.file();
        if (file.externalPath().isEmpty()) {
            return entry;
        }
        DataFile moved = new DataFile(
                file.fileName(),
                file.fileSize(),
                file.rowCount(),
                file.minKey(),
                file.maxKey(),
                file.keyStats(),
                file.valueStats(),
                file.minSequenceNumber(),
                file.maxSequenceNumber(),
                file.schemaId(),
                file.level(),
                file.extraFiles(),
                file.creationTime(),
                file.deleteRowCount(),
                file.embeddedIndex(),
                file.fileSource(),
                file.valueStatsColumns(),
                Optional.empty(),
                file.firstRowId(),
                file.writeColumns());
        return new ManifestEntry(entry.kind(), entry.partition(), entry.bucket(), entry.totalBuckets(), moved);
    }

    static IndexEntry inside(IndexEntry entry)
    {
        return new IndexEntry(
                entry.partition(),
                entry.bucket(),
                entry.indexType(),
                entry.fileName(),
                entry.fileSize(),
                entry.rowCount(),
                entry.vectors(),
                Optional.empty(),
                entry.globalIndex());
    }

    static ManifestFile withSize(ManifestFile manifest, long size)
    {
        return new ManifestFile(
                manifest.fileName(),
                size,
                manifest.addedFiles(),
                manifest.deletedFiles(),
                manifest.partitionStats(),
                manifest.schemaId(),
                manifest.minBucket(),
                manifest.maxBucket(),
                manifest.minLevel(),
                manifest.maxLevel(),
                manifest.minRowId(),
                manifest.maxRowId());
    }
}
