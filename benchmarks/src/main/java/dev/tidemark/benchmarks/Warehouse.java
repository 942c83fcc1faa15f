package dev.tidemark.benchmarks;

import com.google.common.io.MoreFiles;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.io.Storage;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.RowKind;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.LongToDoubleFunction;
import java.util.stream.Stream;

import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;
import static java.util.Objects.requireNonNull;

/**
 * The benchmark's tables. Each is written when it is first needed, and later runs reuse it.
 */
final class Warehouse
{
    static final String DATABASE = "bench";
    static final int BUCKETS = 4;

    private static final int LIVE_COMMIT_ROWS = 1_000;

    private final Path root;
    private final long keys;
    private final int buckets;

    Warehouse(Path directory, long keys)
    {
        this(directory, keys, BUCKETS);
    }

    Warehouse(Path directory, long keys, int buckets)
    {
        this.root = directory.toAbsolutePath().resolve("keys-" + keys + (buckets == BUCKETS ? "" : "-buckets-" + buckets));
        this.buckets = buckets;
        this.keys = keys;
    }

    interface Batch
    {
        void writeTo(BatchTableWrite write)
                throws Exception;
    }

    interface Change
    {
        void applyTo(FileStoreTable table)
                throws Exception;
    }

    Path directory()
    {
        return requireNonNull(root.getParent());
    }

    long keys()
    {
        return keys;
    }

    Path root()
    {
        return root;
    }

    Path location(String table)
    {
        return root.resolve(DATABASE + ".db").resolve(table);
    }

    FileStoreTable open(String table)
    {
        return FileStoreTableFactory.create(LocalFileIO.create(), new org.apache.paimon.fs.Path(location(table).toString()));
    }

    Table table(String table)
    {
        return new Table(Storage.local(), new TableName(DATABASE, table), location(table).toString());
    }

    /**
     * Creates and fills a table unless it is there.
     */
    void prepare(String table, Schema schema, Work filling)
            throws Exception
    {
        if (begin(table, schema)) {
            filling.run();
            Files.createFile(marker(table));
        }
    }

    /**
     * Writes the shape's table unless it is there. The live table starts afresh each time.
     */
    void prepare(Shape shape)
            throws Exception
    {
        if (shape == Shape.LIVE) {
            prepare(Shape.UPDATED);
            copy(location(Shape.UPDATED.tableName()), location(shape.tableName()));
        }
        else {
            prepare(shape.tableName(), shape.schema(buckets), () -> fill(shape));
        }
    }

    /**
     * The shape's final rows as plain Parquet files.
     */
    List<Path> finalRows(Shape shape)
            throws Exception
    {
        String table = shape.tableName() + "_final";
        if (begin(table, shape.columns().option("write-only", "true").build())) {
            ReadBuilder read = open(shape.tableName()).newReadBuilder();
            commit(open(table), write -> {
                try (RecordReader<InternalRow> rows = read.newRead().createReader(read.newScan().plan())) {
                    for (RecordReader.RecordIterator<InternalRow> batch = rows.readBatch(); batch != null; batch = rows.readBatch()) {
                        for (InternalRow row = batch.next(); row != null; row = batch.next()) {
                            write.write(row);
                        }
                        batch.releaseBatch();
                    }
                }
            });
            Files.createFile(marker(table));
        }
        try (Stream<Path> files = Files.list(location(table).resolve("bucket-0"))) {
            return files.sorted().toList();
        }
    }

    /**
     * Makes a changed copy of a shape's table, named with a suffix, unless it is there.
     */
    void derive(Shape shape, String suffix, Change change)
            throws Exception
    {
        String table = shape.tableName() + "_" + suffix;
        if (!Files.exists(marker(table))) {
            copy(location(shape.tableName()), location(table));
            change.applyTo(open(table));
            Files.createFile(marker(table));
        }
    }

    void compact(FileStoreTable table)
            throws Exception
    {
        commit(table.copy(Map.of("write-only", "false")), write -> {
            for (int bucket = 0; bucket < buckets; bucket++) {
                write.compact(BinaryRow.EMPTY_ROW, bucket, true);
            }
        });
    }

    void commitUpdates(FileStoreTable table, Orders orders)
            throws Exception
    {
        commit(table, write -> {
            for (int row = 0; row < LIVE_COMMIT_ROWS; row++) {
                write.write(orders.row(orders.random().nextLong(keys)));
            }
        });
    }

    private void fill(Shape shape)
            throws Exception
    {
        // The buffer is large enough for each commit to leave one sorted run in a bucket
        FileStoreTable table = open(shape.tableName()).copy(Map.of("write-buffer-size", "1536 mb", "write-buffer-spillable", "true"));
        Orders orders = new Orders(shape, 1);
        switch (shape) {
            case UPDATED, TEXT_KEY, COMPOSITE_KEY, DELETION_VECTORS, LIVE -> {
                commitShare(table, orders, 1, 0);
                compact(table);
                for (int run = 0; run < 4; run++) {
                    commitShare(table, orders, 0.05, 0.005);
                }
            }
            case SKEWED -> {
                commitShare(table, orders, 1, 0);
                compact(table);
                for (int run = 0; run < 4; run++) {
                    commitShare(table, orders, key -> key < keys * 0.96 ? 0.004 : 0.9, 0.0005);
                }
            }
            case OWN_FILES -> WriteBenchmark.fill(this, shape.tableName());
            case CHURNED -> {
                for (int run = 0; run < 5; run++) {
                    commitShare(table, orders, 0.5, 0);
                }
            }
            case AGGREGATION -> {
                for (int run = 0; run < 3; run++) {
                    commitShare(table, orders, 1, 0);
                }
            }
            case PARTIAL -> {
                commitSource(table, orders, Column.PLANT, Column.ERP_SEQUENCE, 1);
                commitSource(table, orders, Column.STATUS, Column.MES_SEQUENCE, 1);
                commitSource(table, orders, Column.WAREHOUSE, Column.WMS_SEQUENCE, 1);
            }
            case UNEVEN -> {
                commitSource(table, orders, Column.PLANT, Column.CUSTOMER_ID, 1);
                commitSource(table, orders, Column.QUANTITY, Column.ERP_SEQUENCE, 0.9);
                commitSource(table, orders, Column.STATUS, Column.MES_SEQUENCE, 0.7);
                commitSource(table, orders, Column.WAREHOUSE, Column.WMS_SEQUENCE, 0.2);
            }
        }
    }

    private void commitShare(FileStoreTable table, Orders orders, double written, double deleted)
            throws Exception
    {
        commitShare(table, orders, _ -> written, deleted);
    }

    private void commitShare(FileStoreTable table, Orders orders, LongToDoubleFunction chanceOfWrite, double deleted)
            throws Exception
    {
        commit(table, write -> {
            for (long key = 0; key < keys; key++) {
                double written = chanceOfWrite.applyAsDouble(key);
                double draw = orders.random().nextDouble();
                if (draw < written + deleted) {
                    GenericRow row = orders.row(key);
                    row.setRowKind(draw < written ? RowKind.INSERT : RowKind.DELETE);
                    write.write(row);
                }
            }
        });
    }

    private void commitSource(FileStoreTable table, Orders orders, Column first, Column last, double share)
            throws Exception
    {
        commit(table, write -> {
            for (long key = 0; key < keys; key++) {
                if (share == 1 || orders.random().nextDouble() < share) {
                    write.write(orders.partialRow(key, first, last));
                }
            }
        });
    }

    void commit(FileStoreTable table, Batch batch)
            throws Exception
    {
        BatchWriteBuilder builder = table.newBatchWriteBuilder();
        try (IOManager spill = IOManager.create(root.toString());
                BatchTableWrite write = builder.newWrite();
                BatchTableCommit commit = builder.newCommit()) {
            write.withIOManager(spill);
            batch.writeTo(write);
            commit.commit(write.prepareCommit());
        }
    }

    /**
     * Creates the table empty, in place of what an interrupted run left, unless it is complete.
     */
    private boolean begin(String table, Schema schema)
            throws Exception
    {
        if (Files.exists(marker(table))) {
            return false;
        }
        System.err.printf("Writing %s with %,d keys%n", table, keys);
        recreate(table, schema);
        return true;
    }

    void recreate(String table, Schema schema)
            throws Exception
    {
        delete(location(table));
        new SchemaManager(LocalFileIO.create(), new org.apache.paimon.fs.Path(location(table).toString())).createTable(schema);
    }

    private Path marker(String table)
    {
        return root.resolve(table + ".complete");
    }

    static void copy(Path source, Path target)
            throws IOException
    {
        delete(target);
        try (Stream<Path> paths = Files.walk(source)) {
            for (Path path : paths.toList()) {
                Files.copy(path, target.resolve(source.relativize(path)));
            }
        }
    }

    private static void delete(Path directory)
            throws IOException
    {
        if (Files.exists(directory)) {
            MoreFiles.deleteRecursively(directory, ALLOW_INSECURE);
        }
    }
}
