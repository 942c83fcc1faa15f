package dev.tidemark.conformance.write;

import org.apache.paimon.fs.Path;

import java.io.IOException;
import java.io.Serial;
import java.time.Clock;
import java.util.regex.Pattern;

/**
 * Gives Paimon a clock, which it has no setting for: each new snapshot and schema gets that clock's time as it is written.
 */
final class StampingFileIO
        extends WholeFileIO
{
    @Serial
    private static final long serialVersionUID = 1;
    private static final Pattern TIME = Pattern.compile("(\"timeMillis\"\\s*:\\s*)\\d+");

    private final transient Clock clock;

    StampingFileIO(Clock clock)
    {
        this.clock = clock;
    }

    @Override
    public boolean tryToWriteAtomic(Path path, String content)
            throws IOException
    {
        boolean stamped = path.getName().matches("(snapshot|schema)-\\d+");
        return super.tryToWriteAtomic(path, stamped ? TIME.matcher(content).replaceFirst(time -> time.group(1) + clock.millis()) : content);
    }
}
