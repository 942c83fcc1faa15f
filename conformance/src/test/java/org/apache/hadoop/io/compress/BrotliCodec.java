package org.apache.hadoop.io.compress;

import com.aayushatharva.brotli4j.Brotli4jLoader;
import com.aayushatharva.brotli4j.encoder.Encoder;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/**
 * Lets Paimon write Brotli. Parquet loads a class of this name, which Hadoop does not have. It only compresses.
 */
public final class BrotliCodec
        extends DefaultCodec
{
    @Override
    public CompressionOutputStream createOutputStream(OutputStream output, Compressor unused)
    {
        Brotli4jLoader.ensureAvailability();
        return new CompressionOutputStream(output)
        {
            private final ByteArrayOutputStream page = new ByteArrayOutputStream();

            @Override
            public void write(int value)
            {
                page.write(value);
            }

            @Override
            public void write(byte[] bytes, int offset, int length)
            {
                page.write(bytes, offset, length);
            }

            @Override
            public void finish()
                    throws IOException
            {
                if (page.size() > 0) {
                    out.write(Encoder.compress(page.toByteArray(), new Encoder.Parameters().setQuality(4)));
                    resetState();
                }
            }

            @Override
            public void resetState()
            {
                page.reset();
            }
        };
    }
}
