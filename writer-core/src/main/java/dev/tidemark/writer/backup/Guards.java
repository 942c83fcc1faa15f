package dev.tidemark.writer.backup;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveSchemas;
import io.trino.spi.TrinoException;

import java.util.Map;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_METADATA;
import static io.trino.spi.StandardErrorCode.INVALID_ARGUMENTS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;
import static java.util.function.Predicate.not;

/**
 * The reasons to refuse a backup that would destroy something: another table, somebody's writes, or the only good version of a file.
 */
record Guards(Table source, Table copy)
{
    private static final String MOVE_AWAY = "Move the target table's folder away, or back up to another warehouse";

    /**
     * Tells a table from one that is created later under its name. A copy has that of its source.
     */
    static String identity(Table table)
    {
        TableSchema first = table.schemas().get(0);
        return Hashing.farmHashFingerprint64()
                .hashString(first.timeMillis() + " " + Lists.transform(first.fields(), Field::name) + first.partitionKeys() + first.primaryKeys(), UTF_8)
                .toString();
    }

    /**
     * Comes before anything is written to the copy's folder.
     */
    void checkPlace()
    {
        String from = source.storage().identity(source.location());
        String to = copy.storage().identity(copy.location());
        if (from.startsWith(to) || to.startsWith(from)) {
            throw refusal("%s is the table's own folder, or one of the two lies in the other. Choose another warehouse".formatted(copy.location()));
        }
        // In this order, the files of a first backup that begins just now come with its record
        boolean occupied = copy.schemas().exist() || (!CopyRecord.isIn(copy) && hasFiles(copy));
        if (occupied && !CopyRecord.isIn(copy)) {
            throw refusal("%s is not a copy that a backup made, and is not empty. To put the table there, first drop or rename what is there"
                    .formatted(copy.location()));
        }
        if (occupied && CopyRecord.identityIn(copy).filter(known -> !known.equals(identity(source))).isPresent()) {
            throw anotherTable();
        }
    }

    void checkUnwritten(CopyRecord record, Map<Part, SmallFiles> present)
    {
        record.findForeign(present).ifPresent(path -> {
            throw refusal(("the table in the target was written to since the last backup or restore into it, and those changes would be lost: " +
                    "no backup wrote %s. %s").formatted(path, MOVE_AWAY));
        });
    }

    /**
     * Refuses a source that has lost what the copy still has, other than by expiry, a rollback or {@code drop_history}.
     */
    void checkFollows(Map<Part, SmallFiles> present, Map<Part, SmallFiles> wanted)
    {
        SmallFiles old = requireNonNull(present.get(Part.MAIN));
        SmallFiles next = requireNonNull(wanted.get(Part.MAIN));
        if (!old.names(Section.SNAPSHOTS).isEmpty() && next.names(Section.SNAPSHOTS).isEmpty()) {
            throw refusal("it has no snapshots, though its copy has. If they are lost, restore the table from the copy. Otherwise: " + MOVE_AWAY);
        }
        // Even a rollback keeps the first commit
        String first = Section.SNAPSHOTS.file(1);
        if (old.commit(first).flatMap(own -> next.commit(first).filter(not(own::isSameCommit))).isPresent()) {
            throw anotherTable();
        }
        checkUnchanged(old, next, !old.names(Section.ROLLBACKS).containsAll(next.names(Section.ROLLBACKS)));

        Optional<SmallFiles> oldArchive = Optional.ofNullable(present.get(Part.ARCHIVE)).filter(files -> !files.of(Section.SNAPSHOTS).isEmpty());
        Optional<SmallFiles> nextArchive = Optional.ofNullable(wanted.get(Part.ARCHIVE));
        if (oldArchive.isEmpty()) {
            return;
        }
        if (nextArchive.map(Guards::archiveId).equals(oldArchive.map(Guards::archiveId))) {
            checkUnchanged(oldArchive.get(), nextArchive.orElseThrow(), false);
        }
        else if (hasRecordedSince(oldArchive.get(), next)) {
            throw refusal(("its history archive is gone, though its recording was never ended. Put the folder %s/%s back from the copy, " +
                    "or delete that folder in the copy too").formatted(source.location(), Archive.FOLDER));
        }
    }

    static Optional<String> archiveId(SmallFiles archive)
    {
        return archive.of(Section.SNAPSHOTS).keySet().stream()
                .max(comparingLong(Section::idOf))
                .flatMap(archive::commit)
                .map(version -> Archive.stateOf(archive.branch(), version).id());
    }

    private boolean hasRecordedSince(SmallFiles archive, SmallFiles next)
    {
        long lastArchived = archive.of(Section.SCHEMAS).keySet().stream()
                .flatMap(file -> archive.schema(file).flatMap(layout -> layout.options().get(ArchiveSchemas.SOURCE)).stream())
                .mapToLong(json -> TableSchema.fromJson(json).id())
                .max()
                .orElse(0);
        return next.ids(Section.SCHEMAS).tailSet(lastArchived).stream()
                .flatMap(id -> next.schema(Section.SCHEMAS.file(id)).stream())
                .allMatch(schema -> Archive.retention(source, schema).isPresent());
    }

    /**
     * JSON has no checksum, so a file that has changed in place may still be read. The record vouches for that of the copy.
     *
     * @param rolledBack whether a commit may have come back, with another time, by a fast-forward
     */
    private void checkUnchanged(SmallFiles old, SmallFiles next, boolean rolledBack)
    {
        for (Section section : Section.DEFINING) {
            for (String file : Maps.difference(old.of(section), next.of(section)).entriesDiffering().keySet()) {
                boolean changed = section == Section.SCHEMAS
                        ? hasChanged(old.schema(file).orElseThrow(), next.schema(file).orElseThrow())
                        : !rolledBack && hasChanged(section, old.commit(file).orElseThrow(), next.commit(file).orElseThrow());
                if (changed) {
                    String message = "Cannot back up table %s: file %s has changed since it was copied, so it may be damaged. " +
                            "Put %s in its place or, if the change is intended, delete that";
                    throw error(PAIMON_BAD_METADATA, message, source, next.path(file), old.path(file));
                }
            }
        }
    }

    // Paimon's fast-forward exchanges a schema for one of another time
    private static boolean hasChanged(TableSchema old, TableSchema next)
    {
        return old.timeMillis() == next.timeMillis() && !old.equals(next);
    }

    // Engines differ in which properties they give to a tag, and to the snapshot that a rollback makes of one
    private static boolean hasChanged(Section section, Snapshot old, Snapshot next)
    {
        boolean sameKeys = section != Section.TAGS && old.properties().keySet().equals(next.properties().keySet());
        return old.isSameCommit(next) && !(sameKeys ? old.equals(next) : old.withProperties(Map.of()).equals(next.withProperties(Map.of())));
    }

    // A backup that was killed as it began may have left a temporary file
    private static boolean hasFiles(Table table)
    {
        return table.storage().listFiles(table.location()).stream().anyMatch(file -> !file.location().fileName().matches("\\..*\\.tmp"));
    }

    private TrinoException anotherTable()
    {
        return refusal("%s is the copy of another table, or of one that was dropped and created again. %s".formatted(copy.location(), MOVE_AWAY));
    }

    private TrinoException refusal(String reason)
    {
        return error(INVALID_ARGUMENTS, "Cannot back up table %s: %s", source, reason);
    }
}
