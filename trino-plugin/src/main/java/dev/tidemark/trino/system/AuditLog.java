package dev.tidemark.trino.system;

import com.google.common.collect.Lists;
import dev.tidemark.format.memory.MemoryBudget;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.PageChain;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.plan.LazySplits;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.read.Filters;
import dev.tidemark.trino.read.PaimonPageSource;
import dev.tidemark.trino.read.Projection;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.block.ArrayBlock;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.Type;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.spi.type.TinyintType.TINYINT;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Objects.requireNonNull;

/**
 * {@code $audit_log} and {@code $binlog}: the merged record of each key with its kind, retractions included.
 */
final class AuditLog
        implements SystemContent
{
    private static final Block KINDS = kinds();

    private final SplitReader reader;
    private final TableState state;
    private final boolean valuesAsArrays;
    private final List<PaimonColumnHandle> columns;
    private final int firstValue;

    AuditLog(SplitReader reader, TableState state, boolean valuesAsArrays)
    {
        this.reader = requireNonNull(reader, "reader is null");
        this.state = requireNonNull(state, "state is null");
        this.valuesAsArrays = valuesAsArrays;
        List<Field> fields = Lists.newArrayList(Field.VALUE_KIND);
        if (OptionKeys.TABLE_READ_SEQUENCE_NUMBER_ENABLED.get(state.schema())) {
            fields.add(Field.SEQUENCE_NUMBER);
        }
        this.firstValue = fields.size();
        fields.addAll(ReadSupport.readableColumns(state.schema()));
        this.columns = fields.stream().map(PaimonColumnHandle::of).collect(toImmutableList());
    }

    @Override
    public List<ColumnMetadata> columns()
    {
        return IntStream.range(0, columns.size())
                .mapToObj(channel -> {
                    PaimonColumnHandle column = columns.get(channel);
                    Type type = isArray(channel) ? new ArrayType(column.type()) : column.type();
                    return channel == 0 ? new ColumnMetadata("rowkind", VARCHAR) : new ColumnMetadata(column.name(), type);
                })
                .collect(toImmutableList());
    }

    @Override
    public ConnectorPageSource read(TupleDomain<Integer> constraint)
    {
        TupleDomain<Integer> filter = Filters.toStored(state.schema(), constraint.filter((channel, _) -> channel >= firstValue && !valuesAsArrays)
                .transformKeys(columns::get));
        // The archive has merged rows only, without their kinds or retractions
        TableState own = state.withOwnFiles();
        Projection projection = Projection.of(own, columns).andThen(this::present);
        LazySplits splits = new LazySplits(own, filter, PlanOptions.DEFAULT);
        ReadOptions options = new ReadOptions(true, ReadOptions.DEFAULT.batchRows());
        AggregatedMemoryContext memory = MemoryBudget.NODE.open(state.table().name());
        return new PaimonPageSource(PageChain.ofSplits(reader, own, splits, projection.fields(), filter, options, memory), projection, memory);
    }

    private boolean isArray(int channel)
    {
        return valuesAsArrays && channel >= firstValue;
    }

    private Block present(int channel, Block block)
    {
        int rows = block.getPositionCount();
        if (channel == 0) {
            int[] codes = new int[rows];
            Arrays.setAll(codes, position -> TINYINT.getByte(block, position));
            return DictionaryBlock.create(rows, KINDS, codes);
        }
        return isArray(channel) ? ArrayBlock.fromElementBlock(rows, Optional.empty(), IntStream.rangeClosed(0, rows).toArray(), block) : block;
    }

    private static Block kinds()
    {
        BlockBuilder symbols = VARCHAR.createBlockBuilder(null, RowKind.values().length);
        for (RowKind kind : RowKind.values()) {
            VARCHAR.writeString(symbols, kind.symbol());
        }
        return symbols.build();
    }
}
