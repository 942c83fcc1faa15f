package dev.tidemark.reader.scan;

import com.google.common.collect.Iterables;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.keys.KeyMatcher;
import dev.tidemark.reader.merge.KeyRange;
import dev.tidemark.reader.merge.MergeScope;
import dev.tidemark.reader.plan.Split;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.predicate.TupleDomain;

import java.util.List;

/**
 * What is asked of one split, in the form that every {@link RowSource} uses.
 *
 * @param columns those asked for, then any others that the filter needs
 * @param filter by field id, on columns of the table only
 */
record ScanRequest(
        TableSchema schema,
        Split split,
        List<StoredFile> files,
        List<Field> columns,
        TupleDomain<Integer> filter,
        KeyMatcher keyFilter,
        ReadOptions options,
        AggregatedMemoryContext memory)
{
    int columnOf(int fieldId)
    {
        return Iterables.indexOf(columns, field -> field.id() == fieldId);
    }

    boolean filtersKey()
    {
        return !keyFilter.domains().isAll();
    }

    MergeScope mergeScope()
    {
        return new MergeScope(KeyRange.part(schema.trimmedKey(), files, split.part(), split.parts(), memory), keyFilter.domains(), options.batchRows());
    }
}
