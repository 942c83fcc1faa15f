package dev.tidemark.format.manifest;

import dev.tidemark.format.io.Storage;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.function.Consumer;

/**
 * Finds the records in the bytes of a manifest. Its name has no suffix, so the first bytes tell the format.
 */
final class ManifestContent
{
    private ManifestContent() {}

    static void read(String path, byte[] content, Schema layout, Consumer<ManifestRecord> consumer)
    {
        try (DataFileStream<Object> stream = new DataFileStream<>(new ByteArrayInputStream(content), new GenericDatumReader<>())) {
            while (stream.hasNext()) {
                long count = stream.getBlockCount();
                AvroRecords.decodeBlock(stream.getSchema(), stream.nextBlock(), count, consumer);
            }
        }
        catch (IOException e) {
            throw Storage.damaged(path, "it is not an Avro file of %s fields".formatted(layout.getFields().size()), e);
        }
    }
}
