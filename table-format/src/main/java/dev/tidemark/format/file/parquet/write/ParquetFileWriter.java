package dev.tidemark.format.file.parquet.write;

import com.google.common.io.CountingOutputStream;
import com.google.common.primitives.Ints;
import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnBounds;
import dev.tidemark.format.file.ColumnFileWriter;
import dev.tidemark.format.file.Compression;
import dev.tidemark.format.file.parquet.write.ChunkWriter.WrittenChunk;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.Field;
import io.trino.spi.Page;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnOrder;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.TypeDefinedOrder;
import org.apache.parquet.format.Util;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

import static java.lang.Math.min;
import static java.lang.Math.toIntExact;
import static java.nio.charset.StandardCharsets.US_ASCII;

@Internal
public final class ParquetFileWriter
        implements ColumnFileWriter
{
    private static final byte[] MAGIC = "PAR1".getBytes(US_ASCII);
    private static final String CREATED_BY = "tidemark version 1.0.0 (build n/a)";
    private static final int MAX_STEP_ROWS = 4096;
    private static final int CHUNK_METADATA_BYTES = 1024;

    private final CountingOutputStream output;
    private final PageCompressor compressor;
    private final FileLayout layout;
    private final long rowGroupBytes;
    private final PageLimits limits;
    private final Slots slots = new Slots();

    private final List<RowGroup> rowGroups = new ArrayList<>();
    private final List<WrittenChunk> chunks = new ArrayList<>();
    private long groupRows;
    private long footerBytes;

    public ParquetFileWriter(OutputStream output, List<Field> columns, Compression compression, Options options)
    {
        this.output = new CountingOutputStream(new BufferedOutputStream(output, 64 * 1024));
        this.compressor = new PageCompressor(compression);
        this.layout = new FileLayout(columns, compressor, options);
        this.rowGroupBytes = OptionKeys.FILE_BLOCK_SIZE.get(options).orElse(OptionKeys.PARQUET_BLOCK_SIZE.get(options));
        this.limits = PageLimits.of(options, layout.leaves().size());
        layout.writers().forEach(writer -> writer.startChunk(limits));
    }

    @Override
    public void expectCopy(int copy, int original)
    {
        layout.share(copy, original);
    }

    @Override
    public boolean feed(int column, ColumnBounds bounds)
    {
        Optional<ChunkWriter> writer = layout.writerOfNativeValues(column);
        writer.ifPresent(leaf -> leaf.feed(bounds));
        return writer.isPresent();
    }

    @Override
    public void write(Page page)
            throws IOException
    {
        int done = 0;
        while (done < page.getPositionCount()) {
            int rows = min(page.getPositionCount() - done, MAX_STEP_ROWS);
            for (ChunkWriter leaf : layout.writers()) {
                rows = min(rows, limits.pageRows() - leaf.pageRows());
            }
            writeStep(page.getRegion(done, rows));
            done += rows;
        }
    }

    @Override
    public long estimatedBytes()
    {
        return output.getCount() + bufferedBytes();
    }

    @Override
    public long retainedBytes()
    {
        return footerBytes + compressor.retainedBytes() + layout.writers().stream().mapToLong(ChunkWriter::retainedBytes).sum();
    }

    @Override
    public long finish()
            throws IOException
    {
        endRowGroup();
        for (WrittenChunk written : chunks) {
            if (written.columnIndex().isPresent()) {
                long start = output.getCount();
                Util.writeColumnIndex(written.columnIndex().orElseThrow(), output);
                written.chunk().setColumn_index_offset(start).setColumn_index_length(toIntExact(output.getCount() - start));
            }
        }
        for (WrittenChunk written : chunks) {
            long start = output.getCount();
            Util.writeOffsetIndex(written.offsetIndex(), output);
            written.chunk().setOffset_index_offset(start).setOffset_index_length(toIntExact(output.getCount() - start));
        }

        long footerStart = output.getCount();
        FileMetaData footer = new FileMetaData(1, layout.schema(), rowGroups.stream().mapToLong(RowGroup::getNum_rows).sum(), rowGroups)
                .setCreated_by(CREATED_BY)
                .setColumn_orders(Collections.nCopies(layout.leaves().size(), ColumnOrder.TYPE_ORDER(new TypeDefinedOrder())));
        Util.writeFileMetaData(footer, output);
        output.write(Ints.toByteArray(Integer.reverseBytes(toIntExact(output.getCount() - footerStart))));
        output.write(MAGIC);
        close();
        return output.getCount();
    }

    @Override
    public void close()
            throws IOException
    {
        compressor.close();
        output.close();
    }

    private void writeStep(Page page)
            throws IOException
    {
        for (int column = 0; column < page.getChannelCount(); column++) {
            slots.startRows(page.getPositionCount());
            layout.columns().get(column).write(page.getBlock(column), slots);
        }
        long chunkBytes = 0;
        for (ChunkWriter leaf : layout.writers()) {
            leaf.addRows(page.getPositionCount());
            if (leaf.pageRows() >= limits.pageRows() || leaf.pageBytes() >= limits.pageBytes()) {
                leaf.endPage(limits);
            }
            chunkBytes += leaf.chunkBytes();
        }
        groupRows += page.getPositionCount();
        if (bufferedBytes() >= rowGroupBytes || chunkBytes >= Heap.ROW_GROUP_BYTES) {
            endRowGroup();
        }
    }

    private long bufferedBytes()
    {
        return layout.leaves().stream().mapToLong(leaf -> leaf.writer().estimatedBytes()).sum();
    }

    private void endRowGroup()
            throws IOException
    {
        if (output.getCount() == 0) {
            output.write(MAGIC);
        }
        if (groupRows == 0) {
            return;
        }
        long start = output.getCount();
        List<ColumnChunk> columns = new ArrayList<>();
        for (ChunkWriter leaf : layout.writers()) {
            leaf.endPage(limits);
        }
        for (FileLayout.Leaf leaf : layout.leaves()) {
            WrittenChunk written = leaf.writer().writeChunk(output, leaf.path());
            footerBytes += CHUNK_METADATA_BYTES + (long) written.offsetIndex().getPage_locationsSize() * ChunkWriter.PAGE_METADATA_BYTES;
            chunks.add(written);
            columns.add(written.chunk());
        }
        long uncompressedBytes = columns.stream().mapToLong(column -> column.getMeta_data().getTotal_uncompressed_size()).sum();
        rowGroups.add(new RowGroup(columns, uncompressedBytes, groupRows).setFile_offset(start).setTotal_compressed_size(output.getCount() - start));
        // Bloom filters follow their row group, so that they are not held until the file ends
        for (int leaf = 0; leaf < columns.size(); leaf++) {
            layout.leaves().get(leaf).writer().writeBloomFilter(output, columns.get(leaf));
        }
        layout.writers().forEach(writer -> writer.startChunk(limits));
        groupRows = 0;
    }
}
