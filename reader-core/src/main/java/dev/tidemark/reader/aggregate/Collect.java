package dev.tidemark.reader.aggregate;

import dev.tidemark.format.schema.OptionKeys;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.type.ArrayType;
import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

import static dev.tidemark.reader.aggregate.Containers.array;
import static dev.tidemark.reader.aggregate.Containers.elements;

final class Collect
        implements Fold.Retractable
{
    private static final int PIECE_BYTES = 64;

    private final ArrayType type;
    private final long entryBytes;
    private final boolean distinct;

    Collect(Declaration declaration)
    {
        if (!(declaration.field().type().storedType() instanceof ArrayType arrayType)) {
            throw declaration.invalid("an ARRAY");
        }
        this.type = arrayType;
        this.entryBytes = Containers.entryBytes(arrayType.getElementType());
        this.distinct = declaration.get(OptionKeys.FIELD_DISTINCT);
    }

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object input)
    {
        if (distinct && (state != null || input != null)) {
            Distinct union = state instanceof Distinct open ? open : new Distinct(elementsOf(state));
            union.values.addAll(elements(type, input));
            return union;
        }
        if (state == null || input == null) {
            return state == null ? input : state;
        }
        if (state instanceof Retracted retracted) {
            retracted.values.addLast(elements(type, input));
            return retracted;
        }
        Pieces pieces = state instanceof Pieces open ? open : new Pieces((Block) state);
        pieces.blocks.addLast((Block) input);
        return pieces;
    }

    @Override
    public @Nullable Object addOlder(@Nullable Object state, @Nullable Object input)
    {
        return add(state, input);
    }

    @Override
    public @Nullable Object retract(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state;
        }
        if (state instanceof Distinct union) {
            elements(type, input).forEach(union.values::remove);
            return union;
        }
        Retracted retracted = state instanceof Retracted open ? open : new Retracted(elementsOf(state));
        elements(type, input).forEach(element -> retracted.values.remove(element, 1));
        return retracted;
    }

    private List<@Nullable Object> elementsOf(@Nullable Object state)
    {
        return elements(type, state instanceof OpenState open ? open.toValue() : state);
    }

    /**
     * Arrays that are yet to be joined.
     */
    private final class Pieces
            implements OpenState
    {
        private final Deque<Block> blocks = new ArrayDeque<>(4);

        Pieces(Block first)
        {
            blocks.add(first);
        }

        @Override
        public Object addBefore(@Nullable Object input)
        {
            if (input != null) {
                blocks.addFirst((Block) input);
            }
            return this;
        }

        @Override
        public Object toValue()
        {
            BlockBuilder builder = type.getElementType().createBlockBuilder(null, blocks.stream().mapToInt(Block::getPositionCount).sum());
            blocks.forEach(block -> builder.appendBlockRange(block, 0, block.getPositionCount()));
            return builder.build();
        }

        @Override
        public long retainedBytes()
        {
            return (long) PIECE_BYTES * blocks.size();
        }
    }

    /**
     * Elements that may repeat, once a retraction has come.
     */
    private final class Retracted
            implements OpenState
    {
        private final IndexedList values;

        Retracted(List<@Nullable Object> first)
        {
            values = new IndexedList(first);
        }

        @Override
        public @Nullable Object addBefore(@Nullable Object input)
        {
            // No merge comes here: the sides are swapped only where retractions are ignored
            return add(input, toValue());
        }

        @Override
        public Object toValue()
        {
            return array(type, values.values());
        }

        @Override
        public long retainedBytes()
        {
            return values.retainedBytes(entryBytes);
        }
    }

    private final class Distinct
            implements OpenState
    {
        private final SequencedSet<@Nullable Object> values;

        Distinct(List<@Nullable Object> first)
        {
            values = new LinkedHashSet<>(first);
        }

        @Override
        public Object addBefore(@Nullable Object input)
        {
            elements(type, input).reversed().forEach(values::addFirst);
            return this;
        }

        @Override
        public Object toValue()
        {
            return array(type, values);
        }

        @Override
        public long retainedBytes()
        {
            return entryBytes * values.size();
        }
    }
}
