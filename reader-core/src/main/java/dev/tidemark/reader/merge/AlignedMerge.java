package dev.tidemark.reader.merge;

import com.google.common.base.Suppliers;
import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.merge.Alignment.Shape;
import dev.tidemark.reader.merge.Alignment.Share;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.type.FixedWidthType;
import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import static java.lang.Math.max;

/**
 * Merges files whose keys were lined up by an earlier read, so no key is decoded: the windows come from the cached {@link Alignment}.
 * A file is opened only if one of its columns is needed. The earlier read may have had narrower columns, and so larger windows. A window is
 * therefore halved until each file's rows in it fit one batch.
 */
@Internal
public final class AlignedMerge
        implements AutoCloseable
{
    private final MergeRules rules;
    private final MergeInputs inputs;
    private final Iterator<Shape> shapes;
    private final Deque<Shape> halves = new ArrayDeque<>();
    // The columns beyond the key whose width only a file knows
    private final int[] varyingColumns;
    private final long maxRows;
    private List<Segment> lastSegments = List.of();

    /**
     * @param liveKeys as they were when the alignment was made; null if all are
     */
    public record Aligned(MergedBatch batch, int @Nullable [] liveKeys) {}

    public AlignedMerge(TableSchema schema, List<? extends RunFile> files, List<Field> outputs, Alignment alignment, AggregatedMemoryContext memory)
    {
        rules = MergeRules.bind(schema, outputs);
        MergeColumns columns = rules.columns();
        inputs = new MergeInputs(files, SortedRuns.of(files).size(), columns, memory);
        varyingColumns = IntStream.range(columns.keyTypes().size(), columns.fields().size())
                .filter(column -> !(columns.type(column) instanceof FixedWidthType))
                .toArray();
        maxRows = MergeInputs.WINDOW_BYTES / Long.BYTES / max(1, outputs.size());
        shapes = alignment.shapes().iterator();
    }

    public @Nullable Aligned next()
    {
        for (Segment segment : lastSegments) {
            if (segment.position() + segment.size() == segment.file().rowCount()) {
                segment.input().close();
            }
        }
        if (halves.isEmpty() && !shapes.hasNext()) {
            return null;
        }
        Shape shape = nextShape();
        lastSegments = shape.shares().stream().map(this::segment).toList();
        Window window = new Window(rules.columns(), lastSegments, true, Alignment.lineup(shape), inputs.startWindow());
        return new Aligned(new MergedBatch(rules, window), Alignment.liveKeys(shape));
    }

    private Shape nextShape()
    {
        Shape shape = halves.isEmpty() ? shapes.next() : halves.pop();
        while (shape.keyCount() > 1 && !fits(shape)) {
            int half = shape.keyCount() / 2;
            halves.push(Alignment.part(shape, half, shape.keyCount() - half));
            shape = Alignment.part(shape, 0, half);
        }
        return shape;
    }

    private boolean fits(Shape shape)
    {
        long rows = 0;
        for (Share share : shape.shares()) {
            MergeInput input = inputs.get(share.file());
            rows += share.size();
            if (!Arrays.stream(varyingColumns).allMatch(input::isAllNull) && input.reader().batchRows(share.position()) < share.size()) {
                return false;
            }
        }
        return rows <= maxRows;
    }

    private Segment segment(Share share)
    {
        MergeInput input = inputs.get(share.file());
        Supplier<ColumnBatch> batch = Suppliers.memoize(() -> input.reader().read(share.position(), share.size()));
        return new Segment(input, share.position(), share.size(), column -> batch.get().column(column), 0);
    }

    public long bytesRead()
    {
        return inputs.bytesRead();
    }

    @Override
    public void close()
    {
        inputs.close();
    }
}
