package dev.tidemark.trino.procedure;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.format.snapshot.Tag;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.trino.write.Fragments;
import dev.tidemark.trino.write.StatementAttempts;
import dev.tidemark.writer.Optimizer;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitResult;
import dev.tidemark.writer.commit.MetadataCommits;
import dev.tidemark.writer.commit.WriteSupport;
import dev.tidemark.writer.schema.Rescaling;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import dev.tidemark.writer.upkeep.OrphanFiles;
import dev.tidemark.writer.upkeep.PartitionExpiry;
import dev.tidemark.writer.upkeep.Rollback;
import dev.tidemark.writer.upkeep.Tagging;
import io.airlift.slice.Slice;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorSession;

import java.time.Clock;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.trino.config.PaimonSessionProperties.EXPIRE_SNAPSHOTS_MIN_RETENTION;
import static dev.tidemark.trino.config.PaimonSessionProperties.REMOVE_ORPHAN_FILES_MIN_RETENTION;
import static dev.tidemark.trino.procedure.PaimonExecuteHandle.missing;
import static dev.tidemark.trino.procedure.TableProcedure.BUCKET;
import static dev.tidemark.trino.procedure.TableProcedure.FORCE;
import static dev.tidemark.trino.procedure.TableProcedure.RETAIN;
import static dev.tidemark.trino.procedure.TableProcedure.RETENTION_THRESHOLD;
import static dev.tidemark.trino.procedure.TableProcedure.SNAPSHOT_ID;
import static dev.tidemark.trino.procedure.TableProcedure.TAG;
import static dev.tidemark.trino.procedure.TableProcedure.VERSION;
import static io.trino.spi.StandardErrorCode.INVALID_PROCEDURE_ARGUMENT;
import static java.lang.Math.toIntExact;

/**
 * Carries out {@code ALTER TABLE EXECUTE}.
 */
@Internal
public record TableProcedures(Tables tables, Clock clock, Function<ConnectorSession, StatementAttempts> attempts, Erasing erasing)
{
    private static final Duration DEFAULT_ORPHAN_AGE = Duration.ofDays(1);
    private static final String CHECKED_FILES = "checked files";

    public PaimonExecuteHandle prepare(ConnectorSession session, ConnectorAccessControl access, PaimonTableHandle table, String name, Map<String, Object> given)
    {
        TableProcedure procedure = TableProcedure.valueOf(name);
        procedure.checkAccess(access, tables.forWrite(session, table));
        if (procedure == TableProcedure.ERASE) {
            erasing.prepare(session, tables.forWrite(session, table), table);
        }
        PaimonExecuteHandle call = PaimonExecuteHandle.of(table.table(), procedure, given);
        if (procedure == TableProcedure.ADD_FILES) {
            attempts.apply(session).once(CHECKED_FILES, () -> new AddingFiles(tables, access, call));
        }
        return call;
    }

    /**
     * Turns the scan of a table into the rewriting, the archiving, the restoring or the erasing of its files.
     */
    public PaimonTableHandle beginRewrite(ConnectorSession session, PaimonExecuteHandle call, PaimonTableHandle source)
    {
        if (call.procedure() == TableProcedure.RESTORE) {
            String version = call.text(VERSION).filter(text -> !text.isEmpty()).orElseThrow(missing(VERSION));
            return Restoring.begin(source, tables.namedState(session, tables.table(call.table()), version));
        }
        if (call.procedure() == TableProcedure.ARCHIVE_HISTORY) {
            return new Archiving(tables.table(call.table()), clock).begin(source);
        }
        if (call.procedure() == TableProcedure.ERASE) {
            return Erasing.begin(tables.table(call.table()), source);
        }
        WriteSupport.check(tables.table(call.table()), source.schema());
        if (!source.filter().isAll()) {
            throw unsupported("The WHERE clause of %s may use only partition columns", call);
        }
        if (call.procedure() == TableProcedure.OPTIMIZE) {
            return source.withScan(new Scan.Rewrite(OptionalInt.empty()));
        }
        if (source.schema().bucketMode() != BucketMode.FIXED || bucketCount(call) < 1) {
            String change = "'%s' from bucket = %s to %s".formatted(source.name(), source.schema().bucketCount(), bucketCount(call));
            throw error(INVALID_PROCEDURE_ARGUMENT, "Cannot rescale %s: both must be positive. To change the kind of bucketing, use CREATE TABLE AS.", change);
        }
        return source.withScan(new Scan.Rewrite(OptionalInt.of(bucketCount(call))));
    }

    public Map<String, Long> finishRewrite(ConnectorSession session, PaimonExecuteHandle call, Collection<Slice> fragments, List<Object> splits)
    {
        Table table = tables.table(call.table());
        if (call.procedure() == TableProcedure.ARCHIVE_HISTORY) {
            return new Archiving(table, clock).finish(attempts.apply(session), fragments, splits);
        }
        if (call.procedure() == TableProcedure.RESTORE) {
            return Restoring.finish(table, clock, attempts.apply(session), fragments, splits);
        }
        if (call.procedure() == TableProcedure.ERASE) {
            return Erasing.finish(table, clock, attempts.apply(session), orphanAge(session, call.duration(RETENTION_THRESHOLD)), splits);
        }
        List<Optimizer.Task> tasks = splits.stream().map(split -> ((RewriteSplit) split).task()).toList();
        List<CommitMessage> messages = Fragments.decode(fragments);
        StatementAttempts statement = attempts.apply(session);
        Supplier<CommitRequest> request = () -> statement.once("request", () -> Optimizer.request(table, tasks, messages));
        Supplier<Rescaling> rescaling = () -> statement.once("rescaling", () -> new Rescaling(table, bucketCount(call), clock));
        CommitResult result = call.procedure() == TableProcedure.RESCALE
                ? statement.attemptUnlessUndone(() -> rescaling.get().commit(request.get(), schema -> files -> statement.commit(table, schema, clock, files)))
                : statement.attempt(() -> statement.commit(table, call.table().schema(), clock, request.get()));
        long addedFiles = 0;
        for (CommitMessage message : messages) {
            addedFiles += message.data().added().size() + (result.droppedCompactions().contains(message.bucket()) ? 0 : message.compaction().added().size());
        }
        return ImmutableMap.of("added_data_files_count", addedFiles, "conflicting_buckets_count", (long) result.droppedCompactions().size());
    }

    public Map<String, Long> execute(ConnectorSession session, PaimonExecuteHandle call)
    {
        StatementAttempts statement = attempts.apply(session);
        if (call.procedure() == TableProcedure.ADD_FILES) {
            return statement.<AddingFiles>once(CHECKED_FILES, () -> {
                throw new IllegalStateException("Not prepared: " + call);
            }).execute(statement, clock);
        }
        return statement.attempt(() -> execute(session, statement, call));
    }

    private Map<String, Long> execute(ConnectorSession session, StatementAttempts statement, PaimonExecuteHandle call)
    {
        Table table = tables.table(call.table());
        Optional<Duration> threshold = call.duration(RETENTION_THRESHOLD);
        Optional<Authorship> author = Optional.of(statement.author());
        return switch (call.procedure()) {
            case OPTIMIZE, RESCALE, ARCHIVE_HISTORY, RESTORE, ERASE -> throw new IllegalArgumentException("Runs after a scan: " + call);
            case ADD_FILES -> throw new IllegalArgumentException("Makes its own attempts: " + call);
            case OPTIMIZE_MANIFESTS -> done(() -> new MetadataCommits(table, clock, author).compactManifests());
            case EXPIRE_SNAPSHOTS -> ImmutableMap.of("expired_snapshots_count", expireSnapshots(session, table, threshold));
            case REMOVE_ORPHAN_FILES -> ImmutableMap.of("deleted_files_count", removeOrphanFiles(session, table, threshold));
            case EXPIRE_PARTITIONS -> ImmutableMap.of("expired_partitions_count", (long) new PartitionExpiry(table, clock, author).expire(Optional.empty()));
            case CREATE_TAG -> ImmutableMap.of(SNAPSHOT_ID, StateCopy.shownId(createTag(statement, table, call).snapshot()));
            case DELETE_TAG -> done(() -> deleteTag(statement, table, tag(call)));
            case ROLLBACK_TO_SNAPSHOT -> done(() -> new Rollback(table, clock, author)
                    .toSnapshot(call.number(SNAPSHOT_ID).orElseThrow(missing(SNAPSHOT_ID)), call.flag(FORCE)));
            case ROLLBACK_TO_TAG -> done(() -> new Rollback(table, clock, author).toTag(tag(call), call.flag(FORCE)));
            case DROP_HISTORY -> done(new HistoryUpkeep(table, clock)::drop);
        };
    }

    // An earlier attempt of the statement may have made the tag
    private Tag createTag(StatementAttempts statement, Table table, PaimonExecuteHandle call)
    {
        Optional<Tag> present = table.tags().find(tag(call));
        Tagging tagging = new Tagging(table, clock);
        if (!statement.once("tag existed", present::isPresent) && present.isPresent()) {
            tagging.confirm(present.get());
            return present.get();
        }
        return tagging.create(tag(call), call.number(SNAPSHOT_ID), call.duration(RETAIN));
    }

    // An earlier attempt of the statement may have deleted the tag
    private void deleteTag(StatementAttempts statement, Table table, String name)
    {
        boolean present = table.tags().find(name).isPresent();
        if (!statement.once("tag existed", () -> present) || present) {
            new Tagging(table, clock).delete(name);
        }
    }

    private long expireSnapshots(ConnectorSession session, Table table, Optional<Duration> threshold)
    {
        Expiry expiry = new Expiry(table, clock);
        if (threshold.isPresent()) {
            checkThreshold(session, threshold.orElseThrow(), EXPIRE_SNAPSHOTS_MIN_RETENTION, "paimon.expire-snapshots.min-retention");
            return expiry.expireOlderThan(threshold.orElseThrow());
        }
        // One run stops at snapshot.expire.limit
        return LongStream.generate(expiry::expire).takeWhile(expired -> expired > 0).sum();
    }

    private long removeOrphanFiles(ConnectorSession session, Table table, Optional<Duration> threshold)
    {
        return new OrphanFiles(table, clock).remove(orphanAge(session, threshold));
    }

    private static Duration orphanAge(ConnectorSession session, Optional<Duration> threshold)
    {
        Duration age = threshold.orElseGet(() -> Comparators.max(DEFAULT_ORPHAN_AGE, minimum(session, REMOVE_ORPHAN_FILES_MIN_RETENTION).toJavaTime()));
        checkThreshold(session, age, REMOVE_ORPHAN_FILES_MIN_RETENTION, "paimon.remove-orphan-files.min-retention");
        return age;
    }

    private static void checkThreshold(ConnectorSession session, Duration threshold, String sessionProperty, String catalogProperty)
    {
        io.airlift.units.Duration minimum = minimum(session, sessionProperty);
        if (threshold.compareTo(minimum.toJavaTime()) < 0) {
            String advice = "Change that with the catalog property %s or the session property %s.".formatted(catalogProperty, sessionProperty);
            throw error(INVALID_PROCEDURE_ARGUMENT, "The retention_threshold is shorter than the minimum retention of %s. %s", minimum, advice);
        }
    }

    private static io.airlift.units.Duration minimum(ConnectorSession session, String property)
    {
        return session.getProperty(property, io.airlift.units.Duration.class);
    }

    private static int bucketCount(PaimonExecuteHandle call)
    {
        return toIntExact(call.number(BUCKET).orElseThrow(missing(BUCKET)));
    }

    private static String tag(PaimonExecuteHandle call)
    {
        return call.text(TAG).orElseThrow(missing(TAG));
    }

    private static Map<String, Long> done(Runnable action)
    {
        action.run();
        return ImmutableMap.of();
    }
}
