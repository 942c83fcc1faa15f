package dev.tidemark.trino.read;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.plan.BucketSizes;
import dev.tidemark.reader.plan.StoredKeys;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.config.PaimonSessionProperties;
import dev.tidemark.trino.handle.BucketPartitioning;
import dev.tidemark.trino.handle.HiddenColumns;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.trino.handle.ScanHints.Buckets;
import dev.tidemark.trino.handle.ScanHints.Together;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPartitioningHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTablePartitioning;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntSupplier;

import static java.util.Objects.requireNonNull;

/**
 * Lets Trino join and group a primary-key table bucket by bucket, so that its rows need no exchange.
 * <p>
 * A scan is partitioned only when the optimizer asks for it, since any other is better spread split by split. No order is declared: a split gives
 * its rows file after file.
 */
@Internal
public final class BucketExecution
{
    private final Tables tables;
    private final IntSupplier workers;

    public BucketExecution(Tables tables, IntSupplier workers)
    {
        this.tables = requireNonNull(tables, "tables is null");
        this.workers = requireNonNull(workers, "workers is null");
    }

    /**
     * @param required the partitioning of the other side of a join, if that has one already
     */
    public Optional<ConnectorTableHandle> applyPartitioning(
            ConnectorSession session,
            PaimonTableHandle table,
            Optional<ConnectorPartitioningHandle> required,
            List<ColumnHandle> columns)
    {
        TableSchema schema = table.schema();
        List<PaimonColumnHandle> wanted = Lists.transform(columns, PaimonColumnHandle.class::cast);
        List<PaimonColumnHandle> bucketKey = Lists.transform(schema.bucketKey(), PaimonColumnHandle::of);
        if (!PaimonSessionProperties.isBucketExecutionEnabled(session) || !isPlainRead(table) || !wanted.containsAll(bucketKey)
                || !schema.bucketKey().stream().allMatch(StoredKeys::compareAsInSql)) {
            return Optional.empty();
        }
        BucketPartitioning own = BucketPartitioning.of(schema);
        if (required.isPresent() && !(required.get() instanceof BucketPartitioning other && own.refines(other)
                && wanted.subList(0, Math.min(wanted.size(), bucketKey.size())).equals(bucketKey))) {
            return Optional.empty();
        }
        return BucketSizes.of(tables.state(table.table()), Filters.toStored(schema, table.partitionFilter()))
                .flatMap(sizes -> required.isPresent()
                        ? Optional.of(new Buckets((BucketPartitioning) required.get(), wanted, Together.ON_ONE_NODE))
                        : choose(session, table, wanted, sizes))
                .map(buckets -> table.withHints(table.hints().withBuckets(buckets)));
    }

    private static boolean isPlainRead(PaimonTableHandle table)
    {
        return table.scan() instanceof Scan.Rows && table.schema().hasPrimaryKey() && !table.partitionFilter().isNone() && table.hints().limit().isEmpty()
                && !table.hints().columns().orElse(Set.of()).contains(HiddenColumns.ROW_ID);
    }

    private Optional<Buckets> choose(ConnectorSession session, PaimonTableHandle table, List<PaimonColumnHandle> wanted, BucketSizes sizes)
    {
        // Trino deals buckets to nodes at random, so each node needs a few of them to get its share
        int nodes = Math.max(1, workers.getAsInt());
        if (nodes > 1 && sizes.largestOverPartitions() > sizes.total() / (2L * nodes)) {
            return Optional.empty();
        }
        TableSchema schema = table.schema();
        BucketPartitioning partitioning = BucketPartitioning.of(schema);
        long share = Math.max(PaimonSessionProperties.targetSplitSize(session).toBytes(), sizes.total() / nodes / Runtime.getRuntime().availableProcessors());
        return columns(table, schema.primaryKeyFields(), wanted).map(columns -> new Buckets(partitioning, columns, Together.IN_ONE_ROW))
                .or(() -> columns(table, schema.partitionFields(), wanted)
                        .filter(_ -> sizes.largest() <= share)
                        .map(columns -> new Buckets(partitioning, columns, Together.IN_ONE_SPLIT)))
                .or(() -> columns(table, List.of(), wanted).map(columns -> new Buckets(partitioning, columns, Together.ON_ONE_NODE)));
    }

    /**
     * The bucket key and some further fields, if all are wanted. A partition column that the filter leaves one value need not be.
     */
    private static Optional<List<PaimonColumnHandle>> columns(PaimonTableHandle table, List<Field> further, List<PaimonColumnHandle> wanted)
    {
        Set<PaimonColumnHandle> columns = new LinkedHashSet<>(Lists.transform(table.schema().bucketKey(), PaimonColumnHandle::of));
        for (Field field : further) {
            if (!StoredKeys.compareAsInSql(field)) {
                return Optional.empty();
            }
            PaimonColumnHandle column = PaimonColumnHandle.of(field);
            if (!table.partitionFilter().getDomain(column, column.type()).isNullableSingleValue()) {
                columns.add(column);
            }
        }
        return wanted.containsAll(columns) ? Optional.of(List.copyOf(columns)) : Optional.empty();
    }

    static Optional<ConnectorTablePartitioning> partitioning(PaimonTableHandle table)
    {
        return table.hints().buckets().map(buckets -> new ConnectorTablePartitioning(
                buckets.partitioning(), ImmutableList.copyOf(buckets.columns()), buckets.together() != Together.ON_ONE_NODE));
    }
}
