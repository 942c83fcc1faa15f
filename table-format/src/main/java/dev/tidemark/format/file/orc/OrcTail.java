package dev.tidemark.format.file.orc;

import io.airlift.compress.v3.lzo.LzoDecompressor;
import io.airlift.slice.Slice;
import io.trino.orc.OrcColumn;
import io.trino.orc.OrcCorruptionException;
import io.trino.orc.OrcDataSource;
import io.trino.orc.OrcDataSourceId;
import io.trino.orc.OrcDecompressor;
import io.trino.orc.OrcPredicate;
import io.trino.orc.OrcReaderOptions;
import io.trino.orc.StripeReader;
import io.trino.orc.metadata.CompressionKind;
import io.trino.orc.metadata.ExceptionWrappingMetadataReader;
import io.trino.orc.metadata.Footer;
import io.trino.orc.metadata.Metadata;
import io.trino.orc.metadata.MetadataReader;
import io.trino.orc.metadata.OrcMetadataReader;
import io.trino.orc.metadata.PostScript.HiveWriterVersion;
import io.trino.orc.metadata.StripeInformation;
import io.trino.orc.stream.OrcChunkLoader;
import io.trino.orc.stream.OrcInputStream;
import org.apache.orc.OrcProto;
import org.apache.orc.protobuf.InvalidProtocolBufferException;

import java.io.IOException;
import java.io.InputStream;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.tidemark.format.Errors.unsupported;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.orc.OrcDecompressor.createOrcDecompressor;
import static java.lang.Math.max;
import static java.lang.Math.min;
import static java.lang.Math.toIntExact;

/**
 * The end of an ORC file. Trino's own reader of it is not used, because it refuses LZO and trusts the lengths it finds.
 */
final class OrcTail
{
    private static final int USUAL_BYTES = 16 * 1024;

    private final OrcDataSource source;
    private final MetadataReader metadataReader;
    private final Optional<OrcDecompressor> decompressor;
    private final HiveWriterVersion writerVersion;
    private final Slice metadataBytes;
    private final Slice footerBytes;
    private final Footer footer;

    OrcTail(OrcDataSource source, OrcReaderOptions options)
            throws IOException
    {
        this.source = source;
        this.metadataReader = new ExceptionWrappingMetadataReader(source.getId(), new OrcMetadataReader(options));
        long fileLength = source.getEstimatedSize();
        Slice tail = source.readTail(toIntExact(min(fileLength, USUAL_BYTES)));
        checkArgument(tail.length() > 0, "it is empty");
        int postScriptLength = tail.getUnsignedByte(tail.length() - 1);
        checkArgument(postScriptLength < tail.length(), "it is not an ORC file");
        OrcProto.PostScript postScript;
        try {
            postScript = OrcProto.PostScript.parseFrom(tail.getBytes(tail.length() - 1 - postScriptLength, postScriptLength));
        }
        catch (InvalidProtocolBufferException e) {
            throw new OrcCorruptionException(e, source.getId(), "Invalid postscript");
        }
        checkArgument(postScript.getMagic().equals("ORC"), "it does not end as an ORC file does");

        int footerLength = toIntExact(postScript.getFooterLength());
        int metadataLength = toIntExact(postScript.getMetadataLength());
        long tailLength = 1L + postScriptLength + footerLength + metadataLength;
        checkArgument(footerLength > 0 && metadataLength >= 0 && tailLength <= fileLength, "its footer is longer than the file");
        if (tailLength > tail.length()) {
            tail = source.readTail(toIntExact(tailLength));
        }
        int start = tail.length() - (int) tailLength;
        this.metadataBytes = tail.slice(start, metadataLength);
        this.footerBytes = tail.slice(start + metadataLength, footerLength);
        this.decompressor = decompressor(source.getId(), postScript);
        this.writerVersion = postScript.getWriterVersion() >= 1 ? HiveWriterVersion.ORC_HIVE_8732 : HiveWriterVersion.ORIGINAL;
        this.footer = metadataReader.readFooter(writerVersion, decompress(footerBytes));

        long rows = 0;
        for (StripeInformation stripe : footer.getStripes()) {
            long shortest = min(min(stripe.getOffset(), stripe.getFooterLength()), min(stripe.getIndexLength(), stripe.getDataLength()));
            long longest = max(stripe.getFooterLength(), stripe.getOffset() + stripe.getTotalLength());
            checkArgument(shortest >= 0 && longest <= fileLength, "a stripe lies outside the file");
            rows += stripe.getNumberOfRows();
        }
        checkArgument(rows == footer.getNumberOfRows(), "its stripes have %s rows and its footer %s", rows, footer.getNumberOfRows());
    }

    Footer footer()
    {
        return footer;
    }

    /**
     * The statistics of the whole file with the sums of lengths, which Trino's footer leaves out.
     */
    List<OrcProto.ColumnStatistics> rawStatistics()
            throws IOException
    {
        return OrcProto.Footer.parseFrom(decompress(footerBytes)).getStatisticsList();
    }

    /**
     * The same for each stripe; empty if the writer left them out.
     */
    List<OrcProto.StripeStatistics> rawStripeStatistics()
            throws IOException
    {
        return OrcProto.Metadata.parseFrom(decompress(metadataBytes)).getStripeStatsList();
    }

    Metadata stripeStatistics()
            throws IOException
    {
        return metadataReader.readMetadata(writerVersion, decompress(metadataBytes));
    }

    /**
     * A stripe that does not name the zone of its writer is taken to be from this JVM's zone, as Paimon takes it.
     */
    StripeReader stripeReader(Set<OrcColumn> columns, OrcPredicate predicate)
    {
        return new StripeReader(
                new FencedStreams(source, footer.getTypes()),
                ZoneId.systemDefault(),
                decompressor,
                footer.getTypes(),
                columns,
                footer.getRowsInRowGroup(),
                predicate,
                writerVersion,
                metadataReader,
                Optional.empty());
    }

    // The stream is over memory, and closing it does nothing
    private InputStream decompress(Slice bytes)
    {
        return new OrcInputStream(OrcChunkLoader.create(source.getId(), bytes, decompressor, newSimpleAggregatedMemoryContext()));
    }

    private static Optional<OrcDecompressor> decompressor(OrcDataSourceId file, OrcProto.PostScript postScript)
            throws OrcCorruptionException
    {
        int bufferSize = toIntExact(postScript.getCompressionBlockSize());
        return switch (postScript.getCompression()) {
            case NONE -> Optional.empty();
            case ZLIB -> createOrcDecompressor(file, CompressionKind.ZLIB, bufferSize);
            case SNAPPY -> createOrcDecompressor(file, CompressionKind.SNAPPY, bufferSize);
            case LZ4 -> createOrcDecompressor(file, CompressionKind.LZ4, bufferSize);
            case ZSTD -> createOrcDecompressor(file, CompressionKind.ZSTD, bufferSize);
            case LZO -> {
                checkArgument(bufferSize > 0 && bufferSize <= OrcDecompressor.MAX_BUFFER_SIZE, "its compression block size is %s", bufferSize);
                LzoDecompressor lzo = new LzoDecompressor();
                yield Optional.of((input, offset, length, output) -> lzo.decompress(input, offset, length, output.initialize(bufferSize), 0, bufferSize));
            }
            case BROTLI -> throw unsupported("ORC compression brotli of %s is not supported; rewrite the table with zstd", file);
        };
    }
}
