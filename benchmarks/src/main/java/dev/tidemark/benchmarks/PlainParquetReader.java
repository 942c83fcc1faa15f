package dev.tidemark.benchmarks;

import dev.tidemark.format.type.Field;
import io.trino.filesystem.TrinoInput;
import io.trino.filesystem.TrinoInputFile;
import io.trino.parquet.AbstractParquetDataSource;
import io.trino.parquet.ParquetDataSourceId;
import io.trino.parquet.ParquetReaderOptions;
import io.trino.parquet.metadata.ParquetMetadata;
import io.trino.parquet.predicate.PredicateUtils;
import io.trino.parquet.reader.MetadataReader;
import io.trino.parquet.reader.ParquetReader;
import io.trino.parquet.reader.RowGroupInfo;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.TupleDomain;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.io.MessageColumnIO;
import org.apache.parquet.schema.MessageType;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.parquet.ParquetTypeUtils.constructField;
import static io.trino.parquet.ParquetTypeUtils.getColumnIO;
import static io.trino.parquet.ParquetTypeUtils.getDescriptors;
import static io.trino.parquet.ParquetTypeUtils.lookupColumnByName;
import static org.joda.time.DateTimeZone.UTC;

/**
 * The floor: Trino's own Parquet reader on files that hold just the final rows.
 */
record PlainParquetReader(List<TrinoInputFile> files, List<Field> fields)
        implements Reader
{
    private static final ParquetReaderOptions OPTIONS = ParquetReaderOptions.builder().withUseColumnIndex(false).build();

    @Override
    public Checksum read(Scan scan)
            throws IOException
    {
        PageConsumer consumer = new PageConsumer(scan);
        for (TrinoInputFile file : files) {
            try (TrinoInput input = file.newInput(); ParquetReader reader = open(new DataSource(file, input), scan)) {
                for (SourcePage page = reader.nextPage(); page != null; page = reader.nextPage()) {
                    consumer.accept(page);
                }
            }
        }
        return consumer.checksum();
    }

    private ParquetReader open(DataSource source, Scan scan)
            throws IOException
    {
        ParquetMetadata footer = MetadataReader.readFooter(source, Optional.empty());
        MessageType schema = footer.getFileMetaData().getSchema();
        MessageColumnIO columnIo = getColumnIO(schema, schema);
        List<io.trino.parquet.Column> columns = scan.columns().stream()
                .map(column -> fields.get(column.ordinal()))
                .map(field -> new io.trino.parquet.Column(field.name(), constructField(field.type().storedType(), lookupColumnByName(columnIo, field.name()))
                        .orElseThrow()))
                .toList();
        Map<List<String>, ColumnDescriptor> descriptors = getDescriptors(schema, schema);
        List<RowGroupInfo> rowGroups = PredicateUtils.getFilteredRowGroups(
                0,
                source.getEstimatedSize(),
                source,
                footer,
                List.of(TupleDomain.all()),
                List.of(PredicateUtils.buildPredicate(schema, TupleDomain.all(), descriptors, UTC)),
                descriptors,
                UTC,
                1,
                OPTIONS);
        return new ParquetReader(
                Optional.ofNullable(footer.getFileMetaData().getCreatedBy()),
                columns,
                false,
                rowGroups,
                source,
                UTC,
                newSimpleAggregatedMemoryContext(),
                OPTIONS,
                IllegalStateException::new,
                Optional.empty(),
                Optional.empty(),
                Optional.empty());
    }

    private static final class DataSource
            extends AbstractParquetDataSource
    {
        private final TrinoInput input;

        DataSource(TrinoInputFile file, TrinoInput input)
                throws IOException
        {
            super(new ParquetDataSourceId(file.location().toString()), file.length(), OPTIONS);
            this.input = input;
        }

        @Override
        protected void readInternal(long position, byte[] buffer, int offset, int length)
                throws IOException
        {
            input.readFully(position, buffer, offset, length);
        }
    }
}
