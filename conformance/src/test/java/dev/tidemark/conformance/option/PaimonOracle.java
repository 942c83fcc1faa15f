package dev.tidemark.conformance.option;

import com.google.common.base.Throwables;
import dev.tidemark.conformance.PaimonValues;
import org.apache.paimon.catalog.CatalogUtils;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.schema.SchemaValidation;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.source.ReadBuilder;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * What the tests ask of each {@link PaimonRelease}.
 */
public final class PaimonOracle
{
    private PaimonOracle() {}

    /**
     * Why Paimon rejects the JSON of a schema, if it does.
     */
    public static final class Objection
            implements Function<String, Optional<String>>
    {
        @Override
        public Optional<String> apply(String json)
        {
            try {
                TableSchema schema = TableSchema.fromJson(json);
                CatalogUtils.validateCreateTable(schema.toSchema(), false);
                SchemaValidation.validateTableSchema(schema);
                return Optional.empty();
            }
            catch (RuntimeException e) {
                return Optional.of(e + " " + Throwables.getRootCause(e));
            }
        }
    }

    /**
     * The rows of a table. It is opened with a dynamic option, as every engine does, which makes Paimon validate it.
     */
    public static final class Rows
            implements Function<Path, List<List<Object>>>
    {
        @Override
        public List<List<Object>> apply(Path location)
        {
            FileStoreTable table = FileStoreTableFactory.create(LocalFileIO.create(), new org.apache.paimon.fs.Path(location.toString()))
                    .copy(Map.of("read.batch-size", "64"));
            ReadBuilder builder = table.newReadBuilder();
            List<List<Object>> rows = new ArrayList<>();
            try (RecordReader<InternalRow> reader = builder.newRead().createReader(builder.newScan().plan())) {
                reader.forEachRemaining(row -> rows.add(PaimonValues.fromRow(table.rowType(), row)));
            }
            catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return rows;
        }
    }
}
