package dev.tidemark.conformance.write;

import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.SeekableInputStream;
import org.apache.paimon.fs.local.LocalFileIO;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Serial;

/**
 * Reads a local file in one go. Paimon goes through the header of each manifest byte by byte, which otherwise takes a system call for each.
 */
class WholeFileIO
        extends LocalFileIO
{
    @Serial
    private static final long serialVersionUID = 1;

    @Override
    public SeekableInputStream newInputStream(Path path)
            throws IOException
    {
        try (SeekableInputStream file = super.newInputStream(path)) {
            return new Content(file.readAllBytes());
        }
    }

    private static final class Content
            extends SeekableInputStream
    {
        private final ByteArrayInputStream bytes;
        private final int size;

        Content(byte[] content)
        {
            bytes = new ByteArrayInputStream(content);
            size = content.length;
        }

        @Override
        public void seek(long position)
                throws IOException
        {
            bytes.reset();
            bytes.skipNBytes(position);
        }

        @Override
        public long getPos()
        {
            return size - bytes.available();
        }

        @Override
        public int read()
        {
            return bytes.read();
        }

        @Override
        public int read(byte[] buffer, int offset, int length)
        {
            return length == 0 ? 0 : bytes.read(buffer, offset, length);
        }

        @Override
        public void close() {}
    }
}
