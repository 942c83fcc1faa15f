package dev.tidemark.reader.merge;

import com.google.common.base.Suppliers;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.merge.Alignment.Shape;
import dev.tidemark.reader.merge.Alignment.Share;
import io.trino.memory.context.AggregatedMemoryContext;
import org.jspecify.annotations.Nullable;

import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;

/**
 * A merge whose windows come from an {@link Alignment}. A file is opened only if one of its columns is needed.
 */
public final class ReplayedMerge
        implements AutoCloseable
{
    private final MergeRules rules;
    private final MergeInputs inputs;
    private final Iterator<Shape> shapes;
    private List<Segment> lastSegments = List.of();

    /**
     * @param liveKeys as they were when the alignment was made; null if all are
     */
    public record Replayed(MergedBatch batch, int @Nullable [] liveKeys) {}

    public ReplayedMerge(TableSchema schema, List<? extends RunFile> files, List<Field> outputs, Alignment alignment, AggregatedMemoryContext memory)
    {
        rules = MergeRules.bind(schema, outputs);
        inputs = new MergeInputs(files, rules.columns(), memory);
        shapes = alignment.shapes().iterator();
    }

    public @Nullable Replayed next()
    {
        inputs.reportLastWindow();
        for (Segment segment : lastSegments) {
            if (segment.position() + segment.size() == segment.file().rowCount()) {
                segment.input().close();
            }
        }
        if (!shapes.hasNext()) {
            return null;
        }
        Shape shape = shapes.next();
        lastSegments = shape.shares().stream().map(this::segment).toList();
        Window window = new Window(rules.columns(), lastSegments, true, shape.keyCount(), () -> Alignment.slots(shape));
        return new Replayed(new MergedBatch(rules, inputs.track(window)), Alignment.liveKeys(shape));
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
