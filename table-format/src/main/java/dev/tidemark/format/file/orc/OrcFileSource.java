package dev.tidemark.format.file.orc;

import io.trino.filesystem.TrinoInput;
import io.trino.filesystem.TrinoInputFile;
import io.trino.orc.AbstractOrcDataSource;
import io.trino.orc.MemoryOrcDataSource;
import io.trino.orc.OrcDataSource;
import io.trino.orc.OrcDataSourceId;
import io.trino.orc.OrcReaderOptions;

import java.io.IOException;

/**
 * The bytes of an ORC file.
 */
final class OrcFileSource
        extends AbstractOrcDataSource
{
    // Below this size a second request costs more than the bytes that it saves
    private static final int READ_WHOLE_BYTES = 1024 * 1024;

    private final TrinoInput input;

    private OrcFileSource(OrcDataSourceId id, long length, TrinoInput input, OrcReaderOptions options)
    {
        super(id, length, options);
        this.input = input;
    }

    static OrcDataSource open(TrinoInputFile file, OrcReaderOptions options)
            throws IOException
    {
        OrcDataSourceId id = new OrcDataSourceId(file.location().toString());
        long length = file.length();
        if (length > READ_WHOLE_BYTES) {
            return new OrcFileSource(id, length, file.newInput(), options);
        }
        try (TrinoInput input = file.newInput()) {
            return new MemoryOrcDataSource(id, input.readFully(0, (int) length));
        }
    }

    @Override
    protected void readInternal(long position, byte[] buffer, int offset, int length)
            throws IOException
    {
        input.readFully(position, buffer, offset, length);
    }

    @Override
    public void close()
            throws IOException
    {
        input.close();
    }
}
