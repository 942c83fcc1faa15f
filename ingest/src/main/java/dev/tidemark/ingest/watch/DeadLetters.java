package dev.tidemark.ingest.watch;

import dev.tidemark.Api;
import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.event.Json;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Keeps bad records in a file of JSON lines, or stops the load if there is no such file. A record is on disk before the
 * commit that moves past it, so after a crash it may be there twice, but is never lost.
 */
@Api
public final class DeadLetters
        implements Closeable
{
    private static final int REPORTED = 10;

    private final Optional<Path> file;
    private final Monitor monitor;
    private final @Nullable FileOutputStream output;
    private long count;
    private long synced;

    public DeadLetters(Optional<Path> file, Monitor monitor)
            throws IOException
    {
        this.file = file;
        this.monitor = monitor;
        this.output = file.isEmpty() ? null : new FileOutputStream(file.get().toFile(), true);
    }

    public boolean keepsRecords()
    {
        return output != null;
    }

    /**
     * @param place the topic, partition and offset, or the file and line
     */
    public synchronized void reject(String place, byte @Nullable [] key, byte @Nullable [] value, BadEventException fault)
    {
        if (output == null) {
            throw fault.at(place);
        }
        Map<String, Object> letter = new LinkedHashMap<>();
        letter.put("source", place);
        letter.put("error", fault.getRawMessage());
        put(letter, "key", key);
        put(letter, "value", value);
        try {
            output.write((Json.write(letter) + "\n").getBytes(UTF_8));
        }
        catch (IOException e) {
            throw failure(e);
        }
        if (++count <= REPORTED) {
            monitor.warn("%s: %s. It is kept in %s%s"
                    .formatted(place, fault.getRawMessage(), file.orElseThrow(), count == REPORTED ? ", as later bad events will be" : ""));
        }
    }

    public synchronized void sync()
    {
        try {
            if (output != null && synced < count && Files.isRegularFile(file.orElseThrow())) {
                output.getFD().sync();
                synced = count;
            }
        }
        catch (IOException e) {
            throw failure(e);
        }
    }

    @Override
    public void close()
            throws IOException
    {
        if (output != null) {
            output.close();
        }
    }

    private static void put(Map<String, Object> letter, String name, byte @Nullable [] content)
    {
        if (content != null) {
            try {
                letter.put(name, UTF_8.newDecoder().decode(ByteBuffer.wrap(content)).toString());
            }
            catch (CharacterCodingException _) {
                letter.put(name + "_base64", content);
            }
        }
    }

    private UncheckedIOException failure(IOException cause)
    {
        return new UncheckedIOException("Cannot write to %s: %s".formatted(file.orElseThrow(), cause.getMessage()), cause);
    }
}
