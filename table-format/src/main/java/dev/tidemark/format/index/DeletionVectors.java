package dev.tidemark.format.index;

import com.google.common.hash.Hashing;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.TablePaths;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.format.manifest.IndexEntry.VectorRange;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import org.roaringbitmap.RoaringBitmap;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.tidemark.format.Errors.unsupported;
import static java.lang.Math.toIntExact;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

/**
 * Reads and writes the positions of deleted rows. A vector is a length, a magic number, a bitmap and a checksum.
 */
@Internal
public final class DeletionVectors
{
    private static final byte FILE_VERSION = 1;
    private static final int MAGIC_32 = 0x5E43F2D0;
    private static final int MAGIC_64 = 0xD1D33964;
    private static final int FRAME_BYTES = 2 * Integer.BYTES;

    private DeletionVectors() {}

    /**
     * The vectors that index entries point at, by bucket and name of the data file.
     */
    public static Map<BucketId, Map<String, DeletionFile>> locate(TablePaths paths, Collection<IndexEntry> entries)
    {
        Map<BucketId, Map<String, DeletionFile>> vectors = new HashMap<>();
        for (IndexEntry entry : entries) {
            if (entry.indexType().equals(IndexEntry.DELETION_VECTORS)) {
                String path = paths.indexFile(entry);
                Map<String, DeletionFile> ofBucket = vectors.computeIfAbsent(entry.bucketId(), _ -> new HashMap<>());
                for (VectorRange range : entry.vectors()) {
                    ofBucket.put(range.dataFileName(), new DeletionFile(path, range.offset(), range.length(), range.cardinality()));
                }
            }
        }
        return vectors;
    }

    public static RoaringBitmap read(Storage storage, DeletionFile file)
    {
        return Storage.decode(file.path(), () -> {
            long offset = file.offset();
            checkArgument(offset > 0 && file.length() >= FRAME_BYTES, "no deletion vector can lie at byte %s with length %s", offset, file.length());
            // The recorded length leaves out the frame of a 32-bit vector, and includes that of a 64-bit one, which may end the file
            ByteBuffer vector = ByteBuffer.wrap(storage.readAtMost(file.path(), offset, toIntExact(file.length() + FRAME_BYTES)));
            int length = vector.getInt();
            checkArgument(length >= Integer.BYTES && length <= vector.capacity() - FRAME_BYTES, "a deletion vector has the wrong length");
            checkArgument(checksum(vector.array(), length) == vector.getInt(Integer.BYTES + length), "a deletion vector fails its checksum");
            int magic = vector.getInt();
            RoaringBitmap positions = decode(magic, vector.limit(Integer.BYTES + length).slice().order(LITTLE_ENDIAN));
            checkArgument(length == (magic == MAGIC_32 ? file.length() : file.length() - FRAME_BYTES), "a deletion vector has the wrong length");
            long rows = positions.getLongCardinality();
            checkArgument(file.cardinality().orElse(rows) == rows, "a deletion vector does not have the number of rows that its manifest records");
            return positions;
        });
    }

    /**
     * Writes one index file, in the width that the table asks for.
     *
     * @param vectors deleted positions by name of the data file
     */
    public static IndexEntry write(Table table, TableSchema schema, BucketId bucket, Map<String, RoaringBitmap> vectors)
    {
        boolean wide = OptionKeys.DELETION_VECTORS_BITMAP64.get(schema);
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        content.write(FILE_VERSION);
        List<VectorRange> ranges = new ArrayList<>();
        vectors.forEach((dataFileName, positions) -> {
            byte[] vector = encode(positions, wide);
            int length = wide ? vector.length : vector.length - FRAME_BYTES;
            ranges.add(new VectorRange(dataFileName, content.size(), length, OptionalLong.of(positions.getLongCardinality())));
            content.writeBytes(vector);
        });
        return IndexFiles.write(table, schema, bucket, IndexEntry.DELETION_VECTORS, content.toByteArray(), ranges.size(), ranges);
    }

    private static RoaringBitmap decode(int magic, ByteBuffer content)
    {
        if (magic != MAGIC_32 && magic != MAGIC_64) {
            throw unsupported("Deletion vectors with the magic number %08x are not supported", magic);
        }
        RoaringBitmap positions = new RoaringBitmap();
        if (magic == MAGIC_64) {
            long bitmaps = content.getLong();
            if (bitmaps == 0) {
                return positions;
            }
            checkArgument(bitmaps == 1 && content.getInt() == 0, "a deletion vector has positions beyond the rows that a file can hold");
        }
        try {
            positions.deserialize(content);
        }
        catch (IOException e) {
            throw new IllegalArgumentException("a deletion vector is not a bitmap", e);
        }
        return positions;
    }

    private static byte[] encode(RoaringBitmap positions, boolean wide)
    {
        RoaringBitmap compact = positions.clone();
        compact.runOptimize();
        int length = Integer.BYTES + (wide ? Long.BYTES + Integer.BYTES : 0) + compact.serializedSizeInBytes();
        ByteBuffer vector = ByteBuffer.allocate(length + FRAME_BYTES).putInt(length).putInt(wide ? MAGIC_64 : MAGIC_32);
        if (wide) {
            vector.putLong(Long.reverseBytes(1)).putInt(0);
        }
        compact.serialize(vector);
        return vector.putInt(Integer.BYTES + length, checksum(vector.array(), length)).array();
    }

    private static int checksum(byte[] vector, int length)
    {
        return Hashing.crc32().hashBytes(vector, Integer.BYTES, length).asInt();
    }
}
