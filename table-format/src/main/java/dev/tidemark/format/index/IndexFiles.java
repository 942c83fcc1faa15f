package dev.tidemark.format.index;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.WriterIds;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.format.manifest.IndexEntry.VectorRange;
import dev.tidemark.format.schema.TableSchema;

import java.util.List;
import java.util.Optional;

final class IndexFiles
{
    private IndexFiles() {}

    static IndexEntry write(Table table, TableSchema schema, BucketId bucket, String type, byte[] content, int rowCount, List<VectorRange> vectors)
    {
        String name = "index-" + WriterIds.next() + "-0";
        table.storage().writeNew(table.paths(schema).indexFile(bucket.partition(), bucket.bucket(), name), content);
        return new IndexEntry(bucket.partition(), bucket.bucket(), type, name, content.length, rowCount, vectors, Optional.empty(), Optional.empty());
    }
}
