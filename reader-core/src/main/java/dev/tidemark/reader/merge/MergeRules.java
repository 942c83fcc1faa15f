package dev.tidemark.reader.merge;

import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.merge.RecordsByAge.Rules;

import java.util.List;

/**
 * All that a merge needs from a schema for given output columns: the columns to read, the order of a key's records, and the engine.
 */
record MergeRules(MergeColumns columns, Rules order, Engine engine, int[] outputs)
{
    static MergeRules bind(TableSchema schema, List<Field> outputs)
    {
        MergeOptions options = MergeOptions.of(schema);
        MergeColumns columns = new MergeColumns(schema.trimmedKey());
        Rules order = new Rules(
                columns.addAll(options.sequenceFields()), options.sequenceDescending(), options.lookup() && options.engine() != MergeEngine.FIRST_ROW);
        Engine engine = switch (options.engine()) {
            case DEDUPLICATE, FIRST_ROW -> new ChoosingEngine(options, columns, outputs);
            case PARTIAL_UPDATE, AGGREGATION -> new FoldingEngine(schema, options, columns, outputs);
        };
        return new MergeRules(columns, order, engine, columns.addAll(outputs));
    }
}
