package dev.tidemark.reader.archive;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.type.DataType;
import io.airlift.slice.Slice;

import static java.util.Objects.requireNonNull;

/**
 * A file of versions. Its statistics say where it belongs, since its first two columns have one value each. Jackson can carry it.
 *
 * @param bucketNumber the table's bucket that its rows were in
 */
@Internal
public record ArchiveFile(int bucketNumber, DataFile file)
{
    private static final int PARTITION = ArchiveSchemas.LEADING.indexOf(ArchiveSchemas.PARTITION);
    private static final int PERIOD = ArchiveSchemas.LEADING.indexOf(ArchiveSchemas.PERIOD);
    private static final int FROM = ArchiveSchemas.LEADING.indexOf(Validity.FROM);
    private static final int TO = ArchiveSchemas.LEADING.indexOf(Validity.TO);

    public BucketId bucket()
    {
        Slice partition = (Slice) requireNonNull(file.valueStats().minValues().value(PARTITION, DataType.BYTES), "a file of versions has no partition");
        return new BucketId(BinaryRow.fromBytes(partition.getBytes()), bucketNumber);
    }

    /**
     * The first step of its period.
     */
    public long period()
    {
        return step(file.valueStats().minValues(), PERIOD);
    }

    /**
     * The files of a period that were written together share this number, which is the last step that they know of.
     */
    public long run()
    {
        return file.maxSequenceNumber();
    }

    public long leastFrom()
    {
        return step(file.valueStats().minValues(), FROM);
    }

    public long greatestFrom()
    {
        return step(file.valueStats().maxValues(), FROM);
    }

    public long leastTo()
    {
        return step(file.valueStats().minValues(), TO);
    }

    public long greatestTo()
    {
        return openRows() > 0 ? Validity.OPEN : step(file.valueStats().maxValues(), TO);
    }

    public long openRows()
    {
        return file.valueStats().nullCount(TO).orElseThrow();
    }

    public ManifestEntry toEntry()
    {
        return ManifestEntry.add(new BucketId(BinaryRow.EMPTY, bucketNumber), -1, file);
    }

    public String path(Table folder)
    {
        return folder.location() + "/bucket-" + bucketNumber + "/" + file.fileName();
    }

    private static long step(BinaryRow bounds, int column)
    {
        return bounds.value(column, Validity.FROM.type()) instanceof Long step ? step : Validity.OPEN;
    }
}
