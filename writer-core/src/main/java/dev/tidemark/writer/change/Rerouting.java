package dev.tidemark.writer.change;

import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.scan.StoredFile;
import dev.tidemark.writer.buffer.Lane;
import dev.tidemark.writer.buffer.WriteBatch;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.FileChanges;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.route.Router;
import io.trino.spi.Page;

import java.util.List;
import java.util.stream.IntStream;

/**
 * Writes prepared records again from the start, because another writer has since put one of their keys somewhere else.
 */
final class Rerouting
{
    private Rerouting() {}

    static List<CommitMessage> reroute(FileStore store, TableFiles latest, List<CommitMessage> messages, long bufferBytes)
    {
        TableSchema schema = store.schema();
        try (Router router = new Router(store); WriteBatch batch = new WriteBatch(store, latest, router, bufferBytes, false)) {
            if (schema.bucketMode() == BucketMode.CROSS_PARTITION && MergeOptions.of(schema).engine() == MergeEngine.DEDUPLICATE) {
                // The records of a key that moved lie in several buckets, with no order among them. At most one ends in a row.
                messages.forEach(message -> addOutcomes(store, message, true, batch));
                messages.forEach(message -> addOutcomes(store, message, false, batch));
            }
            else {
                messages.forEach(message -> addRecords(store, message, batch));
            }
            return batch.finish().stream().map(bucket -> bucket.toMessage(latest.snapshotId())).toList();
        }
    }

    private static void addRecords(FileStore store, CommitMessage message, WriteBatch batch)
    {
        FileChanges data = message.data();
        for (StoredFile file : store.open(message.bucket(), data.changelog().isEmpty() ? data.added() : data.changelog())) {
            store.scan(file, store.layout().fields(), records -> add(store, records, batch));
        }
    }

    private static void addOutcomes(FileStore store, CommitMessage message, boolean retractions, WriteBatch batch)
    {
        store.merge(store.schema(), store.open(message.bucket(), message.data().added()), store.layout().fields(), merged -> {
            int[] keys = IntStream.range(0, merged.keyCount()).filter(key -> merged.hasResult(key) && merged.isRetraction(key) == retractions).toArray();
            add(store, store.layout().results(merged, keys), batch);
        });
    }

    private static void add(FileStore store, Page records, WriteBatch batch)
    {
        batch.add(Lane.UPSERT, store.layout().rows(records), store.layout().kinds(records));
    }
}
