package dev.tidemark.format.index;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.format.schema.TableSchema;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * Reads and writes the hashes of all keys that were ever sent to a dynamic bucket.
 */
@Internal
public final class HashIndexes
{
    private HashIndexes() {}

    public static int[] read(Table table, TableSchema schema, IndexEntry entry)
    {
        String path = table.paths(schema).indexFile(entry);
        byte[] bytes = table.storage().read(path);
        if (bytes.length != entry.rowCount() * Integer.BYTES) {
            throw Storage.damaged(path, "it has %s bytes for %s hashes".formatted(bytes.length, entry.rowCount()), null);
        }
        int[] hashes = new int[bytes.length / Integer.BYTES];
        ByteBuffer.wrap(bytes).asIntBuffer().get(hashes);
        return hashes;
    }

    /**
     * @param hashes all hashes of the bucket, each once
     */
    public static IndexEntry write(Table table, TableSchema schema, BucketId bucket, int[] hashes)
    {
        ByteBuffer content = ByteBuffer.allocate(Math.multiplyExact(hashes.length, Integer.BYTES));
        content.asIntBuffer().put(hashes);
        return IndexFiles.write(table, schema, bucket, IndexEntry.HASH, content.array(), hashes.length, List.of());
    }
}
