package dev.tidemark.writer.change;

import dev.tidemark.format.type.Field;
import dev.tidemark.reader.keys.Blocks;
import dev.tidemark.reader.merge.RunFile;
import dev.tidemark.writer.file.FileStore;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongPredicate;

/**
 * Searches a column of whole numbers that has no nulls, such as the sequence numbers or the row kinds of a file.
 */
final class StoredNumbers
{
    private StoredNumbers() {}

    static boolean anyMatch(FileStore store, RunFile file, Field column, LongPredicate test)
    {
        AtomicBoolean found = new AtomicBoolean();
        store.scan(file, List.of(column), page -> {
            if (Arrays.stream(Blocks.longs(Blocks.flat(page.getBlock(0))), 0, page.getPositionCount()).anyMatch(test)) {
                found.set(true);
            }
        });
        return found.get();
    }
}
