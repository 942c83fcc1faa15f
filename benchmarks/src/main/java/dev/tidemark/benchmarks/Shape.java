package dev.tidemark.benchmarks;

import com.google.common.collect.ImmutableMap;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;

import java.util.List;
import java.util.Map;

import static java.util.Locale.ENGLISH;

enum Shape
{
    /**
     * A compacted base, then four commits that each update 5% of the keys and delete 0.5%.
     */
    UPDATED,
    /**
     * {@link #UPDATED} with keys like {@code PO-2026-000012345}.
     */
    TEXT_KEY,
    /**
     * {@link #UPDATED} with the key (plant, order_id).
     */
    COMPOSITE_KEY,
    /**
     * {@link #COMPOSITE_KEY} in buckets by plant, of which one has three quarters of the orders. Nine updates in ten hit the newest 4% of the orders.
     */
    SKEWED,
    /**
     * Five uncompacted runs that each rewrite a random half of the keys.
     */
    CHURNED,
    /**
     * Three sources that each write their own sequence group for every key, uncompacted.
     */
    PARTIAL,
    /**
     * Four sources that write their own columns for 100, 90, 70 and 20% of the keys, uncompacted. The second has quantity, and the third status.
     */
    UNEVEN,
    /**
     * Three uncompacted runs that each add to every key.
     */
    AGGREGATION,
    /**
     * The commits of {@link #UPDATED} on a table with deletion vectors.
     */
    DELETION_VECTORS,
    /**
     * {@link #UPDATED} in files that Tidemark wrote.
     */
    OWN_FILES,
    /**
     * {@link #UPDATED} with a commit of 1,000 rows before every query.
     */
    LIVE;

    String label()
    {
        return tableName().replace('_', '-');
    }

    String tableName()
    {
        return name().toLowerCase(ENGLISH);
    }

    List<Column> key()
    {
        return this == COMPOSITE_KEY || this == SKEWED ? List.of(Column.PLANT, Column.ORDER_ID) : List.of(Column.ORDER_ID);
    }

    /**
     * The quantity that 1% of the rows are below. A sum of three uniform values is below x with probability x³/6.
     */
    long firstPercentileOfQuantity()
    {
        return Math.round(Orders.QUANTITIES * (this == AGGREGATION ? Math.cbrt(0.06) : 0.01));
    }

    Schema.Builder columns()
    {
        Schema.Builder schema = Schema.newBuilder().option("file.format", "parquet").option("file.compression", "zstd");
        for (Column column : Column.values()) {
            schema.column(column.columnName(), this == TEXT_KEY && column == Column.ORDER_ID ? DataTypes.STRING() : column.type());
        }
        return schema;
    }

    Schema schema()
    {
        return schema(Warehouse.BUCKETS);
    }

    Schema schema(int buckets)
    {
        return columns()
                .primaryKey(key().stream().map(Column::columnName).toList())
                .option("bucket", String.valueOf(buckets))
                // A writer that never compacts would leave its files invisible in a table with deletion vectors
                .option("write-only", String.valueOf(this != DELETION_VECTORS))
                .options(mergeOptions())
                .build();
    }

    private Map<String, String> mergeOptions()
    {
        return switch (this) {
            case UPDATED, TEXT_KEY, COMPOSITE_KEY, CHURNED, OWN_FILES, LIVE -> ImmutableMap.of();
            case SKEWED -> ImmutableMap.of("bucket-key", "plant");
            case DELETION_VECTORS -> ImmutableMap.of("deletion-vectors.enabled", "true");
            case PARTIAL -> ImmutableMap.of(
                    "merge-engine", "partial-update",
                    "fields.erp_sequence.sequence-group", "plant,product,customer_id,quantity",
                    "fields.mes_sequence.sequence-group", "status,machine_id,produced,temperature",
                    "fields.wms_sequence.sequence-group", "warehouse,amount,note,shipped_at");
            case UNEVEN -> ImmutableMap.of(
                    "merge-engine", "partial-update",
                    "fields.erp_sequence.sequence-group", "quantity",
                    "fields.mes_sequence.sequence-group", "status,machine_id,produced,temperature",
                    "fields.wms_sequence.sequence-group", "warehouse,amount,note,shipped_at");
            case AGGREGATION -> ImmutableMap.of(
                    "merge-engine", "aggregation",
                    "fields.quantity.aggregate-function", "sum",
                    "fields.produced.aggregate-function", "sum",
                    "fields.amount.aggregate-function", "sum",
                    "fields.temperature.aggregate-function", "max",
                    "fields.shipped_at.aggregate-function", "min",
                    "fields.status.aggregate-function", "last_value");
        };
    }
}
