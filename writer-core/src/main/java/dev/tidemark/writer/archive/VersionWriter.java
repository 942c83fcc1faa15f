package dev.tidemark.writer.archive;

import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.row.BinaryRowWriter;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.archive.ArchiveSchemas;
import dev.tidemark.reader.scan.ArchivedRows;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.writer.file.DataFileWriter;
import dev.tidemark.writer.file.RecordLayout;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.RunLengthEncodedBlock;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

import static io.trino.spi.type.BigintType.BIGINT;

/**
 * Writes one run of a period. Takes pages of {@link ArchivedRows#layout}.
 */
final class VersionWriter
        implements AutoCloseable
{
    private final BucketVersions versions;
    private final long period;
    private final long run;
    private final DataFileWriter writer;
    private final BinaryRowWriter keys;
    private final int[] storedChannels;
    private final Slice partition;
    private final List<ArchiveFile> files = new ArrayList<>();
    private BinaryRow firstKey = BinaryRow.EMPTY;
    private BinaryRow lastKey = BinaryRow.EMPTY;
    private long bytes;

    VersionWriter(BucketVersions versions, long period, long run)
    {
        this.versions = versions;
        this.period = period;
        this.run = run;
        this.writer = versions.edit().newWriter(versions.layout().id(), versions.bucket().bucket());
        this.keys = new BinaryRowWriter(versions.key());
        this.storedChannels = IntStream.range(versions.key().size(), ArchivedRows.layout(versions.key(), versions.values()).size()).toArray();
        this.partition = Slices.wrappedBuffer(versions.bucket().partition().toBytes());
    }

    void write(Page page)
    {
        int count = page.getPositionCount();
        if (count == 0) {
            return;
        }
        if (!versions.key().isEmpty()) {
            Block[] key = RecordLayout.blocks(versions.key().size(), page::getBlock);
            firstKey = bytes == 0 ? keys.row(key, 0) : firstKey;
            lastKey = keys.row(key, count - 1);
        }
        writer.write(page.getColumns(storedChannels)
                .prependColumn(RunLengthEncodedBlock.create(BIGINT, period, count))
                .prependColumn(RunLengthEncodedBlock.create(ArchiveSchemas.PARTITION.type().storedType(), partition, count)));
        bytes += FlatSizes.of(page, 0, count);
        if (bytes >= HistoryLimits.current().fileBytes()) {
            endFile();
        }
    }

    /**
     * Adds the files that were written since the last call to the edit. More rows may follow.
     */
    List<ArchiveFile> finish()
    {
        endFile();
        List<ArchiveFile> finished = List.copyOf(files);
        files.clear();
        versions.edit().add(finished);
        return finished;
    }

    @Override
    public void close()
    {
        writer.close();
    }

    // If the writer has ended a file by itself, both get the whole key range, which is merely wider than it need be
    private void endFile()
    {
        for (DataFile file : writer.finish()) {
            files.add(new ArchiveFile(versions.bucket().bucket(), file.withKeyRange(firstKey, lastKey).withSequenceNumbers(run, run)));
        }
        bytes = 0;
    }
}
