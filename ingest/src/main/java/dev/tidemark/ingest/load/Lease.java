package dev.tidemark.ingest.load;

import dev.tidemark.Internal;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.io.Storage;
import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.event.Json;
import io.trino.spi.TrinoException;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Makes sure that only one process at a time loads under a name, and hands that process's saved state on to the next. A process takes the lease by
 * creating the file {@code epoch-<n + 1>}, where n is the highest epoch that exists. The previous holder is then <em>fenced</em>:
 * its next {@link #check} fails.
 * <p>
 * Invariant: a process writes only the file that it created, so a fenced process can never overwrite its successor's state. The highest epoch
 * holds the lease. The state to resume from is that of the highest earlier epoch that saved one.
 * <pre>
 * A creates epoch-1, saves offset 100     epoch-1 {100}
 * B creates epoch-2, dies before saving   epoch-1 {100}  epoch-2 {}
 * C creates epoch-3, inherits 100         epoch-1 {100}  epoch-2 {}  epoch-3 {}
 * C saves 100, retires 1 and 2                                       epoch-3 {100}
 * A wakes up and saves 120                epoch-1 {120}              epoch-3 {100}   120 is never read, as 3 is higher; A's check fails
 * </pre>
 */
@Internal
public final class Lease
{
    private static final String PREFIX = "epoch-";
    private static final String STATE = "state";

    private final Storage storage;
    private final String directory;
    private final String description;
    private final long epoch;

    /**
     * Takes the lease from whoever has it.
     */
    public Lease(Storage storage, String parent, String name, String target)
    {
        this.storage = storage;
        this.directory = parent + "/" + FileNames.checkName("load", name);
        this.description = "load '%s' of %s".formatted(name, target);
        byte[] claim = Json.write(Map.of("claim", UUID.randomUUID().toString())).getBytes(UTF_8);
        long next = highestEpoch() + 1;
        while (!storage.createIfAbsent(path(next), claim)) {
            next = highestEpoch() + 1;
        }
        this.epoch = next;
    }

    public long epoch()
    {
        return epoch;
    }

    public String directory()
    {
        return directory;
    }

    public Optional<Map<String, ?>> inherited()
    {
        for (long earlier : predecessors().reversed()) {
            Optional<Map<String, ?>> content = storage.readOverwritten(path(earlier), this::parse);
            if (content.isPresent() && content.get().containsKey(STATE)) {
                return Optional.of(Json.object(content.get().get(STATE), STATE));
            }
        }
        // A successor may have retired the files just now, which must not pass for a fresh start
        check();
        return Optional.empty();
    }

    public void save(Map<String, ?> state)
    {
        storage.overwrite(path(epoch), Json.write(Map.of(STATE, state)).getBytes(UTF_8));
    }

    /**
     * Deletes the files of earlier holders, once this one has saved its state.
     */
    public List<Long> retirePredecessors()
    {
        List<Long> predecessors = predecessors();
        predecessors.forEach(earlier -> storage.delete(path(earlier)));
        return predecessors;
    }

    boolean isHeld()
    {
        return highestEpoch() == epoch;
    }

    public void check()
    {
        if (!isHeld()) {
            throw new FencedException("This process is fenced: another has taken over %s. To share a table, give each process its own %s"
                    .formatted(description, Setting.NAME));
        }
    }

    private Map<String, ?> parse(byte[] content)
    {
        try {
            return Json.object(Json.parse(content), "the content");
        }
        catch (BadEventException e) {
            throw new IllegalArgumentException(e.getRawMessage(), e);
        }
    }

    private List<Long> predecessors()
    {
        return storage.listNumbered(directory, PREFIX).stream().filter(other -> other < epoch).toList();
    }

    private long highestEpoch()
    {
        return storage.listNumbered(directory, PREFIX).stream().mapToLong(Long::longValue).max().orElse(0);
    }

    private String path(long number)
    {
        return directory + "/" + PREFIX + number;
    }

    static final class FencedException
            extends TrinoException
    {
        FencedException(String message)
        {
            super(TRANSACTION_CONFLICT, message);
        }
    }
}
