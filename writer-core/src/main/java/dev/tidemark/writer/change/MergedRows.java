package dev.tidemark.writer.change;

import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.merge.MergeScope;
import dev.tidemark.reader.merge.MergedBatch;
import dev.tidemark.reader.merge.RunFile;
import dev.tidemark.reader.merge.SortedMerge;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.RecordLayout;
import io.trino.spi.Page;

import java.util.List;

/**
 * Steps through the live rows of some files, in key order.
 */
final class MergedRows
        implements AutoCloseable
{
    private final RecordLayout layout;
    private final SortedMerge merge;
    private Page page = new Page(0);
    private int position;

    MergedRows(FileStore store, TableSchema rules, List<? extends RunFile> files)
    {
        this.layout = store.layout();
        this.merge = new SortedMerge(rules, files, layout.fields(), MergeScope.ALL, store.memory());
    }

    boolean advance()
    {
        position++;
        while (position >= page.getPositionCount()) {
            Cancellation.check();
            MergedBatch batch = merge.next();
            if (batch == null) {
                return false;
            }
            page = layout.results(batch, batch.liveKeys(false));
            position = 0;
        }
        return true;
    }

    Page page()
    {
        return page;
    }

    int position()
    {
        return position;
    }

    @Override
    public void close()
    {
        merge.close();
    }
}
