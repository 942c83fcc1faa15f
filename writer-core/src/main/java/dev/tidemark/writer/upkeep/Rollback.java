package dev.tidemark.writer.upkeep;

import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Erasures;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Snapshots;
import dev.tidemark.format.snapshot.Tag;
import dev.tidemark.reader.Timeline;
import dev.tidemark.writer.commit.WriteSupport;
import io.trino.spi.TrinoException;

import java.time.Clock;
import java.time.Instant;
import java.util.List;

import static io.trino.spi.StandardErrorCode.INVALID_ARGUMENTS;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;

/**
 * Takes a branch back to an earlier snapshot by deleting the later ones, as Paimon does. Their files become orphans.
 * Writers must be stopped first. If it is cut short the table is at one of the snapshots in between, and it can be run again.
 */
public final class Rollback
{
    private final Table table;
    private final Clock clock;

    public Rollback(Table table, Clock clock)
    {
        this.table = table;
        this.clock = clock;
    }

    /**
     * @param force whether to delete the tags of later snapshots, rather than refuse
     */
    public void toSnapshot(long id, boolean force)
    {
        Timeline timeline = new Timeline(table);
        to(table.snapshots().find(id).or(() -> timeline.tagOf(id).map(Tag::snapshot)).orElseThrow(() -> timeline.noSuchSnapshot(id)), force);
    }

    public void toTag(String name, boolean force)
    {
        to(table.tags().find(name).orElseThrow(() -> new Timeline(table).noSuchTag(name)).snapshot(), force);
    }

    private void to(Snapshot target, boolean force)
    {
        TableSchema current = table.schemas().latest();
        WriteSupport.check(table, current);
        WriteSupport.checkOwnsVersions(table, "roll back");
        List<String> laterTags = table.tags().all().stream().filter(tag -> tag.snapshot().id() > target.id()).map(Tag::name).toList();
        if (!laterTags.isEmpty() && !force) {
            throw new TrinoException(INVALID_ARGUMENTS, "Rolling table %s back to snapshot %s would destroy the tags %s. Use force => true to do that".formatted(table, target.id(), laterTags));
        }
        Snapshots snapshots = table.snapshots();
        if (snapshots.ids().stream().allMatch(id -> id <= target.id())) {
            return;
        }
        Instant firstErased = new Timeline(table).commit(target.id() + 1).map(Snapshot::time).orElse(target.time());
        table.erasures().add(new Erasures.Erasure(firstErased, clock.instant()));
        laterTags.forEach(table.tags()::delete);
        boolean restored = !snapshots.exists(target.id()) && snapshots.create(target);
        snapshots.writeLatestHint(target.id());
        if (restored) {
            snapshots.writeEarliestHint(target.id());
        }
        snapshots.ids().reversed().stream().filter(id -> id > target.id()).forEach(snapshots::delete);
        List<Long> records = table.changelogs().ids();
        if (!records.isEmpty() && records.getLast() >= target.id()) {
            records.reversed().stream().filter(id -> id >= target.id()).forEach(table.changelogs()::delete);
            table.changelogs().writeLatestHint(records.stream().filter(id -> id < target.id()).max(Long::compare).orElse(-1L));
        }
        restoreDefinition(current, table.schemas().get(target.schemaId()));
    }

    // Schemas stay as they are, unless the table was replaced since: the old files mean nothing under the new definition
    private void restoreDefinition(TableSchema current, TableSchema then)
    {
        TableSchema newest = table.schemas().get(table.schemas().ids().getLast());
        if (!current.describesSameTable(then) && !table.authority().publish(table, then.restoredAfter(newest, clock.millis()))) {
            throw new TrinoException(TRANSACTION_CONFLICT, "Table %s was altered during its rollback, and does not have the columns of that snapshot".formatted(table));
        }
    }
}
